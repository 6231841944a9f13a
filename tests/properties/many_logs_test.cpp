// Only a job of more than 512 logs is joined and judged on several threads, and no recorded job is that large.
#include <gtest/gtest.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

constexpr int node_count = 1100;
constexpr int ranks_per_node = 2;
constexpr int absent_rank = 1401;

/// A log for each node, in which every rank but one times out.
Files job_of_many_nodes() {
  Files files;
  for (int node = 0; node < node_count; ++node) {
    const int first = node * ranks_per_node;
    const std::string host = fmt::format("node{}", node);
    std::string& log = files[host + ".log"];
    log = banners(first, first + 1, node_count * ranks_per_node, host) + caught(first, 0, "OSError: busy") +
          steps(1, 3, 180);
    std::vector<int> exit_codes;
    for (const int rank : {first, first + 1}) {
      log += rank == absent_rank ? "" : timeouts({rank}, {.second = 780 + (rank % 7)});
      exit_codes.push_back(rank == absent_rank ? -15 : -6);
    }
    log += torchrun_ending(exit_codes, 840, first, host);
  }
  return files;
}

TEST(ManyLogs, GiveTheSameReportOnAnyNumberOfThreads) {
  const ScratchFolder folder(job_of_many_nodes());
  const Diagnosis alone = analyze({folder.path()}, {.threads = 1});
  ASSERT_EQ(ranks_in(alone.culprits), std::vector{absent_rank}) << text_of(alone);
  EXPECT_TRUE(json_of(analyze({folder.path()}, {.threads = 3})) == json_of(alone));
}

}  // namespace
}  // namespace culprit::test

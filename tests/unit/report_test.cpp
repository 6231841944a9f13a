#include "culprit/report.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "support/simulation.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"
#include "verdict/diagnose.hpp"

namespace culprit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Set CULPRIT_UPDATE_GOLDEN=1 to write them anew. The answers themselves are in truth.json, which nothing rewrites.
TEST(Text, MatchesTheGoldenFiles) {
  const Files golden = load_folder(source_path("testdata/golden"));
  EXPECT_FALSE(golden.empty());
  for (const auto& [file, expected] : golden) {
    const std::string text = text_of(analyze_files(load_case(file.substr(0, file.rfind('.')))));
    if (std::getenv("CULPRIT_UPDATE_GOLDEN") != nullptr) {
      std::ofstream(source_path("testdata/golden") / file) << text;
    } else {
      EXPECT_EQ(text, expected) << file;
    }
  }
}

TEST(Text, TheReadmeShowsARealRun) {
  EXPECT_THAT(read_text(source_path("README.md")),
              HasSubstr(text_of(analyze_files(load_case("nccl-2.10-host-stall-tp-pp-dp")))));
}

TEST(Text, FoldsALargeJobIntoOneScreenAndUnfoldsOnRequest) {
  Simulation job(8, 128, 6);
  job.program(421).resize(12);
  const Diagnosis diagnosis = diagnose(job.run());
  EXPECT_LE(std::ranges::count(text_of(diagnosis), '\n'), 40);
  std::ostringstream all;
  write_text(all, diagnosis, {.all_ranks = true});
  EXPECT_GE(std::ranges::count(all.str(), '\n'), 3 * 1024);
}

TEST(Text, NothingFromALogSteersTheTerminal) {
  // The last three bytes are a right-to-left override, put together here so that this file does not hold one.
  const std::string hostile = std::string("\x1b]0;title\x07\xc2\x9b\xff\xe2\x80") + '\xae';
  const Diagnosis diagnosis = analyze_files({{"job" + hostile + ".log", traceback(0, "ValueError: " + hostile)}});
  for (const std::string& report : {text_of(diagnosis), json_of(diagnosis)}) {
    EXPECT_THAT(report, HasSubstr("]0;title"));
    EXPECT_FALSE(contains_any(report, {"\x1b", "\x07", "\xc2\x9b", "\xff", "\xe2\x80", "\\u001b"}));
  }
}

TEST(Text, FoldsNumbersIntoRanges) {
  EXPECT_EQ(fold_numbers(std::vector{0, 1, 2, 3, 4, 6, 7, 9}), "0-4,6-7,9");
  EXPECT_EQ(fold_numbers(std::vector{0, 8, 16, 24}, 6), "0,8,16,...");
}

auto depth_of(const Diagnosis& diagnosis, int rank) {
  const GroupDepth& depth = diagnosis.ranks.at(rank).groups.at(0);
  return std::tuple(depth.enqueued.value_or(-9), depth.completed.value_or(-9), depth.stall_depth.value_or(-9));
}

TEST(Depth, IsEnqueuedMinusCompleted) {
  const Diagnosis diagnosis = analyze_files(load_case("nccl-2.10-host-stall-ring-wrapped"));
  EXPECT_EQ(depth_of(diagnosis, 0), std::tuple(100, 55, 45));
  EXPECT_EQ(depth_of(diagnosis, 3), std::tuple(55, 55, 0));
}

TEST(Depth, CountsEntriesWhereSendsShareTheCounters) {
  Files files = load_case("nccl-2.10-host-stall-batch-p2p");
  EXPECT_EQ(depth_of(analyze_files(files), 1), std::tuple(36, 7, 5));
  std::erase_if(files, [](const auto& file) { return is_dump(file.second); });
  EXPECT_EQ(analyze_files(files).ranks.at(1).groups.at(0).stall_depth, std::nullopt);
}

TEST(Depth, PrefersTheTimeoutsLineToTheSignals) {
  EXPECT_EQ(depth_of(analyze_log(timeouts({0}) + dump_signal(0, 30, 9)), 0), std::tuple(12, 9, 3));
}

TEST(Verdict, KeepsReportersApartFromCulpritsAndDatesTheStall) {
  const Diagnosis diagnosis = analyze_log(step_line(0, 460) + timeouts({3, 0}) + timeouts({1}, {.second = 602}) +
                                          step_line(659, 461) + torchrun_ending({-15, -6, -15, -6}));
  EXPECT_THAT(diagnosis.reporters, ElementsAre(3, 0, 1));
  EXPECT_THAT(diagnosis.launcher_blamed, ElementsAre(1));
  EXPECT_THAT(diagnosis.culprits, ElementsAre(Party{2, "node1"}));
  EXPECT_EQ(diagnosis.timeline.stuck_since, "01-05 10:00:00");
  EXPECT_EQ(diagnosis.timeline.noticed_at, "01-05 10:10:00");
  EXPECT_EQ(diagnosis.timeline.last_step, 460);
}

TEST(Advice, FitsThePyTorchVersion) {
  const std::string old = text_of(analyze_files(load_case("nccl-2.1-host-stall")));
  EXPECT_THAT(old, HasSubstr("NCCL_DESYNC_DEBUG=1"));
  EXPECT_THAT(old, Not(HasSubstr("TRACE_BUFFER_SIZE")));
  EXPECT_THAT(text_of(analyze_log(timeouts({0, 1}))), HasSubstr("TORCH_NCCL_TRACE_BUFFER_SIZE=2000"));
}

TEST(Advice, SaysThatNcclTimeoutIsIgnored) {
  EXPECT_THAT(text_of(analyze_log("export NCCL_TIMEOUT=3600\n" + timeouts({0}))),
              HasSubstr("NCCL_TIMEOUT has no effect"));
}

}  // namespace
}  // namespace culprit::test

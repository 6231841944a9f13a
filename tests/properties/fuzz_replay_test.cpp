// What the fuzzers found, and seeded damage of the same sort. tools/fuzz looks for more.
#include <gtest/gtest.h>

#include <random>

#include "fuzz/targets.hpp"
#include "support/recorded.hpp"

namespace culprit::test {
namespace {

TEST(Fuzz, PastFindingsStayMended) {
  const Files findings = load_folder(source_path("testdata/fuzz"));
  EXPECT_FALSE(findings.empty());
  for (const auto& [name, bytes] : findings) {
    for (const auto target : {fuzz_pickle, fuzz_log, fuzz_report, fuzz_digest}) {
      EXPECT_NO_THROW(target(bytes)) << name;
    }
  }
}

TEST(Fuzz, DamagedDumpsKeepThePromises) {
  const std::string sound = load_case("nccl-2.10-host-stall-ring-wrapped").at("nccl_trace_rank_0");
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    std::string bytes = sound;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    bytes.resize(round % 3 == 0 ? random() % bytes.size() : bytes.size());
    EXPECT_NO_THROW(fuzz_pickle(bytes)) << round;
  }
}

}  // namespace
}  // namespace culprit::test

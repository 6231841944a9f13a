// Which numbers are ranks.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::EndsWith;

const std::string stall_of_2 = step_line(0, 1) + timeouts({0, 1, 3}) + torchrun_ending({-6, -15, -15, -15});

TEST(Claims, ANumberInProseCreatesNoRank) {
  for (const char* prose : {"adapter: rank=64, alpha=8", "  rank: 16",
                            "it came in at rank 3 of 100 on Sunday, they say", "restoring a run that had world_size=64",
                            "world_size: 128", "Rank 1: Ann\nRank 2: Bo\nRank 3: Cy\nRank 4: Di\nRank 5: Ed"}) {
    const Diagnosis diagnosis = analyze_log(std::string(prose) + "\n" + stall_of_2);
    EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 2") << prose;
    EXPECT_EQ(diagnosis.ranks.size(), 4) << prose;
  }
}

TEST(Claims, ANumberInProseConvictsNobodyUnlessItsNeighboursComeToo) {
  const std::string error = "2026-01-05 10:00:00 ERROR failed with rank=2\n" + raised("", "KeyError: 1");
  EXPECT_EQ(verdict(error), "rank_crash/exception nobody");
  const Diagnosis diagnosis = analyze_log("up rank=0\nup rank=1\nup rank=2\n" + error);
  EXPECT_EQ(verdict_of(diagnosis), "rank_crash/exception 2");
  EXPECT_EQ(diagnosis.confidence, Confidence::medium);
}

TEST(Claims, ASettingConfirmsALastRankThatIsSilent) {
  EXPECT_EQ(verdict("world_size: 4\n" + step_line(0, 1) + timeouts({0, 1, 2})), "watchdog_timeout/host_stall 3");
}

TEST(Claims, SrunsLabelIsANodeWhereItCoversSeveralRanks) {
  const std::string error = raised("1: ", "KeyError: 1");
  EXPECT_THAT(verdict("0: [rank 0] up\n0: [rank 1] up\n1: [rank 2] up\n1: [rank 3] up\n" + error), EndsWith(" nobody"));
  EXPECT_THAT(verdict("0:   world_size ........ 16\n1: up\n" + error), EndsWith(" nobody"));
  EXPECT_THAT(verdict("0: [rank 0] up\n1: [rank 1] up\n" + error), EndsWith(" 1"));
}

TEST(Claims, TeesLocalRankIsNotGlobalInAJobOfSeveralNodes) {
  const std::string node = "[default3]:up\n" + raised("[default2]:", "KeyError: 1");
  EXPECT_THAT(verdict("+ torchrun --nnodes 4 --nproc_per_node 4 --rdzv_backend c10d --tee 3 a.py\n" + node),
              EndsWith(" nobody"));
  EXPECT_THAT(verdict("[default0]:  world_size ........ 16\n" + node), EndsWith(" nobody"));
  const Diagnosis alone = analyze_log(node);
  EXPECT_THAT(verdict_of(alone), EndsWith(" 2"));
  EXPECT_EQ(alone.confidence, Confidence::medium);
}

}  // namespace
}  // namespace culprit::test

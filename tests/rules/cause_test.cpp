// The cause of a rank that is known only to have been missing.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"

namespace culprit::test {
namespace {

const std::string start = banners(0, 3, 4) + step_line(0, 1);
const std::string others_wait = timeouts({0, 1, 3});

TEST(Why, ARankThatFinishedItsTrainingLeftEarly) {
  EXPECT_EQ(verdict(start + "[rank2]: training finished\n" + others_wait + dump_signal(2, 9, 9)),
            "watchdog_timeout/early_exit 2");
}

TEST(Why, ARankThatHadToBeKilledWasFrozen) {
  const std::string forced =
      "W0105 10:11:30.0 9000 torch/api.py:1] Unable to shutdown process 102 via 15, forcefully\n";
  const std::string ending = torchrun_ending({-6, -15, -15, -15});
  EXPECT_EQ(verdict(start + others_wait + ending), "watchdog_timeout/host_stall 2");
  EXPECT_EQ(verdict(start + others_wait + ending + forced), "watchdog_timeout/process_stall 2");
}

TEST(Why, ARankThatSpeaksAfterTheTimeoutWasOnlyLate) {
  EXPECT_EQ(verdict(start + others_wait + "2026-01-05 10:12:00 [rank 2] checkpoint written\n"),
            "watchdog_timeout/straggler 2");
}

TEST(Why, Rank0DiedIfItsStoreWentAwayFirst) {
  const std::string store_lost =
      error_line(1, 5, R"(Failed to check the "should dump" flag on TCPStore, (maybe it shut down))");
  EXPECT_EQ(verdict(start + store_lost + timeouts({1, 2, 3})), "watchdog_timeout/killed 0");
}

TEST(Why, ARankThatDoesNotAnswerTheSignalIsFrozenOrGone) {
  const std::string signalled = start + others_wait + dump_signal(1, 12, 9);
  EXPECT_EQ(verdict(signalled), "watchdog_timeout/unknown 2");
  EXPECT_EQ(verdict(signalled + torchrun_ending({-6, -15, -15, -15})), "watchdog_timeout/process_stall 2");
}

}  // namespace
}  // namespace culprit::test

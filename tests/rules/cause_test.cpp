// The rules for why a culprit was missing.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"

namespace culprit::test {
namespace {

using testing::StartsWith;

const std::string start = banners(0, 3, 4) + step_line(0, 1);
const std::string others_wait = timeouts({0, 1, 3});
const std::string ending = torchrun_ending({-6, -15, -15, -15});
const std::string forced = "W0105 10:11:30.0 9000 torch/api.py:1] Unable to shutdown process 102 via 15, forcefully\n";
const std::string no_memory = caught(2, 1, "torch.OutOfMemoryError: CUDA out of memory.");
const std::string odd_call = others_wait + timeouts({2}, {.operation = "BROADCAST"});
const std::string bare_error =
    "Traceback (most recent call last):\n  File \"data.py\", line 4, in load\nOSError: bad\n";

std::string store_lost(int second) {
  return error_line(1, second, R"(Failed to check the "should dump" flag on TCPStore, (maybe it shut down))");
}

TEST(SkippedOperation, FiresOnARankThatTrainedOn) {
  EXPECT_EQ(outcome_of(analyze_files(load_case("nccl-2.10-async-pending-second-group")), "skipped-operation"),
            "chosen");
}

TEST(SkippedOperation, SparesARankThatStopped) {
  EXPECT_THAT(ruling("skipped-operation", start + others_wait), StartsWith("declined"));
}

TEST(LeftTheJob, FiresOnARankThatABarrierNames) {
  EXPECT_EQ(ruling("left-the-job",
                   banners(0, 3, 4) + "[rank3]: training finished\n" +
                       traceback(0, "RuntimeError: [Rank 0]: Rank 3 failed to pass monitoredBarrier in 6000 ms")),
            "chosen: watchdog_timeout/early_exit 3");
}

TEST(LeftTheJob, SparesARankThatWasStopped) {
  EXPECT_THAT(ruling("left-the-job", start + others_wait + ending), StartsWith("declined"));
}

TEST(CaughtError, FiresOnTheLastErrorBeforeTheStall) {
  EXPECT_EQ(ruling("caught-error", start + no_memory + others_wait), "chosen: watchdog_timeout/out_of_memory 2");
}

TEST(CaughtError, SparesOneThatTrainingOutlived) {
  EXPECT_THAT(ruling("caught-error", start + no_memory + step_line(9, 2) + others_wait), StartsWith("declined"));
}

TEST(SkippedBatch, FiresOnAnErrorBeforeAMismatch) {
  EXPECT_EQ(ruling("skipped-batch", start + no_memory + step_line(9, 2) + odd_call),
            "chosen: watchdog_timeout/out_of_memory 2");
}

TEST(SkippedBatch, SparesAMismatchWithoutOne) {
  EXPECT_THAT(ruling("skipped-batch", start + odd_call), StartsWith("declined"));
}

TEST(FrozenWatchdog, FiresAfterThePeersTimedOut) {
  EXPECT_EQ(ruling("frozen-watchdog", start + others_wait + watchdog_stuck(2, 900)),
            "chosen: watchdog_timeout/process_stall 2");
}

TEST(FrozenWatchdog, SparesARankThatIsOnlySilent) {
  EXPECT_THAT(ruling("frozen-watchdog", start + others_wait), StartsWith("declined"));
}

TEST(WorkFinished, FiresOnARankThatSaidSo) {
  EXPECT_EQ(ruling("work-finished", start + "[rank2]: training finished\n" + others_wait + ending),
            "chosen: watchdog_timeout/early_exit 2");
}

TEST(WorkFinished, SparesWordsAfterTheTimeout) {
  EXPECT_THAT(ruling("work-finished", start + others_wait + "[rank2]: training finished\n" + ending),
              StartsWith("declined"));
}

TEST(SteppedAfterSignal, FiresOnALaterStep) {
  EXPECT_EQ(
      ruling("stepped-after-signal", start + others_wait + dump_signal(2, 9, 9) + "[rank2]: " + step_line(620, 2)),
      "chosen: watchdog_timeout/straggler 2");
}

TEST(SteppedAfterSignal, SparesABufferedStep) {
  EXPECT_THAT(
      ruling("stepped-after-signal", start + others_wait + dump_signal(2, 9, 9) + "[rank2]: " + step_line(0, 1)),
      StartsWith("declined"));
}

TEST(UnlabelledError, FiresAfterTheLastStep) {
  EXPECT_EQ(ruling("unlabelled-error", start + bare_error + others_wait), "chosen: watchdog_timeout/exception 2");
}

TEST(UnlabelledError, SparesAJobThatPrintsNoSteps) {
  EXPECT_THAT(ruling("unlabelled-error", banners(0, 3, 4) + bare_error + others_wait), StartsWith("declined"));
}

TEST(IgnoredSigterm, FiresOnARankThatHadToBeKilled) {
  EXPECT_EQ(ruling("ignored-sigterm", start + others_wait + ending + forced),
            "chosen: watchdog_timeout/process_stall 2");
}

TEST(IgnoredSigterm, SparesOneThatSigtermEnded) {
  EXPECT_THAT(ruling("ignored-sigterm", start + others_wait + ending), StartsWith("declined"));
}

TEST(SpokeLate, FiresOnALineAfterTheTimeout) {
  EXPECT_EQ(ruling("spoke-late", start + others_wait + "2026-01-05 10:12:00 [rank 2] checkpoint written\n"),
            "chosen: watchdog_timeout/straggler 2");
}

TEST(SpokeLate, SparesALineInAnotherZone) {
  EXPECT_THAT(ruling("spoke-late", start + others_wait + "2026-01-05 11:00:00 [rank 2] loading\n"),
              StartsWith("declined"));
}

TEST(StoreWentAway, FiresOnRank0) {
  EXPECT_EQ(ruling("store-went-away", start + store_lost(5) + timeouts({1, 2, 3})),
            "chosen: watchdog_timeout/killed 0");
}

TEST(StoreWentAway, SparesAStoreThatWentInTheTeardown) {
  EXPECT_THAT(ruling("store-went-away", start + timeouts({1, 2, 3}) + store_lost(660)), StartsWith("declined"));
}

TEST(UnansweredSignal, FiresOnARankThatWasAlive) {
  EXPECT_EQ(ruling("unanswered-signal", start + others_wait + dump_signal(1, 12, 9) + ending),
            "chosen: watchdog_timeout/process_stall 2");
}

TEST(UnansweredSignal, SparesAJobWithoutTheSignal) {
  EXPECT_THAT(ruling("unanswered-signal", start + others_wait + ending), StartsWith("declined"));
}

TEST(BusyElsewhere, FiresWhereNothingMoreIsKnown) {
  EXPECT_EQ(ruling("busy-elsewhere", start + others_wait + ending), "chosen: watchdog_timeout/host_stall 2");
}

TEST(BusyElsewhere, SparesARankThatDied) {
  EXPECT_THAT(ruling("busy-elsewhere", start + torchrun_ending({-15, -15, -9, -15})), StartsWith("declined"));
}

TEST(UnansweredSignal, GivesNoCauseWithoutALaunchersWord) {
  EXPECT_EQ(verdict(start + others_wait + dump_signal(1, 12, 9)), "watchdog_timeout/unknown 2");
}

TEST(WorkFinished, GivesEarlyExitBesideADumpSignal) {
  EXPECT_EQ(verdict(start + "[rank2]: training finished\n" + others_wait + dump_signal(2, 9, 9)),
            "watchdog_timeout/early_exit 2");
}

}  // namespace
}  // namespace culprit::test

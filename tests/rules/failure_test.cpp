// The rules for what ended the job.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"

namespace culprit::test {
namespace {

using testing::StartsWith;

const std::string opening = banners(0, 3, 4) + step_line(0, 1);
const std::string peers_wait = timeouts({0, 1, 3});
const std::string node_lost = "srun: error: Node failure on node9\n";
const std::string nccl_error = error_line(1, 5, "NCCL error: remote process exited or there was a network error");
const std::string no_store =
    traceback(1, "DistStoreError: Timed out after 11 seconds waiting for clients. 3/4 clients joined.");

TEST(CrashFirst, FiresOnAKill) {
  EXPECT_EQ(ruling("crash-first", opening + torchrun_ending({-15, -15, -9, -15})), "chosen: rank_crash/killed 2");
}

TEST(CrashFirst, SparesAnAbortAfterTheTimeout) {
  EXPECT_THAT(ruling("crash-first", opening + peers_wait + torchrun_ending({-6, -15, -15, -15})),
              StartsWith("declined"));
}

TEST(NodeLostFirst, FiresOnSlurmsWord) {
  EXPECT_EQ(ruling("node-lost-first", opening + node_lost), "chosen: rank_crash/killed nobody");
}

TEST(NodeLostFirst, SparesANodeThatWentDownLater) {
  EXPECT_THAT(ruling("node-lost-first", opening + peers_wait + node_lost), StartsWith("declined"));
}

TEST(LibraryErrorFirst, FiresOnARemoteError) {
  EXPECT_EQ(ruling("library-error-first", opening + nccl_error), "chosen: comm_error/unknown nobody");
}

TEST(LibraryErrorFirst, SparesAnErrorAfterTheTimeout) {
  EXPECT_THAT(ruling("library-error-first", opening + timeouts({0, 3}, {.second = 1}) + nccl_error),
              StartsWith("declined"));
}

TEST(HeartbeatFirst, FiresOnAStuckWatchdog) {
  EXPECT_EQ(ruling("heartbeat-first", opening + watchdog_stuck(2, 480) + peers_wait),
            "chosen: heartbeat_stall/process_stall 2");
}

TEST(HeartbeatFirst, SparesOneAfterItsOwnTimeout) {
  EXPECT_THAT(ruling("heartbeat-first", opening + peers_wait + watchdog_stuck(1, 1200)), StartsWith("declined"));
}

TEST(SetupTimeout, FiresOnMissingClients) {
  EXPECT_EQ(ruling("setup-timeout", no_store), "chosen: init_timeout/unknown nobody");
}

TEST(SetupTimeout, SparesAJobThatHadFormed) {
  EXPECT_THAT(ruling("setup-timeout", opening + timeouts({0}) + no_store), StartsWith("declined"));
}

TEST(TimerFired, FiresOnATimeout) {
  EXPECT_EQ(ruling("timer-fired", opening + peers_wait), "chosen: watchdog_timeout/host_stall 2");
}

TEST(TimerFired, SparesAHealthyJob) { EXPECT_THAT(ruling("timer-fired", opening), StartsWith("declined")); }

TEST(StoodStill, FiresOnALongSilence) {
  EXPECT_EQ(ruling("stood-still", steps(1, 5, 0) + time_limit(7200)), "chosen: hang/unknown nobody");
}

TEST(StoodStill, SparesAShortOne) {
  EXPECT_THAT(ruling("stood-still", steps(1, 5, 0) + time_limit(300)), StartsWith("declined"));
}

TEST(StoppedFromOutside, FiresOnCtrlC) {
  EXPECT_EQ(ruling("stopped-from-outside", opening + traceback(0, "KeyboardInterrupt")),
            "chosen: cancelled/unknown nobody");
}

TEST(StoppedFromOutside, SparesWorkersThatTheirLauncherStopped) {
  EXPECT_THAT(ruling("stopped-from-outside", opening + torchrun_ending({-15, -15, -9, -15})), StartsWith("declined"));
}

TEST(UnexplainedError, FiresOnABadExitCode) {
  EXPECT_EQ(ruling("unexplained-error", "[ERROR] [launch.py:325] ['python'] exits with return code = 3\n"),
            "chosen: unknown/unknown nobody");
}

TEST(UnexplainedError, SparesAnErrorThatTheJobSurvived) {
  EXPECT_THAT(ruling("unexplained-error", opening + caught(1, 1, "OSError: bad") + steps(2, 9, 600)),
              StartsWith("declined"));
}

}  // namespace
}  // namespace culprit::test

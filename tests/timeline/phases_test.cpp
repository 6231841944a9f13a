// What a job survived, what ended it, and what came after.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

const std::string stall = timeouts({0, 1, 3}) + torchrun_ending({-6, -15, -15, -15});
const std::string old_steps = steps(1, 5, -8700);
const std::string last_steps = steps(6, 150, 0);

TEST(Survived, AnErrorThatTheStepsOutliveConvictsNobody) {
  const std::string log = banners(0, 3, 4) + old_steps + "2026-01-05 07:35:01 WARNING [rank 1] retrying\n" +
                          raised("", "OSError: bad") + last_steps;
  EXPECT_EQ(verdict(log), "none/none nobody");
  const Diagnosis diagnosis = analyze_log(log + stall);
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 2");
  EXPECT_THAT(diagnosis.notes, Contains("The job went on after 1 earlier error, at job.log:14."));
}

TEST(Survived, AnotherFilesStepsShowItByTheirClock) {
  const auto job = [](const char* clock) {
    return verdict_of(analyze_files(
        {{"rank0.log", old_steps + last_steps},
         {"rank1.log", fmt::format("2026-01-05 07:26:00 [rank 1] started\n2026-01-05 {} ERROR [rank 1] bad\n", clock) +
                           raised("", "OSError: bad")}}));
  };
  EXPECT_EQ(job("07:36:00"), "none/none nobody");
  EXPECT_EQ(job("10:00:01"), "rank_crash/exception 1");
}

TEST(Survived, AClockInAnotherZoneDoesNotShowIt) {
  const std::string behind =
      "2026-01-05 02:26:00 [rank 1] started\n2026-01-05 05:00:01 ERROR [rank 1] bad\n" + raised("", "OSError: bad");
  EXPECT_EQ(verdict_of(analyze_files({{"rank0.log", old_steps + last_steps}, {"rank1.log", behind}})),
            "rank_crash/exception 1");
}

TEST(Survived, ALaterCollectiveShowsItWhereNoStepsArePrinted) {
  EXPECT_EQ(verdict(banners(0, 3, 4) + "2026-01-05 04:00:00 WARNING [rank 1] retrying\n" + raised("", "OSError: bad") +
                    stall),
            "watchdog_timeout/host_stall 2");
}

TEST(Survived, WithNoClockAndNoStepsTheProcesssOwnFateShowsIt) {
  const auto job = [](const std::string& rank_0, const std::string& rank_1, const std::string& rank_3 = "") {
    return verdict_of(analyze_files({{"rank0.log", rank_0},
                                     {"rank1.log", raised("", "OSError: bad") + rank_1},
                                     {"rank2.log", "[rank2]: up\n"},
                                     {"rank3.log", rank_3}}));
  };
  EXPECT_EQ(job(timeouts({0}), timeouts({1}), timeouts({3})), "watchdog_timeout/host_stall 2");
  EXPECT_EQ(job("training finished\n", ""), "none/none nobody");
  EXPECT_EQ(job(time_limit(9000), ""), "cancelled/unknown nobody");
  EXPECT_EQ(job("", ""), "rank_crash/exception 1");
}

TEST(Survived, StepsThatADyingProcessFlushesDoNotShowIt) {
  std::string flushed;
  for (int step = 1; step < 90; ++step) {
    flushed += fmt::format("step {} loss 2.5\n", step);
  }
  EXPECT_EQ(verdict(raised("", "MemoryError") + flushed + torchrun_ending({1, -15, -15, -15})),
            "rank_crash/out_of_memory 0");
}

TEST(Survived, AnotherNodesSummaryDoesNotPlaceAnExitThatHasNone) {
  std::string log = raised("", "MemoryError");
  for (int step = 1; step < 90; ++step) {
    log += fmt::format("step {} loss 2.5\n", step);
  }
  const std::string ending = torchrun_ending({1, -15});
  log += ending.substr(0, ending.find('\n', ending.find("failed (exitcode")) + 1);
  const std::string other = traceback(2, "RuntimeError: Connection closed by peer [10.0.0.1]:17") +
                            torchrun_ending({1, -15}, 700, 2, "node2");
  for (const char* name : {"a.log", "c.log"}) {
    EXPECT_THAT(analyze_files({{name, log}, {"b.log", other}}).notes, testing::Not(Contains(HasSubstr("went on"))))
        << name;
  }
}

TEST(Survived, StepsStillCountWhenAPeriodEndsAmongThem) {
  const std::string log =
      error_line(0, 0,
                 "[TC][rank=0][name=0] Revoking communicator on rank 0 (reconfigurable mode) - timeout watchdog "
                 "detected timeout") +
      steps(1, 10, 600) + "[rank1]: " + replaced(step_line(610, 0), "step 0/900 loss 2.5", "alive") +
      steps(11, 50, 3000);
  const auto until = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5) + std::chrono::minutes(630);
  EXPECT_EQ(verdict(log, {.period = {.until = until}}), "none/none nobody");
}

TEST(Survived, AFloodOfOldWarningsDoesNotPushOutTheLast) {
  const std::string warning =
      "[rank2]: node2:102:150 [0] transport/net_ib.cc:100 NCCL WARN NET/IB : Got async event : port error\n";
  std::string history = banners(2, 2, 8, "node2");
  for (int step = 1; step < 40; ++step) {
    history += warning + steps(3 * step, (3 * step) + 2, (180 * step) - 9000);
  }
  const std::string error =
      traceback(2, "DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1, remote process exited");
  EXPECT_THAT(analyze_log(history + warning + error).summary, HasSubstr("port of node2 went down"));
  EXPECT_THAT(analyze_log(history + error).summary, testing::Not(HasSubstr("port")));
}

TEST(Survived, AFloodOfErrorsIsCounted) {
  std::string log;
  for (int step = 1; step <= 500; ++step) {
    log += raised("[rank1]:", "OSError: bad image") + "[rank0]:" + step_line(step - 9000, step);
  }
  EXPECT_THAT(analyze_log(log + steps(501, 510, 0)).notes, Contains(HasSubstr("after 500 earlier errors")));
}

TEST(Survived, AQuotedTimeoutThatHoursOfStepsFollowIsNoFailure) {
  EXPECT_EQ(verdict(old_steps + "the model says: Watchdog caught collective operation timeout: oops\n" + last_steps),
            "none/none nobody");
}

TEST(Teardown, AKillThatFollowsTheTimeoutsIsNoCrash) {
  const Files files = {{"node1.log", timeouts({0, 1, 2, 3}) + torchrun_ending({-6, -15, -15, -15})},
                       {"node2.log", torchrun_ending({-15, -9, -15, -15}, 700, 4, "node2")}};
  EXPECT_EQ(analyze_files(files).failure, Failure::watchdog_timeout);
}

TEST(Epilogue, WhatTheScriptDoesAfterTheLauncherIsNoPartOfTheJob) {
  const std::string after = "training finished\n" + raised("", "MemoryError");
  EXPECT_EQ(verdict(last_steps + torchrun_ending({-15, -6, -15, -15}) + after),
            verdict(last_steps + torchrun_ending({-15, -6, -15, -15})));
}

TEST(LastError, ATracebackAtTheEndIsAFailureThoughNothingMarksItAsUncaught) {
  const std::string bare =
      "Traceback (most recent call last):\n  File \"train.py\", line 9, in main\nOddError: the widget is sad\n";
  EXPECT_EQ(verdict(last_steps + bare + "wandb: Run summary:\n"), "rank_crash/exception nobody");
  EXPECT_EQ(verdict(last_steps + "torch.OutOfMemoryError: CUDA out of memory.\n"), "rank_crash/out_of_memory nobody");
  EXPECT_EQ(verdict(last_steps + bare + "training finished\n"), "none/none nobody");
  EXPECT_EQ(verdict(last_steps + caught(1, 1, "OSError: bad image")), "none/none nobody");
}

TEST(LastError, ATracebackThatIsCutShortIsAFailureOfNobodys) {
  EXPECT_EQ(verdict(last_steps + "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"train.py\", li"),
            "unknown/unknown nobody");
}

TEST(Bars, DoNotStandForTheSteps) {
  EXPECT_EQ(
      analyze_log(last_steps + "Uploading:  40%|####  | 4/10 [00:01<00:02, 3.1it/s]\n" + stall).timeline.last_step,
      150);
}

}  // namespace
}  // namespace culprit::test

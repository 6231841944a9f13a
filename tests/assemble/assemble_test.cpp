// Whose a line is, and which run it belongs to.
#include <gmock/gmock.h>

#include <sstream>

#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string labelled(const std::string& label, const std::string& text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    result += label + line + "\n";
  }
  return result;
}

const std::string bare_traceback =
    "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\nKeyError: 'x'\n";
const std::string crash =
    step_line(2000, 1) + step_line(2001, 2) + traceback(1, "KeyError: 'x'") + torchrun_ending({-15, 1, -15, -15}, 2002);
const std::string stall = step_line(0, 1) + step_line(1, 5) + timeouts({0, 1, 3}) + torchrun_ending({-6, -6, -15, -6});

TEST(Ranks, ALocalRankOnTheSecondNodeIsNotGlobal) {
  EXPECT_EQ(verdict(labelled("[default1]:", bare_traceback) + torchrun_ending({-15, 1, -15, -15}, 5, 4, "node2")),
            "rank_crash/exception 5");
}

TEST(Ranks, ASchedulersLabelIsANodeUnderALauncherAndARankWithout) {
  EXPECT_EQ(verdict(labelled("1: ", bare_traceback + torchrun_ending({-15, -15, 1, -15}, 5, 4))),
            "rank_crash/exception 6");
  EXPECT_EQ(verdict(labelled("1: ", bare_traceback) +
                    "srun: error: n1: task 1: Exited with exit code 1\nsrun: error: n1: tasks 0,2-3: Terminated\n"),
            "rank_crash/exception 1");
}

TEST(Ranks, GroupRanksOfAnOldVersionAreNotGlobalWhereTheyRepeat) {
  std::string log;
  for (const auto& [rank, seq] : {std::pair(0, 5), std::pair(0, 9), std::pair(1, 9), std::pair(3, 2)}) {
    log += fmt::format(
        "[E ProcessGroupNCCL.cpp:475] [Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={}, "
        "OpType=ALLREDUCE, Timeout(ms)=10) ran for 11 milliseconds before timing out.\n",
        rank, seq);
  }
  EXPECT_EQ(verdict(banners(0, 3, 4) + log), "watchdog_timeout/unknown nobody");
}

TEST(Ranks, AConsoleThatShowsOneWorkerSaysNothingOfTheOthers) {
  const Files files = {
      {"n1.log", labelled("[default0]:", timeouts({0})) + torchrun_ending({-6, -15, -15})},
      {"n2.log", labelled("[default0]:", timeouts({3})) + torchrun_ending({-6, -15, -15}, 660, 3, "node2")}};
  EXPECT_THAT(analyze_files(files).coverage.ranks_without_log, ElementsAre(1, 2, 4, 5));
}

TEST(Ranks, AnEmptyStandardOutputDoesNotMakeARankHeard) {
  Files files = {{"rank_0.err", timeouts({0})}, {"rank_1.err", timeouts({1})}, {"rank_2.out", ""}};
  EXPECT_EQ(verdict_of(analyze_files(files)), "watchdog_timeout/unknown nobody");
  files["rank_2.err"] = "";
  EXPECT_EQ(verdict_of(analyze_files(files)), "watchdog_timeout/host_stall 2");
}

TEST(Ranks, FlagsSettleALayoutThatTheFilesDoNot) {
  const std::string ending =
      "E0105 10:00:00.0 9 api.py:1] failed (exitcode: -9) local_rank: 1 (pid: 7) of binary: python\n";
  const Files files = {{"node1.log", "[default0]:step 1/40\n[default1]:step 1/40\n"},
                       {"node2.log", "[default0]:step 1/40\n" + ending}};
  const Diagnosis unsure = analyze_files(files);
  EXPECT_EQ(verdict_of(unsure), "rank_crash/killed nobody");
  EXPECT_THAT(text_of(unsure), HasSubstr("--ranks-per-node"));
  EXPECT_EQ(verdict_of(analyze_files(files, {.ranks_per_node = 2})), "rank_crash/killed 3");

  const std::string three_of_four = step_line(0, 1) + "\n\n\n\n" + timeouts({0, 1, 2});
  EXPECT_THAT(text_of(analyze_log(three_of_four)), HasSubstr("--world-size"));
  EXPECT_EQ(verdict(three_of_four, {.world_size = 4}), "watchdog_timeout/host_stall 3");
  EXPECT_THROW(verdict(three_of_four, {.world_size = 2}), InputError);
}

TEST(Hosts, ComeFromNcclsLines) {
  std::string log;
  for (int rank = 0; rank < 4; ++rank) {
    log +=
        fmt::format("n{0}:7:7 [0] NCCL INFO comm 0x1 rank {0} nranks 4 cudaDev 0 busId 1b000 - Init COMPLETE\n", rank);
  }
  const Diagnosis diagnosis = analyze_log(log + timeouts({0, 1, 2}));
  EXPECT_THAT(diagnosis.culprits, ElementsAre(Party{3, "n3"}));
  EXPECT_EQ(diagnosis.world_size, 4);
}

TEST(WorldSize, ComesFromAnAllGatherWhoseCountersAreInTheNextFile) {
  const std::string log = replaced(timeouts({0}, {.operation = "_ALLGATHER_BASE"}), "NumelOut=64", "NumelOut=256");
  const std::size_t second_line = log.find('\n') + 1;
  EXPECT_EQ(analyze_log(log).world_size, 4);
  EXPECT_EQ(analyze_files({{"a.log", log.substr(0, second_line)}, {"b.log", log.substr(second_line)}}).world_size, 4);
}

TEST(Launchers, GiveTheRankThatDied) {
  const std::string start = banners(0, 3, 4);
  EXPECT_EQ(
      verdict(
          start +
          "mpirun noticed that process rank 2 with PID 0 on node node1 exited on signal 11 (Segmentation fault).\n"),
      "rank_crash/killed 2");
  EXPECT_EQ(verdict(start + "srun: error: node1: task 3: Out Of Memory\nsrun: error: node1: tasks 0-2: Killed\n"),
            "rank_crash/out_of_memory 3");
  EXPECT_EQ(
      verdict(start + "torch.multiprocessing.spawn.ProcessExitedException: process 1 terminated with signal SIGKILL\n"),
      "rank_crash/killed 1");
  EXPECT_EQ(verdict(start + "[rank: 2] Child process with PID 102 terminated with code -9. Forcefully terminating\n"),
            "rank_crash/killed 2");
  EXPECT_EQ(verdict("(VllmWorker rank=3 pid=77) loading\nERROR Worker VllmWorkerProcess pid 77 died, exit code: -11\n"),
            "rank_crash/killed 3");
}

TEST(Launchers, DeepSpeedsLastCommandNamesNobody) {
  Files files = load_case("report-deepspeed-sigkill-dmesg-names-the-pid");
  files.erase("dmesg.txt");
  EXPECT_EQ(verdict_of(analyze_files(files)), "rank_crash/killed nobody");
}

TEST(Ending, ATimeLimitIsAHangOnlyAfterALongSilence) {
  const auto limit_at = [](const char* time) {
    return step_line(0, 1) + step_line(30, 2) +
           fmt::format("slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-05T{} DUE TO TIME LIMIT ***\n", time) +
           traceback(1, "RuntimeError: [gloo/transport/tcp/pair.cc:561] Connection closed by peer [10.0.0.1]:4") +
           "srun: error: n1: task 0: Killed\n";
  };
  EXPECT_EQ(verdict(limit_at("10:01:00")), "cancelled/unknown nobody");
  EXPECT_EQ(verdict(limit_at("14:00:00")), "hang/unknown nobody");
}

TEST(Attempts, EachHasItsOwnVerdictAndOneCanBePicked) {
  const Diagnosis last = analyze_log(stall + crash);
  ASSERT_EQ(last.attempts.size(), 2);
  EXPECT_EQ(verdict_of(last), "rank_crash/exception 1");
  EXPECT_EQ(ranks_in(last.attempts[0].culprits), std::vector{2});
  EXPECT_EQ(verdict(stall + crash, {.attempt = 0}), "watchdog_timeout/host_stall 2");
  EXPECT_THAT([] { verdict(stall + crash, {.attempt = 2}); }, ThrowsMessage<InputError>(HasSubstr("2 attempts")));
}

TEST(Attempts, AWorkersOwnFileIsCutAtTheTimesOfTheLaunchersRestarts) {
  const std::string restart =
      "I0105 10:11:05.0 9000 torch/api.py:1] Worker group FAILED. 2/3 attempts left; will restart worker group\n";
  const Diagnosis diagnosis = analyze_files(
      {{"agent.log", torchrun_ending({-6, -6, -15, -6}) + restart + torchrun_ending({-6, -15, -6, -6}, 2700)},
       {"workers.log", timeouts({0, 1, 3}) + timeouts({0, 2, 3}, {.second = 2600})}});
  ASSERT_EQ(diagnosis.attempts.size(), 2);
  EXPECT_EQ(ranks_in(diagnosis.attempts[0].culprits), std::vector{2});
  EXPECT_EQ(ranks_in(diagnosis.attempts[1].culprits), std::vector{1});
}

TEST(Attempts, AnEarlierRunsLogOfTheSameRanksIsSkipped) {
  const Diagnosis diagnosis =
      analyze_files({{"run1.log", stall},
                     {"run2.log", timeouts({0, 2, 3}, {.second = 9000}) + torchrun_ending({-6, -15, -6, -6}, 9060)}});
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 1");
  ASSERT_EQ(diagnosis.skipped.size(), 1);
  EXPECT_THAT(diagnosis.skipped[0].reason, HasSubstr("earlier run than run2.log"));
}

TEST(Attempts, AFailedTestThatPytestPrintsTwiceIsOne) {
  const std::string output = traceback(1, "KeyError: 'x'") + torchrun_ending({-15, 1});
  const Diagnosis diagnosis =
      analyze_log("tests/a.py::TestDdp::test_x \n" + output + "FAILED\n=== FAILURES ===\n____ TestDdp.test_x ____\n" +
                  output + step_line(3, 1) + traceback(0, "SystemExit: 1"));
  ASSERT_EQ(diagnosis.attempts.size(), 1);
  EXPECT_EQ(diagnosis.attempts[0].test, "tests/a.py::TestDdp::test_x");
}

TEST(Jobs, APeriodLeavesOutTheDumpsOfAnotherTime) {
  Files files = load_case("nccl-2.10-host-stall-tp-pp-dp");
  std::erase_if(files, [](const auto& file) { return !is_dump(file.second); });
  const auto day = [](int number) { return std::chrono::sys_days(std::chrono::year(2026) / 12 / number); };
  EXPECT_EQ(analyze_files(files, {.period = {.since = day(24), .until = day(26)}}).coverage.dumps, 8);
  EXPECT_THROW(analyze_files(files, {.period = {.since = day(26)}}), InputError);
  EXPECT_THROW(analyze_files(files, {.period = {.until = day(24)}}), InputError);
}

TEST(Launchers, ASchedulersWordOnMemoryExplainsTheLaunchersSigkill) {
  const std::string killed = banners(0, 3, 4) + torchrun_ending({-15, -15, -9, -15});
  EXPECT_EQ(verdict(killed), "rank_crash/killed 2");
  EXPECT_EQ(verdict(killed + "slurmstepd: error: Detected 1 oom_kill event in StepId=44.0.\n"),
            "rank_crash/out_of_memory 2");
}

TEST(Attempts, ThoseThatDieInStartUpAreAfterEffects) {
  const Diagnosis diagnosis = analyze_files(load_case("gloo-restarts-stale-store"));
  EXPECT_EQ(diagnosis.attempt, 0);
  EXPECT_EQ(diagnosis.attempts.size(), 3);
}

TEST(Jobs, TwoAreNeverBlended) {
  const Files files = {{"slurm-11.out", stall}, {"train.log", "SLURM_JOB_ID=12\n" + crash}};
  EXPECT_THAT([&] { analyze_files(files); },
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr("11 (slurm-11.out)"), HasSubstr("12 (train.log)"), HasSubstr("--job"))));
  EXPECT_EQ(verdict_of(analyze_files(files, {.job = "11"})), "watchdog_timeout/host_stall 2");
  EXPECT_EQ(verdict_of(analyze_files(files, {.job = "12"})), "rank_crash/exception 1");
  EXPECT_THROW(analyze_files(files, {.job = "13"}), InputError);
}

TEST(Jobs, APeriodCutsOutOneIncidentInTheLogsZone) {
  using namespace std::chrono;
  const sys_seconds between = sys_days(2026y / January / 5) + 8h + 20min;
  const Files files = {{"a.log", stall}, {"b.log", crash}};
  EXPECT_EQ(verdict_of(analyze_files(files, {.period = {.until = between, .log_zone = 2h}})),
            "watchdog_timeout/host_stall 2");
  EXPECT_EQ(verdict_of(analyze_files(files, {.period = {.since = between, .log_zone = 2h}})), "rank_crash/exception 1");
  EXPECT_THROW(analyze_files(files, {.period = {.until = between}}), InputError);
}

TEST(Jobs, ATimeoutInATestThatPassedIsPassedOver) {
  const std::string passes = "tests/test_dist.py::test_times_out \n" + stall + "PASSED\n";
  EXPECT_EQ(verdict(passes), "none/none nobody");
  const Diagnosis diagnosis = analyze_log(passes + "tests/test_dist.py::test_loads \n" + crash + "FAILED\n");
  EXPECT_EQ(verdict_of(diagnosis), "rank_crash/exception 1");
  EXPECT_THAT(diagnosis.attempts, ElementsAre(Field(&Attempt::test, "tests/test_dist.py::test_loads")));
}

TEST(Jobs, ATestThatNeverEndedDoesNotDateTheJobBesideIt) {
  const Diagnosis diagnosis =
      analyze_files({{"smoke.log", "tests/test_dist.py::test_sync \n" + error_line(0, 0, "using GPU 0")},
                     {"train.log", timeouts({0, 1}, {.second = 3000})}});
  EXPECT_EQ(diagnosis.times.started, analyze_log(timeouts({0, 1}, {.second = 3000})).times.started);
}

TEST(Dumps, OneFromAnEarlierRunIsSkipped) {
  EXPECT_THAT(analyze_files(load_case("nccl-2.10-stale-dump-of-culprit")).skipped,
              ElementsAre(AllOf(Field(&Skipped::file, "nccl_trace_rank_1"),
                                Field(&Skipped::reason, HasSubstr("earlier run")))));
}

TEST(Coverage, ALogThatBeginsMidRunIsMarkedAndConvictsNoTwo) {
  const Diagnosis diagnosis = analyze_log(timeouts({0, 2, 4}) + torchrun_ending({-6, -15, -6, -15, -6}));
  EXPECT_THAT(diagnosis.coverage.logs_begun_mid_run, ElementsAre("job.log"));
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/unknown nobody");
}

}  // namespace
}  // namespace culprit::test

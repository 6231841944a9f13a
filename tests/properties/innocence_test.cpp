// Inputs that seem to convict a rank that did nothing wrong: cut logs, local numbers, handled errors, old dumps.
#include <gmock/gmock.h>

#include <algorithm>

#include "diagnosis/diagnose.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "support/simulation.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string announcements(int first, int last) {
  std::string text;
  for (int rank = first; rank <= last; ++rank) {
    text += fmt::format("| distributed init (rank {}): env://\n", rank);
  }
  return text;
}

TEST(HandledError, DoesNotConvictARankThatTrainedOnAndThenWaited) {
  const std::string log = raised("1: ", "OSError: read timed out") + "1: " + step_line(1, 4) + "1: " + step_line(2, 5) +
                          timeouts({0, 1, 2}) +
                          "srun: error: n1: tasks 0-2: Aborted\nsrun: error: n1: task 3: Terminated\n";
  EXPECT_EQ(verdict(log), "watchdog_timeout/host_stall 3");
}

TEST(HandledError, DoesNotTurnATimeLimitIntoACrash) {
  const std::string log = raised("[default1]:", "OSError: bad image") + step_line(1, 4) + step_line(2, 5) +
                          "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-05T10:00:03 DUE TO TIME LIMIT ***\n";
  EXPECT_THAT(verdict(log), testing::StartsWith("cancelled/"));
}

TEST(LocalNumbers, ATaskThatRunsALauncherIsNoRank) {
  const std::string kill = "srun: error: n2: task 1: Out Of Memory\n";
  EXPECT_THAT(verdict("+ srun torchrun --nnodes 2 --nproc_per_node 4 train.py\n" + kill), EndsWith(" nobody"));
  EXPECT_THAT(verdict(kill + "W0105 10:00:02.3 9 torch/api.py:7] Received 15 death signal, shutting down workers\n"),
              EndsWith(" nobody"));
}

TEST(LocalNumbers, AnEarlyPositionDoesNotShowALaterOneToBeGlobal) {
  const auto barrier = [](const char* absentees, int reached) {
    return banners(0, 7, 8) +
           traceback(0, fmt::format("RuntimeError: [Rank 0]: Ranks {} failed to pass monitoredBarrier in 6000 ms",
                                    absentees)) +
           traceback(reached, fmt::format("RuntimeError: Rank {} successfully reached monitoredBarrier", reached));
  };
  // Group [0, 1, 4, 5] prints the same.
  EXPECT_THAT(verdict(barrier("2, 3", 1)), EndsWith(" nobody"));
  EXPECT_THAT(verdict(barrier("2, 3", 4)), EndsWith(" 2-3"));
  EXPECT_THAT(verdict(barrier("7", 1)), EndsWith(" 7"));

  const auto mismatch = [](int rank) {
    return traceback(rank,
                     fmt::format("RuntimeError: Detected mismatch between collectives on ranks. Rank {} is running "
                                 "collective: CollectiveFingerPrint(OpType=BARRIER), but Rank 2 is running",
                                 rank));
  };
  EXPECT_THAT(verdict(banners(0, 7, 8) + mismatch(0) + mismatch(1)), EndsWith(" nobody"));
  EXPECT_THAT(verdict(banners(0, 7, 8) + mismatch(0) + mismatch(3)), EndsWith(" 2"));
}

TEST(ExitCodes, AShellsCodeForSigtermIsNoFailureOfTheRanksOwn) {
  EXPECT_EQ(
      verdict(banners(0, 3, 4) +
              "srun: error: node1: task 2: Killed\n"
              "srun: error: node1: task 0: Exited with exit code 143\nsrun: error: node1: tasks 1,3: Terminated\n"),
      "rank_crash/killed 2");
}

TEST(Hosts, APortIsARanksOnlyIfNoOtherRankRanThere) {
  const std::string port_down =
      "[rank2]: node2:102:150 [0] transport/net_ib.cc:100 NCCL WARN NET/IB : Got async event : port error\n" +
      traceback(2, "DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:1, remote process exited");
  EXPECT_THAT(analyze_log(banners(2, 2, 8, "node2") + port_down).culprits,
              testing::ElementsAre(Party{.host = "node2"}));
  EXPECT_THAT(analyze_log(banners(0, 1, 3) + banners(2, 2, 3, "node2") + port_down).culprits,
              testing::ElementsAre(Party{2, "node2"}));
}

TEST(LocalNumbers, MegatronsRankOutweighsALabel) {
  const std::string error = "AssertionError: Rank 13: found NaN in local forward loss calculation. Device: 5, node: n2";
  EXPECT_EQ(verdict(raised("1: ", error)), "rank_crash/exception 13");
  EXPECT_EQ(verdict(raised("[default5]:", error)), "rank_crash/exception 13");
}

TEST(LocalNumbers, ALaterNodeIsPlacedByItsRanksOrItsCommand) {
  const std::string kill = "ProcessExitedException: process 2 terminated with signal SIGKILL\n";
  EXPECT_EQ(verdict(announcements(4, 7) + kill), "rank_crash/killed 6");
  EXPECT_EQ(verdict(announcements(0, 3) + kill), "rank_crash/killed 2");
  EXPECT_EQ(verdict("+ torchrun --node_rank 1 --nproc-per-node=4 train.py\n" + raised("[default2]:", "KeyError: 1")),
            "rank_crash/exception 6");
}

TEST(LocalNumbers, ANodeWithoutALaunchersLineKeepsItsPlace) {
  const Files files = {{"node0.log", step_line(0, 1)},
                       {"node1.log", "ProcessExitedException: process 2 terminated with signal SIGKILL\n"}};
  EXPECT_THAT(verdict_of(analyze_files(files)), EndsWith(" nobody"));
  EXPECT_EQ(verdict_of(analyze_files(files, {.ranks_per_node = 4})), "rank_crash/killed 6");
}

TEST(Silence, OfAFilteredRankMeansNothing) {
  const std::string failure = step_line(0, 1) + timeouts({0, 1, 2}) + torchrun_ending({-6, -15, -15, -15});
  EXPECT_THAT(verdict(failure), EndsWith(" 3"));
  EXPECT_THAT(verdict("+ torchrun --nproc_per_node 4 --local-ranks-filter 0,1,2 a.py\n" + failure),
              EndsWith(" nobody"));
}

TEST(Counters, OfTheDefaultGroupDoNotIsolateARankInAnother) {
  const std::string idle = dump_signal(1, 50, 50) + dump_signal(2, 50, 50) + dump_signal(3, 50, 50);
  EXPECT_THAT(verdict(timeouts({0}, {.group = "1"}) + idle), testing::Not(EndsWith(" 0")));
}

TEST(Counters, OfTheDefaultGroupDoNotShowThatTwoRanksOfASubgroupWereBothIdle) {
  const std::string subgroup = error_line(
      3, 0, "[PG ID 1 PG GUID 2(tp) Rank 1] ProcessGroupNCCL initialization options: size: 2, global rank: 3");
  const Diagnosis diagnosis = analyze_log(subgroup + timeouts({0, 1}) + dump_signal(2, 9, 9) + dump_signal(3, 9, 9) +
                                          torchrun_ending({-6, -15, -15, -15}));
  EXPECT_THAT(verdict_of(diagnosis), EndsWith(" nobody"));
  EXPECT_EQ(diagnosis.suspects.size(), 2);
}

TEST(TwoRanks, InDifferentCollectivesWithNoHistoryNameNobody) {
  const std::string start = banners(0, 1, 2) + timeouts({0});
  for (const TimedOut& other : {TimedOut{.operation = "BROADCAST"}, TimedOut{.elements = 9}, TimedOut{.group = "1"},
                                TimedOut{.seq = 11, .operation = "BROADCAST"}}) {
    EXPECT_THAT(verdict(start + timeouts({1}, other) + torchrun_ending({-6, -15})), EndsWith(" nobody"))
        << other.seq << other.operation;
  }
}

TEST(CutLines, AnErrorFromACollectiveIsNotTheRanksOwn) {
  std::string log = raised("[rank2]: ", "RuntimeError: [/py", "/site-packages/torch/distributed/distributed_c10d.py");
  log.pop_back();
  EXPECT_EQ(verdict(log + traceback(3, "KeyError: 1")), "rank_crash/exception 3");
}

TEST(CutLines, AnAbortWithoutWordsYieldsToAKill) {
  EXPECT_EQ(verdict(torchrun_ending({-15, -6}, 5, 0, "node1") + torchrun_ending({-15, -9}, 5, 2, "node2")),
            "rank_crash/killed 3");
}

TEST(CutLines, LinesOfOneLengthAreNotWrapped) {
  std::string log;
  for (int rank = 0; rank < 4; ++rank) {
    log += fmt::format("(Worker_PP0 pid=4{0}) INFO [state.py:1] rank {0} in world size 4 is assigned as PP rank 0\n",
                       rank);
  }
  EXPECT_EQ(verdict(log + raised("(Worker_PP0 pid=43) ", "KeyError: 1")), "rank_crash/exception 3");
}

TEST(Counters, ShowThatATimeoutWithoutAGroupWasNotInTheDefaultOne) {
  std::string log = dump_signal(3, 165, 165);
  for (const int rank : {0, 1, 2}) {
    const std::string lines = timeouts({rank}, {.seq = 4});
    log += lines.substr(0, lines.find('\n') + 1) + dump_signal(rank, 165, 165);
  }
  EXPECT_THAT(verdict(log), testing::AnyOf(EndsWith(" nobody"), EndsWith(" 3")));
}

TEST(CutLogs, TheTailOfEachLogNamesNoInnocent) {
  int checked = 0;
  for (const Case& recorded : recorded_cases()) {
    Files tails;
    for (const auto& [name, bytes] : load_folder(recorded.job())) {
      // The copy of the timeout that ends the process, without the first report.
      if (const std::size_t copy = bytes.find("terminated with exception");
          name.starts_with("rank_") && !is_dump(bytes)) {
        tails[name] = copy == std::string::npos ? bytes : bytes.substr(bytes.rfind('\n', copy) + 1);
      }
    }
    if (std::ranges::any_of(tails,
                            [](const auto& file) { return file.second.find("Watchdog") != std::string::npos; })) {
      EXPECT_TRUE(names_no_innocent(analyze_files(tails), recorded)) << recorded;
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

TEST(OldDumps, ARankIsNotAbsentFromWhatItsPeersHaveFinished) {
  Simulation simulation(1, 4, 9);
  simulation.program(2).resize(4 * Simulation::round_length);
  Job job = simulation.run();
  job.ranks[1].operations.resize(2 * Simulation::round_length);
  EXPECT_EQ(ranks_in(diagnose(job).culprits), std::vector{2});
}

TEST(OldDumps, OneFromLongBeforeDoesNotHideAHang) {
  Simulation simulation(1, 4, 400);
  simulation.program(2).resize(300 * Simulation::round_length + 1);
  Job job = simulation.run();
  job.ranks[1].operations.resize(Simulation::round_length);
  job.ranks[1].operations.back().state = OperationState::scheduled;
  for (RankRecord& rank : job.ranks) {
    for (Operation& operation : rank.operations) {
      operation.timed_out = false;
    }
  }
  EXPECT_EQ(verdict_of(diagnose(job)), "hang/host_stall 2");
}

TEST(MissingDumps, AreOwnedUpToBesideACulprit) {
  Simulation simulation(1, 4, 9);
  simulation.program(2).resize(4 * Simulation::round_length + 1);
  Job job = simulation.run();
  job.ranks[1] = {};
  EXPECT_THAT(diagnose(job).notes, testing::Contains("Nothing here shows whether rank 1 joined it."));
}

TEST(OldDumps, AGlooRankMayHaveWaitedForOneWithoutADump) {
  Files files = load_case("gloo-mesh-stall-spreads");
  std::erase_if(files, [](const auto& file) { return !is_dump(file.second) || file.first.ends_with('5'); });
  EXPECT_THAT(verdict_of(analyze_files(files)), EndsWith(" nobody"));
}

TEST(NodeFailures, AreAllNamed) {
  const Diagnosis diagnosis = analyze_log(banners(0, 1, 6, "n1") + banners(2, 3, 6, "n2") + banners(4, 5, 6, "n3") +
                                          "srun: error: Node failure on n2\nsrun: error: Node failure on n3\n");
  EXPECT_EQ(verdict_of(diagnosis), "rank_crash/killed 2-5");
  EXPECT_THAT(diagnosis.summary, HasSubstr("n2 and n3"));
}

}  // namespace
}  // namespace culprit::test

// For each rule, a case where it fires and a near miss that it must spare.
#include <gmock/gmock.h>

#include <algorithm>

#include "diagnosis/diagnose.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "support/simulation.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

/// "absent-rank: watchdog_timeout/host_stall 5".
std::string decided(const Diagnosis& diagnosis) {
  return diagnosis.rule.value_or("none") + ": " + verdict_of(diagnosis);
}
std::string decided(const std::string& log) { return decided(analyze_log(log)); }
std::string decided(const Files& files) { return decided(analyze_files(files)); }
std::string decided(const Simulation& simulation) { return decided(diagnose(simulation.run())); }

Files without(Files files, const std::string& part) {
  std::erase_if(files, [&](const auto& file) { return contains(file.first, part); });
  return files;
}

constexpr std::size_t fifth_step = 4 * Simulation::round_length;

TEST(OwnFailure, FiresOnAnException) {
  EXPECT_EQ(decided(traceback(2, "KeyError: 'x'") + torchrun_ending({-15, -15, 1, -15})),
            "own-failure: rank_crash/exception 2");
}

TEST(OwnFailure, FiresOnAnotherNodeWhateverTheClocksSay) {
  EXPECT_EQ(decided(load_case("nccl-2.10-clocks-disagree")), "own-failure: rank_crash/exception 3");
}

TEST(OwnFailure, SparesRanksThatRaiseAfterTheirTimeout) {
  EXPECT_EQ(decided(timeouts({1, 2, 3}) + traceback(1, "FileNotFoundError: calibration.bin") +
                    torchrun_ending({-15, 1, -15, -15})),
            "silent-rank: watchdog_timeout/host_stall 0");
}

TEST(SharedFailure, FiresWhenEveryRankRaisesAlike) {
  EXPECT_EQ(decided(traceback(0, "KeyError: 'x'") + traceback(1, "KeyError: 'x'") + torchrun_ending({1, 1})),
            "shared-failure: rank_crash/exception nobody");
}

TEST(SharedFailure, FiresOnAnAbortThatNoLogExplains) {
  const Diagnosis diagnosis = analyze_log(torchrun_ending({-15, -6, -15, -15}));
  EXPECT_EQ(decided(diagnosis), "shared-failure: unknown/unknown nobody");
  EXPECT_EQ(ranks_in(diagnosis.suspects), std::vector{1});
}

TEST(SharedFailure, SparesTwoRanksOfEight) {
  EXPECT_EQ(decided(traceback(1, "KeyError: 'x'") + traceback(6, "KeyError: 'x'") +
                    torchrun_ending({-15, 1, -15, -15, -15, -15, 1, -15})),
            "own-failure: rank_crash/exception 1,6");
}

TEST(CollectiveMismatch, FiresByMajorityOnLogsAlone) {
  EXPECT_EQ(decided(timeouts({0}, {.elements = 5}) + timeouts({1, 2, 3})),
            "collective-mismatch: watchdog_timeout/collective_mismatch 0");
}

TEST(CollectiveMismatch, FiresByHistoryInAGroupOfTwo) {
  Simulation job(2, 2, 9);
  job.program(0)[fifth_step].elements = 7;
  EXPECT_EQ(decided(job), "collective-mismatch: watchdog_timeout/collective_mismatch 0");
}

TEST(CollectiveMismatch, SparesBothOfATie) {
  EXPECT_EQ(decided(timeouts({0, 1}, {.elements = 5}) + timeouts({2, 3})),
            "collective-mismatch: watchdog_timeout/collective_mismatch nobody");
}

TEST(CollectiveMismatch, SparesAMajorityAtItsFirstCheckpoint) {
  Simulation job(2, 2, 9);
  for (const Rank rank : {0, 1, 2}) {
    job.program(rank)[fifth_step + 2] = {0, "barrier", 1};
  }
  EXPECT_EQ(decided(job), "collective-mismatch: watchdog_timeout/collective_mismatch nobody");
}

TEST(CollectiveMismatch, SparesUnevenAllToAll) {
  EXPECT_EQ(decided(timeouts({0}, {.operation = "ALLTOALL_BASE", .elements = 5}) +
                    timeouts({1, 2, 3}, {.operation = "ALLTOALL_BASE"})),
            "all-joined: watchdog_timeout/unknown nobody");
}

TEST(ReportedMismatch, FiresOnFingerprints) {
  EXPECT_EQ(decided(load_case("gloo-dtype-mismatch-detail")), "reported-mismatch: comm_error/collective_mismatch 1");
}

TEST(ReportedMismatch, FiresOnTheReceiverWhenTheRestAgree) {
  EXPECT_EQ(decided(load_case("gloo-size-mismatch")), "reported-mismatch: comm_error/collective_mismatch 3");
}

TEST(ReportedMismatch, SparesTheReceiverWithoutDumps) {
  EXPECT_EQ(decided(without(load_case("gloo-size-mismatch"), "traces/")),
            "reported-mismatch: comm_error/collective_mismatch nobody");
}

TEST(WaitCycle, FiresOnTheRankThatBrokeItsOrder) {
  EXPECT_EQ(decided(load_case("nccl-2.10-deadlock-send-send")), "wait-cycle: watchdog_timeout/deadlock 1");
}

TEST(WaitCycle, FiresOnTheMinorityInTheFirstStep) {
  Simulation job(2, 3, 3);
  std::swap(job.program(3)[1], job.program(3)[2]);
  EXPECT_EQ(decided(job), "wait-cycle: watchdog_timeout/deadlock 3");
}

TEST(WaitCycle, SparesEveryoneWithNoHistoryAndNoMajority) {
  Simulation job(2, 1, 3);
  std::swap(job.program(1)[0], job.program(1)[2]);
  job.program(0).erase(job.program(0).begin() + 1);
  job.program(1).erase(job.program(1).begin() + 1);
  EXPECT_EQ(decided(job), "wait-cycle: watchdog_timeout/deadlock nobody");
}

TEST(LoneCollective, FiresOnTheOnlyReporter) {
  EXPECT_EQ(decided(timeouts({0}) + dump_signal(1, 9, 9) + dump_signal(2, 9, 9)),
            "lone-collective: watchdog_timeout/collective_mismatch 0");
}

TEST(LoneCollective, SparesAReporterWithOnePeer) {
  EXPECT_EQ(decided(timeouts({0}) + dump_signal(1, 9, 9)), "absent-rank: watchdog_timeout/host_stall 1");
}

TEST(AbsentRank, FiresAtTheEndOfAChainAcrossGroups) {
  Simulation job(2, 4, 9);
  job.program(5).resize(fifth_step);
  EXPECT_EQ(decided(job), "absent-rank: watchdog_timeout/host_stall 5");
}

TEST(AbsentRank, FiresOnHalfOfTheJob) {
  EXPECT_EQ(decided(timeouts({0, 1}) + dump_signal(2, 9, 9) + dump_signal(3, 9, 9)),
            "absent-rank: watchdog_timeout/host_stall 2-3");
}

TEST(AbsentRank, SparesEqualCountersOfARankThatWaitsElsewhere) {
  EXPECT_EQ(
      decided(banners(0, 5, 6) + timeouts({0, 1}) + dump_signal(2, 9, 9) + timeouts({2, 3, 4, 5}, {.group = "7(tp)"})),
      "all-joined: watchdog_timeout/unknown nobody");
}

TEST(LateRank, FiresOnATimeoutThatBeganAfterTheOthersEnded) {
  EXPECT_EQ(decided(timeouts({0, 1, 3}) + timeouts({2}, {.second = 1230, .seq = 11})),
            "late-rank: watchdog_timeout/straggler 2");
}

TEST(LateRank, FiresOnAPauseInTheDump) {
  EXPECT_EQ(decided(load_case("gloo-straggler")), "late-rank: watchdog_timeout/straggler 1");
}

TEST(LateRank, SparesARankThatMerelyReportsLast) {
  EXPECT_EQ(decided(timeouts({0, 1, 3}) + timeouts({2}, {.second = 640})),
            "all-joined: watchdog_timeout/unknown nobody");
}

TEST(EarlyExit, FiresOnTheWorkerThatTorchrunNeverMentions) {
  EXPECT_EQ(decided(timeouts({0, 2, 3}) + torchrun_ending({-6, 0, -15, -15})),
            "early-exit: watchdog_timeout/early_exit 1");
}

TEST(EarlyExit, SparesThoseWhoLeftOneRankBehind) {
  EXPECT_EQ(decided(load_case("nccl-2.10-extra-last")), "silent-rank: watchdog_timeout/unknown nobody");
}

TEST(GpuNeverStarted, FiresWithTiming) {
  EXPECT_EQ(decided(load_case("nccl-2.5-gpu-stall-tp-dp")), "gpu-never-started: watchdog_timeout/gpu_stall 3");
}

TEST(GpuNeverStarted, SparesEveryoneWithoutTiming) {
  Simulation job(2, 2, 9);
  job.stall_gpu(3, fifth_step);
  const Diagnosis diagnosis = diagnose(job.run());
  EXPECT_EQ(decided(diagnosis), "all-joined: watchdog_timeout/unknown nobody");
  EXPECT_EQ(ranks_in(diagnosis.suspects), (std::vector{2, 3}));
}

TEST(LeftBehind, FiresOnOneLaggardOnOneHost) {
  EXPECT_EQ(decided(load_case("nccl-2.10-gpu-dies-in-collective")), "left-behind: watchdog_timeout/gpu_stall 2");
}

TEST(LeftBehind, FiresOnLaggardsThatPeersAreFarAheadOf) {
  EXPECT_EQ(decided(timeouts({0, 2}) + timeouts({1, 3}, {.seq = 12})), "left-behind: watchdog_timeout/gpu_stall 0,2");
}

TEST(LeftBehind, SparesOneLaggardAcrossHosts) {
  EXPECT_EQ(decided(banners(0, 1, 4) + banners(2, 3, 4, "node2") + timeouts({2}) + timeouts({0, 1, 3}, {.seq = 11})),
            "left-behind: watchdog_timeout/unknown nobody");
}

TEST(LeftBehind, SparesTheLastReceiverOfABroadcast) {
  EXPECT_EQ(decided(banners(0, 3, 4) + timeouts({3}, {.operation = "BROADCAST"}) + timeouts({0, 1, 2}, {.seq = 11})),
            "left-behind: watchdog_timeout/unknown nobody");
}

TEST(StuckWatchdog, FiresOnTheOneThatCameFirst) {
  EXPECT_EQ(decided(watchdog_stuck(2, 500) + timeouts({0, 1, 3})), "stuck-watchdog: heartbeat_stall/process_stall 2");
}

TEST(StuckWatchdog, SparesOneThatFollowsATimeout) {
  EXPECT_EQ(decided(timeouts({1, 2, 3}) + watchdog_stuck(2, 1100) + torchrun_ending({-15, -15, -6, -15}, 1600)),
            "silent-rank: watchdog_timeout/host_stall 0");
}

TEST(StuckWatchdog, SparesOneRanksPastedLine) {
  EXPECT_EQ(decided(watchdog_stuck(2, 500)), "stuck-watchdog: heartbeat_stall/unknown nobody");
}

TEST(LostNode, FiresOnALogThatJustStops) {
  EXPECT_EQ(decided(load_case("nccl-2.10-lost-node")), "lost-node: watchdog_timeout/killed 4-7");
}

TEST(LostNode, SparesANodeThatWasNotCollected) {
  const Diagnosis diagnosis = analyze_files(without(load_case("nccl-2.10-lost-node"), "gpu-node-02"));
  EXPECT_EQ(decided(diagnosis), "silent-rank: watchdog_timeout/unknown nobody");
  EXPECT_EQ(ranks_in(diagnosis.suspects), (std::vector{4, 5, 6, 7}));
}

TEST(NodeFailure, FiresOnSlurmsWord) {
  EXPECT_EQ(decided(banners(0, 1, 4) + banners(2, 3, 4, "node2") + "srun: error: Node failure on node2\n"),
            "node-failure: rank_crash/killed 2-3");
}

TEST(NodeFailure, FiresAlsoOnANodeWhoseRanksNeverSpoke) {
  EXPECT_THAT(analyze_log(banners(0, 0, 4) + "srun: error: Node failure on node1\nsrun: error: Node failure on node7\n")
                  .culprits,
              testing::ElementsAre(Party{0, "node1"}, Party{.host = "node7"}));
}

TEST(NodeFailure, SparesANodeThatWentDownAfterItHadWaited) {
  EXPECT_EQ(decided(banners(0, 1, 4) + banners(2, 3, 4, "node2") + timeouts({1, 2, 3}) +
                    "srun: error: Node failure on node2\n"),
            "silent-rank: watchdog_timeout/host_stall 0");
}

TEST(NamedByPeer, FiresOnAMonitoredBarrier) {
  EXPECT_EQ(decided(load_case("gloo-monitored-barrier")), "named-by-peer: watchdog_timeout/host_stall 3");
}
TEST(NamedByPeer, FiresOnTheAwaitedKey) {
  EXPECT_EQ(decided(load_case("gloo-init-timeout")), "named-by-peer: init_timeout/host_stall 3");
}

TEST(NamedByPeer, SparesTheGlobalRankOfASubgroupsNumber) {
  EXPECT_EQ(decided(error_line(0, 60, "[Rank 0]: Ranks 1 failed to pass monitoredBarrier in 6000 ms") +
                    error_line(8, 60, "Rank 2 successfully reached monitoredBarrier, but received errors")),
            "silent-rank: watchdog_timeout/unknown nobody");
}

TEST(OddStack, FiresOnPySpy) { EXPECT_EQ(decided(load_case("gloo-live-hang-py-spy")), "odd-stack: hang/host_stall 1"); }

TEST(OddStack, SparesRanksThatMovedOrThatAreMostOfTheJob) {
  const auto stack = [](int rank, const std::string& frames) {
    return fmt::format("Process {0}: python train.py\nThread {0} (idle): \"MainThread\"\n{1}", 100 + rank, frames);
  };
  const std::string waits = "    all_reduce (torch/distributed/distributed_c10d.py:9)\n    step (train.py:5)\n";
  const std::string three = banners(0, 3, 4) + stack(0, waits) + stack(1, waits) + stack(2, "    load (data.py:7)\n");
  EXPECT_EQ(decided(three + stack(3, waits)), "odd-stack: hang/host_stall 2");
  EXPECT_EQ(decided(three + stack(2, "    decode (data.py:30)\n")), "none: none/none nobody");
  EXPECT_EQ(decided(banners(0, 3, 4) + stack(0, waits) + stack(1, "    load (data.py:7)\n") +
                    stack(2, "    save (io.py:3)\n")),
            "odd-stack: hang/unknown nobody");
}

TEST(OddStack, TellsContainersWithOnePidFromMomentsOfOneProcess) {
  const auto py_spy = [](int pid, const std::string& frame) {
    return fmt::format(
        "Process {0}: python train.py\nThread {0} (idle): \"MainThread\"\n    {1}\n    <module> (train.py:90)\n", pid,
        frame);
  };
  const std::string waits = "all_reduce (torch/distributed/distributed_c10d.py:2806)";
  const std::string loads = "load (data.py:7)";
  const std::string log = step_line(0, 1);
  EXPECT_EQ(
      decided(Files{
          {"job.log", log}, {"a.txt", py_spy(77, waits)}, {"b.txt", py_spy(77, loads)}, {"c.txt", py_spy(77, waits)}}),
      "odd-stack: hang/unknown nobody");
  const std::string second = py_spy(78, waits);
  EXPECT_EQ(decided(Files{{"job.log", "[rank3]: " + log},
                          {"a.txt", py_spy(77, waits) + second},
                          {"b.txt", py_spy(77, loads) + second}}),
            "odd-stack: hang/unknown nobody");
  const std::string others = py_spy(78, waits) + py_spy(79, waits);
  EXPECT_EQ(
      decided(Files{{"job.log", log}, {"a.txt", py_spy(77, waits) + others}, {"b.txt", py_spy(77, loads) + others}}),
      "none: none/none nobody");
}

TEST(StuckWatchdog, SparesARankWhosePeersLogsAreMissing) {
  const Diagnosis diagnosis = analyze_log(banners(1, 1, 4) + watchdog_stuck(1, 480));
  EXPECT_EQ(decided(diagnosis), "stuck-watchdog: heartbeat_stall/unknown nobody");
  EXPECT_EQ(ranks_in(diagnosis.suspects), std::vector{1});
}

TEST(LostNode, SparesNodesThatAreMostOfTheJob) {
  Files files = {
      {"node0.out", banners(0, 1, 6, "node0") + timeouts({0, 1}) + torchrun_ending({-6, -15}, 660, 0, "node0")},
      {"node1.out", banners(2, 3, 6, "node1")},
      {"node2.out", banners(4, 5, 6, "node2")}};
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_THAT(diagnosis.culprits, testing::IsEmpty());
  EXPECT_EQ(ranks_in(diagnosis.suspects), (std::vector{2, 3, 4, 5}));
  files["node1.out"] += timeouts({2, 3}) + torchrun_ending({-6, -15}, 660, 2, "node1");
  EXPECT_EQ(decided(files), "lost-node: watchdog_timeout/killed 4-5");
}

TEST(TransportError, SparesTheNetworkWhereNothingPointsToIt) {
  const Diagnosis diagnosis =
      analyze_log(traceback(1, "DistBackendError: NCCL error in: NCCLUtils.hpp:275, internal error"));
  EXPECT_EQ(decided(diagnosis), "transport-error: comm_error/unknown nobody");
  EXPECT_EQ(ranks_in(diagnosis.suspects), std::vector{1});
}

TEST(CollectiveMismatch, FiresOnAnOddRankInEachOfTwoGroups) {
  Simulation job(4, 2, 6);
  job.program(1)[fifth_step].elements = 7;
  job.program(6)[fifth_step].elements = 9;
  EXPECT_EQ(decided(job), "collective-mismatch: watchdog_timeout/collective_mismatch 1,6");
}

TEST(WaitCycle, FiresOnEachOfTwoCycles) {
  Simulation job(3, 3, 6);
  for (const Rank rank : {0, 4}) {
    std::swap(job.program(rank)[fifth_step], job.program(rank)[fifth_step + 1]);
  }
  EXPECT_EQ(decided(job), "wait-cycle: watchdog_timeout/deadlock 0,4");
}

TEST(OddStack, SparesAJobThatWasStoppedWhileBusy) {
  Files files = load_case("gloo-live-hang-py-spy");
  files["train.log"] += step_line(0, 11) + step_line(1, 12) +
                        "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-01-05T10:00:02 DUE TO TIME LIMIT ***\n";
  EXPECT_EQ(decided(files), "none: cancelled/unknown nobody");
}

const std::string ras_mismatch =
    "#0-0 (27a079b828ff1a75) MISMATCH\n  3 ranks have launched up to operation 6650\n  Rank 2 has launched up to "
    "operation 6649 -- GPU 2 managed by process 102 on node 10.0.0.1\n";

TEST(RasReport, FiresInAJobThatTimedOut) {
  EXPECT_EQ(decided(Files{{"job.log", banners(0, 3, 4) + timeouts({0})}, {"ras.txt", ras_mismatch}}),
            "ras-report: watchdog_timeout/host_stall 2");
}

TEST(RasReport, SparesALagInARunningJob) {
  EXPECT_EQ(decided(Files{{"job.log", banners(0, 3, 4) + step_line(0, 1)}, {"ras.txt", ras_mismatch}}),
            "none: none/none nobody");
}

TEST(OddWait, FiresWhenOneRankWaitsInAnotherCall) {
  EXPECT_EQ(decided(load_case("framework-accelerate-gather-on-main")),
            "odd-wait: watchdog_timeout/collective_mismatch 0");
}

TEST(OddWait, SparesAJobOnSeveralHosts) {
  Files files = load_case("framework-lightning-should-stop-on-one-rank");
  files["hosts.log"] = banners(0, 1, 3, "node1") + banners(2, 2, 3, "node2");
  EXPECT_THAT(decided(files), testing::EndsWith("nobody"));
}

const std::string connection_closed =
    "RuntimeError: [gloo/transport/tcp/pair.cc:553] Connection closed by peer [127.0.0.1]:605";

TEST(VanishedRank, FiresWhenAllTheOthersSawAConnectionClose) {
  EXPECT_EQ(decided(banners(0, 2, 3) + traceback(0, connection_closed) + traceback(2, connection_closed)),
            "vanished-rank: comm_error/killed 1");
}

TEST(VanishedRank, SparesARankThatTheLauncherFoundAlive) {
  EXPECT_EQ(decided(banners(0, 2, 3) + traceback(0, connection_closed) + traceback(2, connection_closed) +
                    torchrun_ending({1, -15, 1})),
            "transport-error: comm_error/unknown nobody");
}

TEST(StuckInKernel, FiresAndNotAtTheNeighboursThatWereThenStopped) {
  const std::string stuck =
      "[default] Worker pid=102 stuck in uninterruptible sleep (D-state) for 121.0s (>= 120.0s); marking worker group "
      "UNHEALTHY\n";
  EXPECT_EQ(decided(banners(0, 3, 4) + stuck +
                    "Sending process 100 closing signal SIGTERM\nSending process 101 closing signal SIGTERM\n"),
            "stuck-in-kernel: hang/process_stall 2");
}

TEST(StuckInKernel, SparesAWaiterThatCannotBeKilled) {
  EXPECT_EQ(decided(banners(0, 3, 4) + timeouts({0, 1, 3}) +
                    "Process 101 did not exit after SIGKILL within 30s; abandoning\n"),
            "silent-rank: watchdog_timeout/host_stall 2");
}

TEST(CannotConnect, FiresWhenAPeersAddressCannotBeReached) {
  EXPECT_EQ(decided(load_case("report-gloo-full-mesh-dials-loopback")), "cannot-connect: init_timeout/fabric nobody");
}

TEST(CannotConnect, SparesTheNetworkWhenAPeerClosedItsConnection) {
  EXPECT_THAT(
      decided(traceback(
          0, "RuntimeError: Gloo connectFullMesh failed with [pair.cc:561] Connection closed by peer [10.0.0.1]:17")),
      testing::EndsWith("init_timeout/unknown nobody"));
}

const std::string launcher_file = "/venv/torch/distributed/launcher/api.py";

TEST(LauncherError, FiresOnTorchrunsOwnError) {
  EXPECT_EQ(
      decided(raised(
          "", "torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address",
          launcher_file)),
      "launcher-error: rank_crash/exception nobody");
}

TEST(LauncherError, FiresWhenARankKeepsMissingTheStore) {
  std::string log = banners(0, 3, 4) + steps(1, 3, 0);
  for (int second = 10; second < 15; ++second) {
    log += error_line(
        2, second,
        "Failed to check the \"should dump\" flag on TCPStore, (maybe TCPStore server has shut down too early)");
  }
  EXPECT_EQ(decided(log), "launcher-error: unknown/unknown nobody");
}

TEST(LauncherError, SparesAJobThatHadFinished) {
  EXPECT_EQ(decided(steps(1, 3, 0) + "training finished\n" +
                    raised("",
                           "torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: The connection to the "
                           "C10d store has failed.",
                           launcher_file)),
            "none: none/none nobody");
}

TEST(DesyncReport, FiresInTheDefaultGroup) {
  EXPECT_EQ(decided(load_case("nccl-2.1-host-stall-desync-debug")), "desync-report: watchdog_timeout/host_stall 0");
}

TEST(DesyncReport, SparesTheGlobalRankOfASubgroupsNumber) {
  EXPECT_EQ(decided(banners(0, 3, 4) + timeouts({0}, {.group = "3(dp)"}) +
                    "\t     [1] finished collective #9, but didn't join collective #10 (count from 1)\n\t     [0] "
                    "started ALLREDUCE\n"),
            "silent-rank: watchdog_timeout/unknown nobody");
}

TEST(TransportError, FiresOnAPortThatWentDown) {
  EXPECT_EQ(decided(load_case("report-kubernetes-infiniband-port-down-on-one-pod")),
            "transport-error: comm_error/fabric 2");
}

TEST(TransportError, SparesTheRankThatSawTheError) {
  EXPECT_EQ(decided(load_case("nccl-2.5-ib-error")), "transport-error: comm_error/fabric nobody");
}

TEST(SilentRank, FiresOnLogsAlone) {
  EXPECT_EQ(decided(load_case("nccl-2.5-host-stall-logs-only")), "silent-rank: watchdog_timeout/host_stall 1");
}

TEST(SilentRank, FiresOnSeveralThatHadTimeToReport) {
  EXPECT_EQ(decided(banners(0, 4, 5) + timeouts({0, 2, 4}) + torchrun_ending({-6, -15, -6, -15, -6})),
            "silent-rank: watchdog_timeout/host_stall 1,3");
}

TEST(SilentRank, SparesSeveralInAJobThatWasKilledAtOnce) {
  EXPECT_EQ(decided(banners(0, 4, 5) + timeouts({0, 2, 4}) + torchrun_ending({-6, -15, -6, -15, -6}, 601)),
            "silent-rank: watchdog_timeout/unknown nobody");
}

TEST(SilentRank, SparesOneWhoseLinesMayHaveBeenFolded) {
  EXPECT_EQ(decided(banners(0, 3, 4) + "loading [repeated 3x across cluster]\n" + timeouts({0, 1, 3})),
            "silent-rank: watchdog_timeout/unknown nobody");
}

TEST(SilentRank, SparesAGapInAShortPaste) {
  EXPECT_EQ(decided(timeouts({0, 1, 3})), "silent-rank: watchdog_timeout/unknown nobody");
}

TEST(AllJoined, FiresOnTheFabricWhenEveryMemberStarted) {
  Simulation simulation(2, 2, 9);
  simulation.enable_timing();
  simulation.stall_gpu(3, fifth_step + 2);
  Job job = simulation.run();
  job.ranks[3].operations[fifth_step + 2].state = OperationState::started;
  EXPECT_EQ(decided(diagnose(job)), "all-joined: watchdog_timeout/fabric nobody");
}

TEST(AllJoined, SparesTheFabricWithoutTiming) {
  EXPECT_EQ(decided(banners(0, 3, 4) + timeouts({0, 1, 2, 3})), "all-joined: watchdog_timeout/unknown nobody");
}

}  // namespace
}  // namespace culprit::test

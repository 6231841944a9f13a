// The forms of each back end, framework and launcher that no recorded case shows.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// The line once for each rank, with "{0}" for the rank.
std::string each(std::initializer_list<int> ranks, const std::string& line) {
  std::string text;
  for (const int rank : ranks) {
    text += fmt::format(fmt::runtime(line), rank) + "\n";
  }
  return text;
}

std::string tc_line(int rank, int second, const std::string& text) {
  return error_line(rank, second, fmt::format("[TC][rank={}][name=0] {}", rank, text));
}

const std::string four = banners(0, 3, 4);
const std::string trap = "RuntimeError: CUDA error: unspecified launch failure";

TEST(Nccl2, AFailedEventQueryIsTheRanksOwnThoughItDumpsAndAbortsAsAWaiterDoes) {
  const std::string log =
      four + tc_line(2, 5, "CUDA error during end event query: an illegal memory access was encountered") +
      error_line(2, 5, "FlightRecorderHook: dumping trace on collective failure") +
      error_line(0, 6, "FlightRecorderHook: dumping trace on dump signal from another rank") +
      tc_line(2, 6, "Aborting process on rank 2 due to error - timeout watchdog detected operation error");
  EXPECT_EQ(verdict(log + torchrun_ending({-15, -15, -6, -15}, 8)), "rank_crash/gpu_fault 2");
}

TEST(Nccl2, ARevokedCommunicatorIsNoFailureIfTrainingGoesOn) {
  const std::string revoked =
      tc_line(0, 600, "Operation timed out after 600001 ms") +
      tc_line(0, 600, "Revoking communicator on rank 0 - watchdog detected timeout (reconfigurable mode)");
  EXPECT_EQ(verdict(four + steps(1, 3, 0) + revoked + steps(4, 7, 900)), "none/none nobody");
  EXPECT_EQ(verdict(four + steps(1, 3, 0) + revoked), "watchdog_timeout/unknown nobody");
}

TEST(Nccl2, DumpsAloneShowASendThatNobodyReceived) {
  Files files = load_case("source-nccl2-batched-p2p-reads-completed-while-stuck");
  files.erase("train.log");
  EXPECT_EQ(verdict_of(analyze_files(files)), "hang/host_stall 2");
}

TEST(RetiredAtIssue, IsNoTimeoutWithoutTheLogEither) {
  for (const char* name :
       {"source-torchcomms-dumps-of-a-healthy-job", "source-hooked-backend-healthy-all-retired-none-completed"}) {
    Files files = load_case(name);
    EXPECT_THAT(analyze_files(files).skipped, testing::IsEmpty());
    std::erase_if(files, [](const auto& file) { return file.first.ends_with(".log"); });
    EXPECT_EQ(verdict_of(analyze_files(files)), "none/none nobody") << name;
  }
}

TEST(RetiredByTheWatchdog, StillCountsInTheDepth) {
  const Diagnosis diagnosis = analyze_files(load_case("source-retired-timeouts-hide-a-mismatch"));
  EXPECT_GE(diagnosis.ranks.at(0).groups.at(0).stall_depth, 1);
}

TEST(Torchcomms, ARankInASmallGroupIsNotTakenForTheGlobalOne) {
  const std::string log = each(
      {0, 1, 2},
      "E0105 10:10:00.000000 77 TorchWorkNCCL.cpp:147] [TC][rank={0}][name=tp] Operation timed out after 600001 ms");
  EXPECT_EQ(verdict(four + log + torchrun_ending({-6, -6, -6, -15})), "watchdog_timeout/host_stall 3");
  EXPECT_EQ(verdict(banners(0, 7, 8) + log + torchrun_ending({-15, -15, -15, -15, -6, -15, -15, -15})),
            "watchdog_timeout/unknown nobody");
}

TEST(DeepEp, ATrapIsAWaitEvenIfTheKernelNamesNobody) {
  const std::string printed =
      each({0, 1}, "DeepEP dispatch forwarder timeout (RDMA meta), channel: 3, RDMA: 0, nvl: {0}");
  const std::string ending = traceback(0, trap) + traceback(1, trap) + torchrun_ending({1, 1, -15, -15});
  EXPECT_EQ(verdict(four + printed + ending), "watchdog_timeout/unknown nobody");
  EXPECT_EQ(verdict(four + ending), "rank_crash/gpu_fault 0-1");
}

TEST(DeepEp, TheAwaitedRanksOwnGpuErrorStands) {
  const std::string printed =
      each({0, 1, 3}, "Warning: DeepEP timeout for combine receive, rank {0}, local_expert_idx 1, src_rank 2");
  EXPECT_THAT(verdict(four + traceback(2, trap) + printed + traceback(0, trap)), testing::EndsWith("/gpu_fault 2"));
}

TEST(DeepEp, AMaskedRankEndsNoJob) {
  const std::string printed = "Warning: DeepEP timeout for barrier, rank 0, dst_rank 2\n";
  EXPECT_EQ(verdict(four + steps(1, 3, 0) + printed + steps(4, 7, 900)), "none/none nobody");
}

TEST(Hccl, ItsCountersShowWhoNeverCameAndItsOwnSettingsAreAdvised) {
  const std::string waits = replaced(timeouts({0, 1, 3}), "WorkNCCL", "WorkHCCL");
  const Diagnosis diagnosis = analyze_log(four + waits + replaced(dump_signal(2, 9, 9), "NCCL work", "HCCL work"));
  EXPECT_EQ(outcome_of(diagnosis, "absent-rank"), "chosen");
  EXPECT_THAT(text_of(analyze_log(four + waits)),
              testing::AllOf(HasSubstr("TORCH_HCCL_TRACE_BUFFER_SIZE"), Not(HasSubstr("TORCH_NCCL"))));
}

std::string megatron_says(const std::string& text) {
  return banners(0, 3, 4) +
         "ERROR:megatron.core.rerun_state_machine:Rank 2, node node1, device 2, iteration #9: " + text + "\n";
}

TEST(Megatron, APersistentErrorSparesTheRankThatProvedIt) {
  const Diagnosis diagnosis =
      analyze_log(megatron_says("Possible persistent error!!") + torchrun_ending({17, -15, -15, -15}));
  EXPECT_EQ(verdict_of(diagnosis), "rank_crash/gpu_fault nobody");
  EXPECT_THAT(diagnosis.plan.drain, testing::IsEmpty());
}

TEST(Megatron, TheRankThatExitsFirstIsNotTheOneThatLogged) {
  EXPECT_EQ(verdict(megatron_says("Correct result (but possible Application error) (found NaN)!") +
                    torchrun_ending({17, -15, -15, -15})),
            "rank_crash/exception 2");
}

TEST(ExitCodes, OneThatSeveralRanksChoseConvictsNone) {
  EXPECT_THAT(verdict(banners(0, 7, 8) + torchrun_ending({16, 16, -15, -15, -15, -15, -15, -15})),
              testing::EndsWith(" nobody"));
}

std::string last_error(int rank, const std::string& text) {
  return traceback(rank,
                   "torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:268, unhandled system error") +
         fmt::format("[rank{0}]: ncclSystemError: System call failed.\n[rank{0}]: Last error:\n[rank{0}]: {1}\n", rank,
                     text);
}

TEST(LastError, IsTheRanksOwnOnlyIfASignatureSaysSo) {
  const std::string ending = torchrun_ending({-15, 1, -15, -15});
  EXPECT_EQ(verdict(last_error(1, "Call to ibv_reg_mr failed with error Cannot allocate memory") + ending),
            "rank_crash/exception 1");
  EXPECT_EQ(verdict(last_error(1, "socketProgress: Connection closed by remote peer node2<41>") + ending),
            "comm_error/unknown nobody");
  EXPECT_EQ(verdict(last_error(1, "Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1a000") + ending),
            "rank_crash/exception nobody");
}

TEST(LastError, FindsItsRankBehindAWatchdogsUnlabelledLines) {
  const std::string log =
      error_line(1, 5, "NCCL error: unhandled cuda error, NCCL version 2.21.5") +
      "ncclUnhandledCudaError: Call to CUDA function failed.\nLast error:\nCuda failure 2 'out of memory'\n";
  EXPECT_EQ(verdict(four + log), "rank_crash/out_of_memory 1");
}

TEST(GroupSize, AGathersOutputShowsRanksThatNoLineNames) {
  const std::string log =
      replaced(timeouts({0, 1, 2, 4, 5, 6, 7}, {.operation = "_ALLGATHER_BASE"}), "NumelOut=64", "NumelOut=1024");
  const Diagnosis diagnosis = analyze_log(log);
  EXPECT_EQ(diagnosis.world_size, 16);
  EXPECT_THAT(diagnosis.culprits, testing::IsEmpty());
}

TEST(Rich, ABoxedTracebackIsReadAsAPlainOne) {
  const std::string box =
      "[rank2]: ╭──────── Traceback (most recent call last) ────────╮\n"
      "[rank2]: │ /srv/train.py:90 in <module>                      │\n"
      "[rank2]: │ /srv/train.py:41 in train_step                    │\n"
      "[rank2]: │ ❱ 41 │   loss = model(batch['x'])                 │\n"
      "[rank2]: ╰───────────────────────────────────────────────────╯\n"
      "[rank2]: KeyError: 'x'\n";
  const Diagnosis diagnosis = analyze_log(four + box + "done\n");
  EXPECT_EQ(verdict_of(diagnosis), "rank_crash/exception 2");
  EXPECT_THAT(text_of(diagnosis), HasSubstr("train.py:41 train_step"));
}

TEST(Composer, AQuotedTracebackIsThatRanksAndALaterSigkillIsTheLaunchers) {
  const std::string log =
      "ERROR:composer.cli.launcher:Rank 1 crashed with exit code 1.\nGlobal rank 1 (PID 932) exited with code 1\n"
      "----------Begin global rank 1 STDERR----------\n" +
      raised("", "MemoryError") +
      "----------End global rank 1 STDERR----------\n"
      "Global rank 3 (PID 934) exited with code -9\n";
  EXPECT_EQ(verdict(log), "rank_crash/out_of_memory 1");
}

TEST(Pals, ASignalWithNoTracebackNamesItsRank) {
  EXPECT_EQ(verdict("n2.hsn.org: rank 5 died from signal 11 and dumped core\nn1.hsn.org: rank 0 died from signal 15\n"),
            "rank_crash/killed 5");
}

TEST(Vllm, AWorkerThatVanishesIsTheCulpritAndNotTheEngineThatSaysSo) {
  const std::string engine = "(EngineCore_DP0 pid=271) ERROR 10-14 09:47:15 [core.py:710] ";
  EXPECT_EQ(verdict(engine + "Worker proc VllmWorker-2 died unexpectedly, shutting down executor.\n" + engine +
                    "EngineCore encountered a fatal error.\n" + raised(engine, "RuntimeError: cancelled")),
            "rank_crash/killed 2");
}

TEST(Sglang, ItsWatchdogIsATimeoutThatConvictsNobody) {
  EXPECT_EQ(verdict(each({0, 1, 2, 3}, "[2026-01-05 10:00:00 TP{0}] Load weight end.") +
                    each({0, 1, 3}, "[2026-01-05 10:10:00 TP{0}] Watchdog timeout (self.watchdog_timeout=300)")),
            "watchdog_timeout/unknown nobody");
}

TEST(Ray, AnActorIsKnownByItsPidAndAddress) {
  const std::string table =
      "(TorchTrainer pid=9) - (node_id=a, ip=10.0.0.1, pid=77) world_rank=0, local_rank=0\n(TorchTrainer pid=9) - "
      "(node_id=b, ip=10.0.0.2, pid=77) world_rank=1, local_rank=0\n";
  const std::string death =
      raised("", "ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.") +
      "\tclass_name: RayTrainWorker\n\tpid: 77\n\tip: 10.0.0.2\nThe actor is dead because its worker process has "
      "died.\n";
  EXPECT_EQ(verdict(table + death), "rank_crash/killed 1");
  EXPECT_EQ(verdict(death), "rank_crash/killed nobody");
}

const std::string task_failure =
    "[2026-01-05T10:05:00.342] error: *** STEP 8.0 ON node1 CANCELLED AT 2026-01-05T10:05:00 DUE TO TASK FAILURE ***\n";

TEST(Slurm, TheFailedTaskMayBeNamedAfterTheCancellation) {
  EXPECT_EQ(verdict(four + task_failure +
                    "srun: error: node1: task 2: Segmentation fault\nsrun: error: node1: tasks 0-1,3: Killed\n"),
            "rank_crash/killed 2");
  EXPECT_EQ(verdict(four + task_failure + "srun: error: node1: tasks 0-3: Killed\n"), "rank_crash/killed nobody");
}

TEST(Torchrun, AClosedTerminalIsToldFromAScheduler) {
  EXPECT_THAT(text_of(analyze_log(step_line(0, 1) + "Received 1 death signal, shutting down workers\n")),
              HasSubstr("tmux"));
  EXPECT_THAT(text_of(analyze_log(step_line(0, 1) + "Received 15 death signal, shutting down workers\n")),
              Not(HasSubstr("tmux")));
}

const std::string ras_head =
    "Communicators... (0.002s)\n(total)   per node  per process    (total)  (total)\n      1          4            1   "
    "       4        4\n    0         1         1         4         4         4   RUNNING  INCOMPLETE\n";

TEST(Ras, MissingRanksOnOneLineNeedNoLog) {
  EXPECT_EQ(verdict(ras_head +
                    "#0-0 (5be1) INCOMPLETE\n  Missing communicator data from 2 ranks\n  The missing ranks: 1,3\n"),
            "hang/process_stall 1,3");
}

TEST(Ras, ARankThatIsAheadDoesNotLagAndARepeatShowsAHang) {
  const auto report = [](int count) {
    return ras_head + fmt::format(
                          "#0-0 (5be1) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n  3 "
                          "ranks have launched up to operation 50\n"
                          "  Rank 2 has launched up to operation {} -- GPU 2 managed by process 101 on node 10.0.0.9\n",
                          count);
  };
  EXPECT_EQ(verdict(four + report(49) + report(49)), "hang/host_stall 2");
  EXPECT_EQ(verdict(four + report(51) + report(51)), "none/none nobody");
}

std::string answer(int rank, const std::string& body) {
  return fmt::format("=== Rank {}: http://node1:4021/handler/dump_traceback? ===\n{}\n", rank, body);
}

const std::string in_barrier =
    "Thread 0x7f (most recent call first):\n  File \"/v/torch/distributed/distributed_c10d.py\", line 9 in barrier\n  "
    "File \"train.py\", line 5 in <module>\n";

TEST(DebugServer, ARankThatTwiceGivesNoAnswerIsFrozen) {
  const std::string file = answer(0, in_barrier) + answer(1, "Error: 408") + answer(2, in_barrier);
  Files files = {{"stacks_20260105_100100.txt", file}};
  EXPECT_EQ(verdict_of(analyze_files(files)), "none/none nobody");
  files["stacks_20260105_100200.txt"] = file;
  EXPECT_EQ(verdict_of(analyze_files(files)), "hang/process_stall 1");
  files["train.log"] = banners(0, 2, 3) + steps(1, 5, 300);
  EXPECT_EQ(verdict_of(analyze_files(files)), "none/none nobody");
}

TEST(DebugServer, ASavedPageIsReadAsItsText) {
  const auto section = [](int rank, const std::string& stack) {
    return fmt::format("<h2>Rank {}: http://node1:4021</h2>\n<pre>{}</pre>\n", rank,
                       replaced(replaced(replaced(stack, "\"", "&#34;"), "<", "&lt;"), ">", "&gt;"));
  };
  const std::string in_loader =
      "Thread 0x7f (most recent call first):\n  File \"data.py\", line 63 in read\n  File \"train.py\", line 4 in "
      "<module>\n";
  EXPECT_EQ(verdict_of(analyze_files(
                {{"stacks.html", section(0, in_barrier) + section(1, in_barrier) + section(2, in_loader)}})),
            "hang/host_stall 2");
}

TEST(UnknownLauncher, ItsWordOfADeathIsNoHealthUnlessTrainingWentOn) {
  const std::string word = "supervisor: process 41 exited with status 3\n";
  EXPECT_EQ(verdict(steps(1, 3, 0) + word), "unknown/unknown nobody");
  EXPECT_EQ(verdict(steps(1, 3, 0) + word + steps(4, 6, 300)), "none/none nobody");
}

}  // namespace
}  // namespace culprit::test

// The action, the fingerprint and what recurs across incidents.
#include <gmock/gmock.h>

#include <array>

#include "action/steps.hpp"
#include "action/table.hpp"
#include "history/judge.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Situation on_hosts(Cause cause, FaultSource fault_source, int bad, Confidence confidence = Confidence::high) {
  Situation situation{Failure::watchdog_timeout, cause, confidence, fault_source, {}, {}, 16};
  for (int host = 0; host < bad; ++host) {
    situation.blamed.push_back({fmt::format("n{}", host), fmt::format("n{}", host), "a reason"});
  }
  return situation;
}

TEST(Actions, FollowTheDocumentedTable) {
  constexpr std::array grounds = {"", "hardware", "code", "transient", "host"};
  std::string table;
  for (const ActionRow& row : action_table()) {
    const Plan plan = decide(on_hosts(row.cause, row.fault_source, 1));
    const std::string_view kept = plan.exclude.empty() ? "" : "exclude";
    table += fmt::format("| `{}` | {} | `{}` | {} | {} |\n", to_string(row.cause),
                         grounds.at(static_cast<std::size_t>(row.fault_source)), to_string(plan.action),
                         to_string(plan.retry), plan.drain.empty() ? kept : "drain");
  }
  EXPECT_THAT(read_text(source_path("docs/actions.md")), HasSubstr("|\n" + table + "\n"));
}

TEST(Actions, DrainNothingOnLowConfidenceOrWhereManyHostsLookBad) {
  EXPECT_EQ(plan_of(decide(on_hosts(Cause::gpu_fault, FaultSource::hardware, 2))),
            "drain_host yes, drain n0, drain n1");
  EXPECT_EQ(plan_of(decide(on_hosts(Cause::gpu_fault, FaultSource::hardware, 3))), "collect_more unknown");
  EXPECT_EQ(plan_of(decide(on_hosts(Cause::fabric, FaultSource::hardware, 3))), "check_fabric unknown");
  EXPECT_THAT(decide(on_hosts(Cause::gpu_fault, FaultSource::hardware, 1, Confidence::low)).drain, IsEmpty());
  EXPECT_EQ(plan_of(decide(on_hosts(Cause::exception, FaultSource::any, 9))), "fix_job no");
}

TEST(Actions, TellAnErrorOfTheHardwareFromOneOfTheCode) {
  const auto plan = [](const std::string& error) {
    return plan_of(analyze_log(banners(4, 7, 8, "node2") + traceback(2, "RuntimeError: " + error) +
                               torchrun_ending({-15, -15, 1, -15}))
                       .plan);
  };
  EXPECT_EQ(plan("CUDA error: uncorrectable ECC error encountered"), "drain_host yes, drain node1");
  EXPECT_EQ(plan("CUDA error: device-side assert triggered"), "fix_job no");
  EXPECT_EQ(plan("CUDA error: an illegal memory access was encountered"), "restart unknown, exclude node1");
  EXPECT_EQ(plan("shape '[2, 3]' is invalid"), "fix_job no");
  EXPECT_EQ(plan("[Errno 116] Stale file handle"), "restart unknown, exclude node1");
}

TEST(Actions, NeverExcludeTheJobsOnlyNode) {
  const std::string error = traceback(2, "RuntimeError: [Errno 116] Stale file handle");
  EXPECT_EQ(plan_of(analyze_log(error + torchrun_ending({-15, -15, 1, -15})).plan), "restart unknown");
}

TEST(Commands, KeepNamesAsText) {
  EXPECT_EQ(quote_for_shell("gpu-01.lab"), "gpu-01.lab");
  EXPECT_EQ(quote_for_shell("a'; $(reboot) `x`"), R"('a'\''; $(reboot) `x`')");
  const Plan plan{.drain = {{"n1", "n1", "lost $(id)"}}};
  EXPECT_THAT(drain_steps(plan, Scheduler::slurm, false).front().commands,
              ElementsAre("scontrol update NodeName=n1 State=DRAIN Reason='culprit: lost $(id)'"));
}

TEST(Fingerprint, IsTheSameOnAnotherRankAndHost) {
  const auto fingerprint = [](int rank, const std::string& host, const std::string& error) {
    std::vector<int> codes(4, -15);
    codes[rank] = 1;
    return analyze_log(traceback(rank, error) + torchrun_ending(codes, 100 * rank, 0, host)).fingerprint;
  };
  EXPECT_EQ(fingerprint(1, "node1", "KeyError: 17"), fingerprint(3, "node9", "KeyError: '/data/b'"));
  EXPECT_NE(fingerprint(1, "node1", "KeyError: 17"), fingerprint(1, "node1", "ValueError: 17"));
  EXPECT_EQ(analyze_files(load_case("nccl-2.10-host-stall-tp-pp-dp")).fingerprint,
            "failure=watchdog_timeout cause=host_stall operation=all_reduce site=train.py:sync_gradients");
}

TEST(LastWords, ShowBothCallsOfAMismatch) {
  const Diagnosis diagnosis = analyze_files(load_case("nccl-2.10-dtype-mismatch"));
  ASSERT_EQ(diagnosis.calls.size(), 2);
  EXPECT_EQ(diagnosis.calls[0].ranks, ranks_in(diagnosis.culprits));
  EXPECT_NE(diagnosis.calls[0].dtype, diagnosis.calls[1].dtype);
  EXPECT_THAT(diagnosis.fits, IsEmpty());
}

TEST(LastWords, SayWhatTheEvidenceFits) {
  const auto fits = [](const std::string& name) { return analyze_files(load_case(name)).fits; };
  EXPECT_THAT(fits("nccl-2.10-early-exit"), ElementsAre(Circumstance::uneven_data));
  EXPECT_THAT(fits("report-reporter-alone-issued-extra-collective"), Contains(Circumstance::branch));
  EXPECT_THAT(fits("nccl-2.10-init-timeout"), ElementsAre(Circumstance::late_start));
  EXPECT_THAT(fits("gloo-checkpoint-stall"), Contains(Circumstance::checkpoint));
  EXPECT_THAT(fits("gloo-spawn-disk-full"), Contains(Circumstance::full_disk));
  EXPECT_THAT(fits("nccl-2.10-host-stall-tp-pp-dp"), IsEmpty());
  const Diagnosis diagnosis =
      analyze_log(banners(0, 3, 4) + "[rank0]: running validation\n" + timeouts({1, 2, 3}) + dump_signal(0, 9, 9));
  EXPECT_THAT(diagnosis.fits, ElementsAre(Circumstance::rank_0_work));
  EXPECT_EQ(diagnosis.last_words.value_or(LastWords()).lines.at(0).text, "running validation");
  EXPECT_EQ(diagnosis.timeline.idle_gpu_seconds, 4 * 600);
}

TEST(Progress, OfEachRankComesFromStepsAndNcclsLines) {
  Files files = stuck_job();
  std::string& log = files["console1.log"];
  log.insert(log.find("[rank2]:"),
             "node2:103:103 [1] NCCL INFO AllReduce: opCount 1b sendbuff 0x7f\n"
             "node2:103:103 [1] NCCL INFO AllGather: opCount 1c sendbuff 0x7f\n");
  log += "2026-01-05 10:10:30,000 INFO [rank 3] step 2/40 loss 10.1\n";
  const LastProgress progress = analyze_files(files).ranks.at(3).progress;
  EXPECT_EQ(progress.step, 1);
  EXPECT_EQ(progress.collective, "AllGather, opCount 1c");
}

/// A stall of one rank, in a job on `hosts` nodes from n0 on.
Incident stall(int host, int hosts, int rank, int step) {
  const std::string name = fmt::format("n{}", host);
  Attempt attempt{.failure = Failure::watchdog_timeout,
                  .cause = Cause::host_stall,
                  .culprits = {{rank, name, name}},
                  .fingerprint = "stall",
                  .last_step = step,
                  .plan = {Action::restart}};
  for (int node = 0; node < hosts; ++node) {
    attempt.nodes.push_back(fmt::format("n{}", node));
  }
  return {"job", attempt};
}

History judge(const std::vector<Incident>& incidents) { return judge_incidents(incidents, Scheduler::slurm).history; }

TEST(History, AnOffenderIsOneThatChanceDoesNotExplain) {
  const History large = judge({stall(7, 64, 1, 10), stall(7, 64, 2, 20)});
  ASSERT_EQ(large.offenders.size(), 1);
  EXPECT_DOUBLE_EQ(large.offenders[0].chance, 1.0 / 64);
  EXPECT_EQ(plan_of(large.plan), "drain_host yes, drain n7");
  const History small = judge({stall(1, 4, 1, 10), stall(1, 4, 2, 20), stall(1, 4, 3, 30)});
  EXPECT_THAT(small.offenders, IsEmpty());
  EXPECT_THAT(small.notes, Contains(HasSubstr("6.2%")));
  EXPECT_EQ(plan_of(small.plan), "restart unknown");
}

TEST(History, TwoBlamesInManyIncidentsAreChance) {
  std::vector<Incident> incidents;
  incidents.reserve(12);
  for (int run = 0; run < 12; ++run) {
    incidents.push_back(stall(run % 11, 64, run, run));
  }
  EXPECT_THAT(judge(incidents).offenders, IsEmpty());
}

TEST(History, CountsNoPod) {
  std::vector<Incident> incidents = {stall(7, 64, 1, 10), stall(7, 64, 2, 20)};
  for (Incident& incident : incidents) {
    incident.attempt.culprits[0].node.reset();
  }
  EXPECT_THAT(judge(incidents).offenders, IsEmpty());
}

TEST(History, TheSameStepOnDifferentHostsIsTheJobsFault) {
  const History history = judge({stall(1, 8, 3, 460), stall(5, 8, 3, 460)});
  EXPECT_EQ(plan_of(history.plan), "fix_job no");
  EXPECT_THAT(history.notes, Contains(HasSubstr("rank 3 each time")));
  EXPECT_EQ(plan_of(judge({stall(1, 8, 3, 460), stall(5, 8, 3, 461)}).plan), "restart unknown");
}

TEST(History, DoesNotDrainForOneRankAtOneStep) {
  EXPECT_EQ(plan_of(judge({stall(7, 64, 3, 460), stall(7, 64, 3, 460)}).plan), "restart unknown, exclude n7");
}

TEST(History, DoesNotDrainForRankZeroOrAMistakeInTheCode) {
  EXPECT_EQ(plan_of(judge({stall(0, 64, 0, 999), stall(0, 64, 0, 1999)}).plan), "restart unknown, exclude n0");
  std::vector<Incident> incidents = {stall(7, 64, 56, 460), stall(7, 64, 59, 460)};
  incidents[0].attempt.plan = incidents[1].attempt.plan = {Action::fix_job, Retry::no};
  EXPECT_EQ(plan_of(judge(incidents).plan), "fix_job no");
}

TEST(History, CountsAJobsOwnAttempts) {
  Files files;
  for (int attempt = 0; attempt < 2; ++attempt) {
    for (int rank = 0; rank < 4; ++rank) {
      files[fmt::format("run/attempt_{}/{}/stderr.log", attempt, rank)] =
          banners(rank, rank, 4, fmt::format("node{}", attempt)) + step_line(attempt, 460) +
          (rank == 2 ? dump_signal(2, 9, 9) : timeouts({rank}, {.second = 600 + attempt}));
    }
  }
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_EQ(plan_of(diagnosis.attempts.at(1).plan), "restart unknown");
  EXPECT_EQ(plan_of(diagnosis.plan), "fix_job no");
}

}  // namespace
}  // namespace culprit::test

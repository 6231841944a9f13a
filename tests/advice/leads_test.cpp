// Leads, known errors, and the steps that follow from them.
#include <gmock/gmock.h>

#include "culprit/explain.hpp"
#include "model/vocabulary.hpp"
#include "support/files.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// "odd_line 3", for each lead.
std::vector<std::string> leads_of(const Diagnosis& diagnosis) {
  return transformed(diagnosis.leads, [](const Lead& lead) {
    return fmt::format("{}{}{}", to_string(lead.kind), lead.ranks.empty() ? "" : " ", fold_numbers(lead.ranks));
  });
}

const std::string trained = banners(0, 3, 4) + steps(1, 6, 0);

TEST(Leads, SayWhatTheMissingRankLastDid) {
  const Diagnosis diagnosis = analyze_log(trained + "[rank2]: writing the weights to /ckpt/6\n" + timeouts({0, 1, 3}));
  ASSERT_THAT(leads_of(diagnosis), ElementsAre("last_activity 2"));
  EXPECT_EQ(diagnosis.leads[0].evidence.at(0).text, "writing the weights to /ckpt/6");
  EXPECT_THAT(diagnosis.next_steps.at(0), HasSubstr("storage that rank 2 wrote to"));
}

TEST(Leads, ForgetWorkThatTheTrainingOutlived) {
  const std::string log = banners(0, 3, 4) + steps(1, 3, -300) + "[rank2]: saving a checkpoint\n" + steps(4, 8, 0);
  EXPECT_THAT(analyze_log(log + timeouts({0, 1, 3})).leads, IsEmpty());
}

TEST(Leads, GiveLinesWithoutALabelOnlyToRankZero) {
  const std::string log = trained + "running the evaluation now\n";
  EXPECT_THAT(leads_of(analyze_log(log + timeouts({1, 2, 3}))), ElementsAre("last_activity 0"));
  EXPECT_THAT(analyze_log(log + timeouts({0, 1, 3})).leads, IsEmpty());
}

TEST(Leads, SayWhereTheWorkWentOnAfterTheTimeout) {
  const Diagnosis diagnosis =
      analyze_log(trained + "[rank0]: wrote shard 1 of 9\n" + timeouts({1, 2, 3}) + "[rank0]: wrote shard 2 of 9\n");
  EXPECT_THAT(diagnosis.leads.at(0).text, HasSubstr("slow and not stuck"));
}

TEST(Leads, TakeOneElementForABarrier) {
  EXPECT_THAT(leads_of(analyze_log(trained + timeouts({1, 2, 3}, {.elements = 1}))), ElementsAre("barrier 0"));
  EXPECT_THAT(analyze_log(trained + timeouts({1, 2, 3})).leads, IsEmpty());
  EXPECT_THAT(analyze_log(trained + timeouts({0, 1, 3}, {.elements = 1})).leads, IsEmpty());
}

TEST(Leads, NameTheTimeoutOfTheJobsFramework) {
  const auto step = [](const std::string& first_lines) {
    return analyze_log(first_lines + trained + timeouts({1, 2, 3}, {.elements = 1})).next_steps.at(0);
  };
  EXPECT_THAT(step(""), HasSubstr("init_process_group(timeout="));
  EXPECT_THAT(step("[INFO] DeepSpeed info: version=0.14\n"), HasSubstr("DEEPSPEED_TIMEOUT"));
  EXPECT_THAT(step("[INFO] DeepSpeed info: version=0.14\n***** Running training *****\n"), HasSubstr("--ddp_timeout"));
  EXPECT_THAT(step("> initializing megatron ...\n"), HasSubstr("--distributed-timeout-minutes"));
}

TEST(Leads, TakeTheFirstCollectiveForSetUp) {
  const std::string all_wait = timeouts({0, 1, 2, 3}, {.seq = 1});
  const Diagnosis on_one = analyze_log(banners(0, 3, 4) + all_wait);
  EXPECT_THAT(leads_of(on_one), ElementsAre("first_collective"));
  EXPECT_THAT(on_one.next_steps.at(0), AllOf(HasSubstr("NCCL_P2P_DISABLE"), Not(HasSubstr("IFNAME"))));
  EXPECT_THAT(analyze_log(banners(0, 1, 4) + banners(2, 3, 4, "node2") + all_wait).next_steps.at(0),
              AllOf(HasSubstr("NCCL_SOCKET_IFNAME"), Not(HasSubstr("P2P"))));
  EXPECT_THAT(analyze_log(trained + all_wait).leads, IsEmpty());
}

TEST(Leads, TellTheGilFromACudaCall) {
  const std::string stuck = trained + watchdog_stuck(2, 600);
  EXPECT_THAT(analyze_log(stuck).leads.at(0).text, HasSubstr("favour CUDA"));
  const Diagnosis held = analyze_log(
      stuck +
      error_line(2, 601,
                 "[PG ID 0 PG GUID 0 Rank 2] Could not acquire GIL within 300 ms on exit, possible GIL induced hang"));
  EXPECT_THAT(held.leads.at(0).text, HasSubstr("a thread held it"));
  EXPECT_EQ(verdict_of(held), verdict(stuck));
}

const std::string everyone_waits = timeouts({0, 1, 2, 3});

std::string said_by(std::initializer_list<int> ranks, const std::string& text) {
  std::string lines;
  for (const int rank : ranks) {
    lines += fmt::format("[rank{0}]: {1} on /dev/port{0}\n", rank, text);
  }
  return lines;
}

TEST(OddLines, AreThoseOfOneRankAndConvictNobody) {
  const Diagnosis diagnosis = analyze_log(trained + said_by({0, 1, 2, 3}, "flushing the queue of samples") +
                                          said_by({3}, "link speed was renegotiated") + everyone_waits);
  EXPECT_THAT(leads_of(diagnosis), ElementsAre("odd_line 3"));
  EXPECT_EQ(verdict_of(diagnosis), verdict(trained + everyone_waits));
  EXPECT_THAT(diagnosis.culprits, IsEmpty());
}

TEST(OddLines, AreThoseOfOneHostAmongSeveral) {
  const std::string start = banners(0, 1, 4) + banners(2, 3, 4, "node2") + steps(1, 6, 0);
  const std::string line = "link speed was renegotiated";
  EXPECT_THAT(leads_of(analyze_log(start + said_by({2, 3}, line) + everyone_waits)), ElementsAre("odd_line 2-3"));
  EXPECT_THAT(analyze_log(start + said_by({1, 3}, line) + everyone_waits).leads, IsEmpty());
  EXPECT_THAT(analyze_log(trained + said_by({2, 3}, line) + everyone_waits).leads, IsEmpty());
}

TEST(OddLines, AreComparedAcrossFiles) {
  Files files;
  for (int rank = 0; rank < 4; ++rank) {
    files[fmt::format("rank_{}.log", rank)] = banners(rank, rank, 4) +
                                              fmt::format("opened the stream number {}\n", rank) +
                                              (rank == 1 ? "decoder fell back to software\n" : "") + timeouts({rank});
  }
  EXPECT_THAT(leads_of(analyze_files(files)), ElementsAre("odd_line 1"));
}

TEST(OddLines, AreNotThoseThatTheJobOutlivedNorRankZerosChatter) {
  const std::string line = said_by({3}, "link speed was renegotiated");
  EXPECT_THAT(analyze_log(banners(0, 3, 4) + line + steps(1, 6, 0) + line + everyone_waits).leads, IsEmpty());
  EXPECT_THAT(analyze_log(trained + said_by({0}, "throughput is as expected") + everyone_waits).leads, IsEmpty());
}

TEST(OddLines, AreNotThoseOfAHealthyRunWhereverTheyStandInIt) {
  const std::string log = trained + said_by({3}, "link speed was renegotiated") + everyone_waits;
  const std::string noise = chatter(std::size_t{1} << 20U);
  const ScratchFolder good(Files{{"with.log", trained + noise + said_by({1}, "link speed was renegotiated") + noise},
                                 {"without.log", trained},
                                 {"none/core", std::string(100, '\0')}});
  EXPECT_THAT(analyze_log(log, {.healthy_job = {good.path() / "with.log"}}).leads, IsEmpty());
  EXPECT_THAT(leads_of(analyze_log(log, {.healthy_job = {good.path() / "without.log"}})), ElementsAre("odd_line 3"));
  EXPECT_THAT([&] { analyze_log(log, {.healthy_job = {good.path() / "none"}}); },
              testing::ThrowsMessage<InputError>(HasSubstr("holds no log")));
}

TEST(KnownErrors, GiveTheFirstStep) {
  const Diagnosis shm = analyze_log(banners(0, 3, 4) + torchrun_ending({-15, -15, -7, -15}));
  EXPECT_EQ(shm.known_error.value_or(KnownError()).id, "sigbus");
  EXPECT_THAT(shm.next_steps.at(0), HasSubstr("--shm-size"));

  const std::string full = "torch.OutOfMemoryError: CUDA out of memory.";
  EXPECT_THAT(analyze_log(traceback(1, full)).next_steps.at(0), HasSubstr("smaller batch"));
  EXPECT_THAT(analyze_log(raised("[rank1]: ", full, "/venv/site-packages/vllm/model.py")).next_steps.at(0),
              HasSubstr("--gpu-memory-utilization"));
  EXPECT_FALSE(analyze_log(traceback(1, "KeyError: 'x'")).known_error);
}

TEST(Advice, PrintsOnlyTheCommandsOfTheJobsScheduler) {
  const std::string log = banners(0, 1, 4) + banners(2, 3, 4, "node2") + torchrun_ending({-9, -15}, 9, 2, "node2");
  const Diagnosis unknown = analyze_log(log);
  EXPECT_EQ(plan_of(unknown.plan), "restart yes, exclude node2");
  EXPECT_THAT(unknown.commands, IsEmpty());
  EXPECT_THAT(transformed(analyze_files({{"slurm-7.out", log}}).commands, &Command::text),
              ElementsAre("sbatch --exclude=node2 JOB_SCRIPT"));
}

TEST(Advice, ExcludesNeitherTheOnlyNodeNorOneWithAPlainExitCode) {
  EXPECT_EQ(plan_of(analyze_log(banners(0, 3, 4) + torchrun_ending({-15, -15, -9, -15})).plan), "restart yes");
  const Diagnosis plain =
      analyze_log(banners(0, 1, 4) + banners(2, 3, 4, "node2") + torchrun_ending({1, -15}, 9, 2, "node2"));
  EXPECT_EQ(plan_of(plain.plan), "collect_more unknown");
  EXPECT_THAT(plain.next_steps.at(0), HasSubstr("error of rank 2 is not in these files"));
}

TEST(Explain, KnowsEveryWordOfAReport) {
  std::vector<std::string_view> words = {"depth", "enqueued", "nothing outstanding", "retry", "lead"};
  append(words, words_up_to(last_failure));
  append(words, words_up_to(last_cause));
  append(words, words_up_to(last_action));
  append(words, words_up_to(Fate::stopped));
  append(words, words_up_to(Confidence::high));
  append(words, words_up_to(Circumstance::branch));
  append(words, words_up_to(Lead::Kind::call_site));
  for (const std::string_view word : words) {
    EXPECT_NO_THROW(explain_word(word)) << word;
  }
}

}  // namespace
}  // namespace culprit::test

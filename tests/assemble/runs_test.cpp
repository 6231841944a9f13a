// Which lines, files and dumps belong to this run.
#include <gmock/gmock.h>

#include <ctime>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string run(int first_step, int second, std::initializer_list<int> waiting) {
  return steps(first_step, first_step + 4, second) + timeouts(waiting, {.second = second + 600});
}

std::string ending(int second) { return torchrun_ending({-6, -15, -15, -15}, second + 660); }

std::vector<std::string> culprits_by_attempt(const std::string& log) {
  std::vector<std::string> culprits;
  for (const Attempt& attempt : analyze_log(log).attempts) {
    culprits.push_back(attempt.culprits.empty() ? "nobody"
                                                : std::to_string(attempt.culprits.front().rank.value_or(-1)));
  }
  return culprits;
}

TEST(Runs, ASecondOneFiveMinutesLaterIsSplitAtTheFirstOnesEnd) {
  const std::vector<std::string> expected = {"1", "2"};
  EXPECT_EQ(culprits_by_attempt(run(1, 0, {0, 2, 3}) + ending(0) + run(1, 1200, {0, 1, 3}) + ending(1200)), expected);
  EXPECT_EQ(culprits_by_attempt(run(1, 0, {0, 2, 3}) + ending(0) + run(6, 1200, {0, 1, 3}) + ending(1200)), expected);
  EXPECT_EQ(culprits_by_attempt(timeouts({0, 2, 3}) + ending(0) + timeouts({1, 0, 3}, {.second = 1800}) + ending(1200)),
            expected);
  EXPECT_EQ(
      culprits_by_attempt(banners(0, 3, 4) + run(1, 0, {0, 2, 3}) + banners(0, 3, 4) + run(6, 1200, {1, 0, 3})).back(),
      "2");
}

TEST(Runs, TwoHundredRequeuesADayApartAreTwoHundredAttempts) {
  std::string log;
  for (int day = 0; day < 200; ++day) {
    const std::chrono::year_month_day date(std::chrono::sys_days(std::chrono::year(2026) / 9 / 1) +
                                           std::chrono::days(day));
    const auto month = static_cast<unsigned>(date.month());
    const auto of_month = static_cast<unsigned>(date.day());
    std::string text = run(1 + (5 * day), 0, {0, day == 199 ? 1 : 2, 3}) + ending(0);
    text = replaced(text, "2026-01-05", fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()), month, of_month));
    text = replaced(text, "E105 ", fmt::format("E{}{:02} ", month, of_month));
    log += replaced(text, "W0105 ", fmt::format("W{:02}{:02} ", month, of_month));
  }
  const std::vector<std::string> culprits = culprits_by_attempt(log);
  EXPECT_EQ(std::ranges::count(culprits, "1"), 199);
  EXPECT_EQ(culprits.back(), "2");
}

TEST(Runs, APreemptionThatTheJobResumedFromIsNotItsEnd) {
  EXPECT_EQ(verdict(steps(1, 5, 0) + time_limit(10) + steps(6, 50, 7200)), "none/none nobody");
}

TEST(Runs, ACheckpointAfterACaughtErrorIsNoRestart) {
  EXPECT_EQ(verdict(steps(1, 5, 0) + raised("", "OSError: bad") + steps(6, 50, 7200)), "none/none nobody");
}

TEST(Runs, AHalfHourTimeoutDropsNoRanksFile) {
  const auto slow = [](std::initializer_list<int> ranks) {
    return replaced(timeouts(ranks, {.second = 1801}), "600001", "1800001");
  };
  const Diagnosis diagnosis =
      analyze_files({{"job-0.log", "2026-01-05 10:00:00 [rank 2] loading\n" + traceback(2, "KeyError: 1")},
                     {"job-1.log", slow({0, 1, 3}) + torchrun_ending({-6, -15, -15, -15}, 1861)}});
  EXPECT_THAT(diagnosis.skipped, testing::IsEmpty());
  EXPECT_THAT(verdict_of(diagnosis), EndsWith("/exception 2"));
}

TEST(Runs, ATrackersCopyOfAnotherRunsOutputIsSkipped) {
  const auto skipped = [](const std::string& name, const std::string& text) {
    const Diagnosis diagnosis = analyze_files({{"train.log", run(100, 0, {0, 1, 3}) + ending(0)}, {name, text}});
    EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 2") << name;
    return diagnosis.skipped.empty() ? "" : diagnosis.skipped.front().reason;
  };
  EXPECT_THAT(skipped("wandb/run-20251201_080000-a/output.log", raised("", "MemoryError")),
              HasSubstr("is dated 12-01"));
  EXPECT_THAT(skipped("wandb/old/output.log", "step 7 loss 2\n" + raised("", "MemoryError")),
              HasSubstr("ends at step 7"));
  EXPECT_THAT(skipped("wandb/old/output.log", traceback(2, "MemoryError")), HasSubstr("lacks its error of rank 2"));
}

TEST(Runs, AStandardErrorWithOnlyATracebackIsKept) {
  EXPECT_EQ(verdict_of(analyze_files(
                {{"20260101_080000/job.out", steps(1, 5, 0)}, {"20260101_080000/job.err", raised("", "MemoryError")}})),
            "rank_crash/out_of_memory nobody");
}

/// A dump in which rank 3 never issued all_reduce #10, which the others issued `offset` seconds after 10:00.
std::string dump(int rank, int offset, bool timed_out = false) {
  const std::int64_t created = (1'767'607'200LL + offset) * 1'000'000'000;
  const auto entry = [&](int seq, const char* state, bool retired) {
    return fmt::format(
        R"({{"record_id": {}, "pg_id": 0, "process_group": ["0", "default_pg"], "profiling_name": "nccl:all_reduce", "collective_seq_id": {}, "p2p_seq_id": 0, "state": "{}", "retired": {}, "time_created_ns": {}, "timeout_ms": 600000}})",
        seq - 9, seq, state, retired, created);
  };
  return fmt::format(R"({{"pg_config": {{"0": {{"ranks": "[0, 1, 2, 3]"}}}}, "entries": [{}{}]}})",
                     entry(9, "completed", true), rank == 3 ? "" : ", " + entry(10, "scheduled", timed_out));
}

Diagnosis with_dumps(const std::string& log, int offset, bool timed_out = false) {
  Files files = {{"job.log", log}};
  for (int rank = 0; rank < 4; ++rank) {
    files[fmt::format("trace_{}.json", rank)] = dump(rank, offset, timed_out);
  }
  return analyze_files(files);
}

TEST(Runs, DumpsOfAnEarlierOrALaterOneConvictNobody) {
  const std::string cancelled = banners(0, 3, 4) + steps(1, 50, 0) + time_limit(5);
  constexpr int day = 86'400;
  EXPECT_EQ(verdict_of(with_dumps(cancelled, 3 * day)), "cancelled/unknown nobody");
  EXPECT_EQ(verdict_of(with_dumps(cancelled, -3 * day)), "cancelled/unknown nobody");
  EXPECT_EQ(verdict_of(with_dumps(cancelled, -5400, true)), "cancelled/unknown nobody");
  EXPECT_EQ(verdict_of(with_dumps(banners(0, 3, 4) + steps(1, 50, 0) + time_limit(7200), 1)), "hang/host_stall 3");
}

TEST(Runs, OneDumpOfALaterOneDoesNotPushOutTheRest) {
  Files files = {{"job.log", run(1, 0, {0, 1, 2})}};
  for (int rank = 0; rank < 4; ++rank) {
    files[fmt::format("trace_{}.json", rank)] = dump(rank, rank == 0 ? 5000 : 0);
  }
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_EQ(diagnosis.coverage.dumps, 3);
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 3");
}

TEST(Runs, SomeOfAJobsGlooDumpsDoNotPassForAllOfIt) {
  for (const Case& recorded : recorded_cases()) {
    Files files = load_folder(recorded.job());
    const std::size_t half = std::ranges::count_if(files, [](const auto& file) { return is_dump(file.second); }) / 2;
    std::erase_if(files, [&](const auto& file) {
      return !is_dump(file.second) || !contains(file.second, "gloo:") ||
             parse_integer(trailing_number(file.first).value_or("")) >= half;
    });
    if (files.size() > 1) {
      const Diagnosis diagnosis = analyze_files(files);
      EXPECT_TRUE(names_no_innocent(diagnosis, recorded)) << recorded;
      EXPECT_TRUE(diagnosis.failure != Failure::none || diagnosis.confidence == Confidence::low) << recorded;
    }
  }
}

}  // namespace
}  // namespace culprit::test

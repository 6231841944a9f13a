#include "culprit/report.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "diagnosis/diagnose.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "support/simulation.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Set CULPRIT_UPDATE_GOLDEN=1 to write them anew. The answers themselves are in truth.json, which nothing rewrites.
TEST(Text, MatchesTheGoldenFiles) {
  const Files golden = load_folder(source_path("testdata/golden"));
  EXPECT_FALSE(golden.empty());
  for (const auto& [file, expected] : golden) {
    const std::string text = text_of(analyze_files(load_case(file.substr(0, file.rfind('.')))));
    if (std::getenv("CULPRIT_UPDATE_GOLDEN") != nullptr) {
      std::ofstream(source_path("testdata/golden") / file) << text;
    } else {
      EXPECT_EQ(text, expected) << file;
    }
  }
}

TEST(Text, SaysWhichOfSeveralCulpritsANoteIsAbout) {
  EXPECT_THAT(text_of(analyze_files(load_case("report-sglang-second-node-loads-weights-slowly"))),
              HasSubstr("Rank 4 was still at work after"));
}

TEST(Text, MarksACulpritThatDidWhatItsPeersDid) {
  EXPECT_THAT(text_of(analyze_files(load_case("gloo-live-hang-py-spy"))), HasSubstr("1 (culprit): reported nothing;"));
}

TEST(Text, StacksOfNoKnownRankStillShowAHangAndTheOddProcess) {
  Files files = load_case("gloo-live-hang-py-spy");
  files.erase("train.log");
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_EQ(verdict_of(diagnosis), "hang/unknown nobody");
  EXPECT_THAT(text_of(diagnosis), HasSubstr("is elsewhere, at train.py:68 save_checkpoint"));
}

TEST(Text, TheReadmeShowsARealRun) {
  EXPECT_THAT(read_text(source_path("README.md")),
              HasSubstr(text_of(analyze_files(load_case("nccl-2.10-host-stall-tp-pp-dp")))));
}

TEST(Text, FoldsALargeJobIntoOneScreenAndUnfoldsOnRequest) {
  Simulation job(8, 128, 6);
  job.program(421).resize(12);
  const Diagnosis diagnosis = diagnose(job.run());
  EXPECT_LE(std::ranges::count(text_of(diagnosis), '\n'), 40);
  std::ostringstream all;
  write_text(all, diagnosis, {.all_ranks = true});
  EXPECT_GE(std::ranges::count(all.str(), '\n'), 3 * 1024);
}

/// What any form of the report must do. A new one is held to it by its line in formats.def.
class Format : public testing::TestWithParam<ReportFormat> {
 protected:
  static std::string write(const Diagnosis& diagnosis) {
    std::ostringstream out;
    GetParam().write(out, diagnosis, {});
    return out.str();
  }
};

TEST_P(Format, IsNotTakenForALog) {
  Files files = load_case("nccl-2.10-host-stall-tp-pp-dp");
  const Diagnosis diagnosis = analyze_files(files, {.keep_context = GetParam().shows_context});
  files["saved"] = write(diagnosis);
  EXPECT_FALSE(files["saved"].empty());
  EXPECT_EQ(json_of(analyze_files(files)), json_of(diagnosis)) << "put 'written by culprit' in its first line";
}

TEST_P(Format, LetsNothingFromALogSteerTheTerminal) {
  // The last three bytes are a right-to-left override, put together here so that this file does not hold one.
  const std::string hostile = std::string("\x1b]0;title\x07\xc2\x9b\xff\xe2\x80") + '\xae';
  Diagnosis diagnosis = analyze_files({{"job" + hostile + ".log", traceback(0, "ValueError: " + hostile)}});
  diagnosis.ranks.at(0).host = hostile;
  const std::string report = write(diagnosis);
  EXPECT_THAT(report, HasSubstr("0;title")) << "it should show the summary, the evidence or the ranks' hosts";
  EXPECT_FALSE(contains_any(report, {"\x1b", "\x07", "\xc2\x9b", "\xff", "\xe2\x80", "\\u001b"}));
}

INSTANTIATE_TEST_SUITE_P(Every, Format, testing::ValuesIn(report_formats().begin(), report_formats().end()),
                         [](const auto& format) { return std::string(format.param.name); });

TEST(Json, EscapesTheTextInTheListOfRanks) {
  Diagnosis diagnosis = analyze_log(timeouts({0}));
  for (const char* text : {"a \"quoted\" name", "C:\\jobs\\", "caf\xc3\xa9", ""}) {
    diagnosis.ranks.at(0).call_site = text;
    EXPECT_EQ(nlohmann::json::parse(json_of(diagnosis)).at("ranks").at(0).at("call_site"), text);
  }
}

TEST(Reports, AreKnownByAMarkInTheirFirstLine) {
  EXPECT_THROW(analyze_log("# written by culprit\n" + timeouts({0})), InputError);
  EXPECT_NO_THROW(analyze_log(timeouts({0}) + "# written by culprit\n"));
}

TEST(Text, FoldsNumbersIntoRanges) {
  EXPECT_EQ(fold_numbers(std::vector{0, 1, 2, 3, 4, 6, 7, 9}), "0-4,6-7,9");
  EXPECT_EQ(fold_numbers(std::vector{0, 8, 16, 24}, 6), "0,8,16,...");
}

auto depth_of(const Diagnosis& diagnosis, int rank) {
  const GroupDepth& depth = diagnosis.ranks.at(rank).groups.at(0);
  return std::tuple(depth.enqueued.value_or(-9), depth.completed.value_or(-9), depth.stall_depth.value_or(-9));
}

TEST(Depth, IsEnqueuedMinusCompleted) {
  const Diagnosis diagnosis = analyze_files(load_case("nccl-2.10-host-stall-ring-wrapped"));
  EXPECT_EQ(depth_of(diagnosis, 0), std::tuple(100, 55, 45));
  EXPECT_EQ(depth_of(diagnosis, 3), std::tuple(55, 55, 0));
}

TEST(Depth, CountsEntriesWhereSendsShareTheCounters) {
  Files files = load_case("nccl-2.10-host-stall-batch-p2p");
  EXPECT_EQ(depth_of(analyze_files(files), 1), std::tuple(36, 7, 5));
  std::erase_if(files, [](const auto& file) { return is_dump(file.second); });
  EXPECT_EQ(analyze_files(files).ranks.at(1).groups.at(0).stall_depth, std::nullopt);
}

TEST(Depth, PrefersTheTimeoutsLineToTheSignals) {
  EXPECT_EQ(depth_of(analyze_log(timeouts({0}) + dump_signal(0, 30, 9)), 0), std::tuple(12, 9, 3));
}

TEST(Verdict, KeepsReportersApartFromCulpritsAndDatesTheStall) {
  const Diagnosis diagnosis = analyze_log(step_line(0, 460) + timeouts({3, 0}) + timeouts({1}, {.second = 602}) +
                                          step_line(659, 461) + torchrun_ending({-15, -6, -15, -6}));
  EXPECT_THAT(diagnosis.reporters, ElementsAre(3, 0, 1));
  EXPECT_THAT(diagnosis.launcher_blamed, ElementsAre(1));
  EXPECT_THAT(diagnosis.culprits, ElementsAre(Party{2, "node1"}));
  EXPECT_EQ(diagnosis.timeline.stuck_since, "01-05 10:00:00");
  EXPECT_EQ(diagnosis.timeline.noticed_at, "01-05 10:10:00");
  EXPECT_EQ(diagnosis.timeline.last_step, 460);
}

TEST(Advice, FitsThePyTorchVersion) {
  const std::string old = text_of(analyze_files(load_case("nccl-2.1-host-stall")));
  EXPECT_THAT(old, HasSubstr("NCCL_DESYNC_DEBUG=1"));
  EXPECT_THAT(old, Not(HasSubstr("TRACE_BUFFER_SIZE")));
  EXPECT_THAT(text_of(analyze_log(timeouts({0, 1}))), HasSubstr("TORCH_NCCL_TRACE_BUFFER_SIZE=2000"));
}

TEST(Advice, GoesByHowTheCulpritDied) {
  const auto first_step = [](const std::string& ending) {
    return analyze_log(banners(0, 3, 4) + ending).next_steps.at(0);
  };
  EXPECT_THAT(first_step("srun: error: node1: task 2: Out Of Memory\n"), HasSubstr("host memory"));
  EXPECT_THAT(first_step(traceback(2, "torch.OutOfMemoryError: CUDA out of memory")), HasSubstr("smaller batch"));
  EXPECT_THAT(first_step("srun: error: node1: task 2: Segmentation fault\n"), HasSubstr("PYTHONFAULTHANDLER=1"));
  EXPECT_THAT(first_step("srun: error: node1: task 2: Killed\n"), HasSubstr("OOM killer"));
}

TEST(Advice, BlamesTheCodeForAGpuErrorOnlyIfMostRanksHadIt) {
  const std::string error = "RuntimeError: CUDA error: unspecified launch failure";
  EXPECT_EQ(analyze_log(traceback(0, error) + traceback(1, error) + torchrun_ending({1, 1})).plan.action,
            Action::fix_job);
  EXPECT_EQ(analyze_log(banners(0, 3, 4) + "  what():  CUDA error: unspecified launch failure\n").plan.action,
            Action::restart);
}

TEST(Advice, SaysThatNcclTimeoutIsIgnored) {
  EXPECT_THAT(text_of(analyze_log("export NCCL_TIMEOUT=3600\n" + timeouts({0}))),
              HasSubstr("NCCL_TIMEOUT has no effect"));
}

}  // namespace
}  // namespace culprit::test

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "culprit/digest.hpp"
#include "input/archive.hpp"
#include "input/encoding.hpp"
#include "support/lines.hpp"
#include "support/packing.hpp"
#include "support/recorded.hpp"

namespace culprit::test {
namespace {

using namespace std::string_view_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string stall = banners(0, 3, 4) + timeouts({0, 1, 3});

auto is_skipped(const std::string& file, const std::string& reason) {
  return AllOf(Field(&Skipped::file, file), Field(&Skipped::reason, HasSubstr(reason)));
}

TEST(Input, ListsWhatItCannotReadAndAnalysesTheRest) {
  const ScratchFolder folder(
      Files{{"job.log", stall}, {"trace_0", ""}, {"model.pt", pack({{"m/data.pkl", "x"}}, Container::zip)}});
  mkfifo((folder.path() / "trace_1.pipe").c_str(), 0600);
  std::filesystem::create_symlink("gone", folder.path() / "broken.log");
  std::filesystem::create_directory_symlink(".", folder.path() / "loop");
  const Diagnosis diagnosis = analyze({folder.path()});
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 2");
  EXPECT_EQ(diagnosis.coverage.logs, 1);
  EXPECT_THAT(diagnosis.skipped,
              ElementsAre(is_skipped("broken.log", "No such file"), is_skipped("model.pt", "checkpoint"),
                          is_skipped("trace_0", "empty"), is_skipped("trace_1.pipe", "pipe")));
}

TEST(Input, SaysWhatItLookedForWhereThereIsNoJob) {
  EXPECT_THAT([] { analyze_files({{"notes.txt", "2026-01-05 10:00:00 lunch\n"}, {"train.py", timeouts({0})}}); },
              ThrowsMessage<InputError>(HasSubstr("Looked for rank logs")));
}

TEST(Input, NamesAMemberByItsArchive) {
  const std::string inner = pack({{"logs/job.log.gz", compress(stall, Compression::gzip)}}, Container::zip);
  EXPECT_EQ(analyze_files({{"a.tar", pack({{"b.zip", inner}}, Container::tar)}}).evidence.at(0).file,
            "a.tar/b.zip/logs/job.log.gz");
}

TEST(Input, CitesARotatedLogByThePieceThatHoldsTheLine) {
  const Diagnosis diagnosis =
      analyze_files({{"job.log.2", banners(0, 3, 4)}, {"job.log.1", timeouts({0, 1})}, {"job.log", timeouts({3})}});
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 2");
  EXPECT_EQ(diagnosis.evidence.at(0).file, "job.log.1");
  EXPECT_EQ(diagnosis.evidence.at(0).line, 1);
}

TEST(Input, ADamagedPieceOfARotatedLogIsNamedAndIsNoEvidenceOfSilence) {
  Files files = {{"train.log.1.gz", "\x1f\x8b\x08 cut"}, {"train.log", banners(0, 3, 4) + timeouts({0, 1, 3})}};
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/unknown nobody");
  EXPECT_EQ(diagnosis.skipped.at(0).file, "train.log.1.gz");
  files.erase("train.log.1.gz");
  EXPECT_EQ(verdict_of(analyze_files(files)), "watchdog_timeout/host_stall 2");
}

TEST(Input, BytesThatAreNoTextSurviveADigest) {
  const ScratchFolder job({{"train.log", traceback(1, "ValueError: \xff\x1b bad")}});
  const ScratchFolder out({});
  write_digest({job.path()}, out.path() / "job.digest");
  const Diagnosis diagnosis = analyze({out.path()});
  EXPECT_EQ(diagnosis.evidence.at(0).text, "ValueError: \xff\x1b bad");
  EXPECT_EQ(json_of(diagnosis), json_of(analyze({job.path()})));
}

TEST(Input, ACutLogIsNoEvidenceOfSilence) {
  std::string log = stall;
  for (int step = 0; step < 9000; ++step) {
    log += std::to_string(step * 7919) + " bytes were flushed\n";
  }
  const std::string packed = compress(log, Compression::gzip);
  const Diagnosis diagnosis = analyze_files({{"job.log.gz", packed.substr(0, packed.size() - 100)}});
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/unknown nobody");
  EXPECT_THAT(diagnosis.skipped, ElementsAre(is_skipped("job.log.gz", "cut short")));
}

TEST(Input, IncludesAndExcludesByPattern) {
  const Files files = {{"a/job.log", stall}, {"b/crash.log", traceback(1, "KeyError: 'x'")}};
  EXPECT_EQ(verdict_of(analyze_files(files, {.exclude = {"b"}})), "watchdog_timeout/host_stall 2");
  EXPECT_EQ(verdict_of(analyze_files(files, {.include = {"crash.*"}})), "rank_crash/exception 1");
}

TEST(Limits, NestingCanBeRaised) {
  const Files files = {{"job.log", stall},
                       {"deep.gz", compress(pack({{"a.log", step_line(0, 1)}}, Container::tar), Compression::gzip)}};
  EXPECT_THAT(analyze_files(files, {.limits = {.nesting = 1}}).skipped,
              ElementsAre(is_skipped("deep.gz", "--limit nesting=")));
  EXPECT_THAT(analyze_files(files, {.limits = {.nesting = 2}}).skipped, ElementsAre());
}

TEST(Limits, ARankPastTheWorldLimitSizesNothing) {
  const Diagnosis diagnosis = analyze_log(timeouts({0, 900'000}));
  EXPECT_EQ(diagnosis.ranks.size(), 1);
  EXPECT_THAT(diagnosis.skipped, ElementsAre(is_skipped("job.log", "--limit world-size=")));
}

TEST(Limits, ADumpPastItsSizeIsRefused) {
  const std::string large = R"({"pg_config": {}, "padding": ")" + std::string(2 << 20, 'x') + "\"}";
  EXPECT_THAT(analyze_files({{"job.log", stall}, {"trace_0.json", large}}, {.limits = {.dump_mib = 1}}).skipped,
              ElementsAre(is_skipped("trace_0.json", "--limit dump-mib=")));
}

TEST(Limits, ExpansionStopsABombAndNotALargeLog) {
  const auto expand = [](std::size_t ratio) {
    const std::string packed(1 << 20, 'x');
    ExpansionGuard guard(400);
    std::string buffer = packed;
    for (std::size_t output = 0; output < (std::size_t{4} << 30U); output += ratio * packed.size()) {
      Stream source = Stream::over(packed);
      guard.count_input(source).read(buffer);
      guard.count_output(ratio * packed.size());
    }
  };
  EXPECT_NO_THROW(expand(50));
  EXPECT_THAT([&] { expand(1000); }, ThrowsMessage<ReadError>(HasSubstr("--limit expansion=")));
}

TEST(Encoding, TurnsUtf16OfEitherOrderIntoUtf8) {
  for (const std::string_view wide : {"\xFF\xFE"
                                      "a\0\xE9\0\x3C\xD8\xD6\xDF"sv,
                                      "\xFE\xFF\0a\0\xE9\xD8\x3C\xDF\xD6"sv}) {
    Stream source = Stream::over(wide);
    EXPECT_EQ(transcode(source).peek(100), "a\xC3\xA9\xF0\x9F\x8F\x96");
  }
}

}  // namespace
}  // namespace culprit::test

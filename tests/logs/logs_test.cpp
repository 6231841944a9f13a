#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "digest/records.hpp"
#include "logs/group_prefix.hpp"
#include "logs/read_log.hpp"
#include "support/files.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"
#include "util/regex.hpp"

namespace culprit::test {
namespace {

using testing::HasSubstr;

const Catalog& catalog() {
  static const Catalog instance;
  return instance;
}

Log read(std::string_view text) {
  Stream stream = Stream::over(text);
  FileFacts facts;
  read_log(stream, catalog(), facts);
  return *facts.log;
}

template <typename Kind>
std::vector<Kind> events(std::string_view text) {
  std::vector<Kind> found;
  for (const Observation& observation : read(text).observations) {
    if (const auto* event = observation.event.get<Kind>()) {
      found.push_back(*event);
    }
  }
  return found;
}

TEST(Catalog, EachPatternClaimsItsSamplesAndNotItsNearMisses) {
  std::set<std::string_view> ids;
  for (const Pattern& pattern : catalog().patterns()) {
    EXPECT_TRUE(ids.insert(pattern.id).second) << pattern.id;
    EXPECT_FALSE(pattern.samples.empty()) << pattern.id;
    // A shorter literal would take the prefilter off its fast path.
    EXPECT_TRUE(pattern.frequency >= Frequency::routine || pattern.needle.size() >= NeedleSet::fast_length)
        << pattern.id;
    for (const std::string_view sample : pattern.samples) {
      const std::optional<Message> message = catalog().match(peel(sample.substr(sample.starts_with(" [") ? 1 : 0)));
      EXPECT_EQ(message ? message->pattern->id : "nothing", pattern.id) << sample;
    }
    for (const std::string_view line : pattern.near_misses) {
      const std::optional<Message> message = catalog().match(peel(line));
      EXPECT_NE(message ? message->pattern->id : "nothing", pattern.id) << line;
    }
  }
}

/// Each sample's event as a digest stores it, so that a field that is misread, or no longer read, shows.
TEST(Catalog, EachSampleYieldsTheFieldsInTheGoldenFile) {
  std::string text;
  for (const Pattern& pattern : catalog().patterns()) {
    for (const std::string_view sample : pattern.samples) {
      const Message message = catalog().match(peel(sample.substr(sample.starts_with(" [") ? 1 : 0))).value();
      const std::string records = encode_records({.name = "a", .log = Log{.observations = {{.event = message.event}}}});
      const nlohmann::json record = nlohmann::json::parse(records.substr(records.find('\n')));
      text += fmt::format("{} {}\n", pattern.id, record["observation"]["event"].dump());
    }
  }
  const std::filesystem::path golden = source_path("testdata/catalog-samples.txt");
  if (std::getenv("CULPRIT_UPDATE_GOLDEN") != nullptr) {
    std::ofstream(golden) << text;
  }
  EXPECT_EQ(text, read_text(golden));
}

TEST(Catalog, ReadsTheFieldsOfATimeout) {
  const Timeout timeout =
      events<Timeout>(timeouts({3}, {.seq = 812, .operation = "_ALLGATHER_BASE", .elements = 96})).at(0);
  EXPECT_EQ(timeout.work.name, "all_gather");
  EXPECT_EQ(timeout.work.seq, 812);
  EXPECT_EQ(timeout.work.input_elements, 96);
  EXPECT_EQ(timeout.ran_for, Duration(600'001));
}

TEST(Catalog, TakesNoNumberThatALineEndMayHaveCut) {
  EXPECT_EQ(events<Timeout>("Watchdog caught collective operation timeout: WorkNCCL(SeqNum=81\n").at(0).work.seq,
            std::nullopt);
}

TEST(Catalog, ReadsMinusOneAsNoneYetAndGarbageAsUnknown) {
  const auto counters = [](const std::string& completed) {
    return events<FailedWork>(
               "Timeout at NCCL work: 1, last enqueued NCCL work: 1, last completed NCCL work: " + completed + ".\n")
        .at(0)
        .counters;
  };
  EXPECT_EQ(counters("-1"), (Counters{1, 0}));
  EXPECT_EQ(counters("18446744073709551615"), std::nullopt);
}

TEST(Regex, RefusesToDropAGroup) {
  EXPECT_EQ(Regex("(a)(b)(c)(d)(e)(f)(g)").find("abcdefg").value().back(), "g");
  EXPECT_THROW(Regex("(a)(b)(c)(d)(e)(f)(g)(h)").find("abcdefgh"), std::logic_error);
}

TEST(Needles, AreFoundAtEveryAlignmentAndAtBothEnds) {
  const NeedleSet needles({"eleven long", "tiny"});
  for (std::size_t offset = 0; offset < 9; ++offset) {
    EXPECT_TRUE(needles.any_in(std::string(offset, '.') + "eleven long")) << offset;
    EXPECT_FALSE(needles.any_in(std::string(offset, '.') + "eleven lon")) << offset;
  }
  std::vector<std::size_t> found;
  needles.find_all("tiny and eleven long", found);
  EXPECT_EQ(found, (std::vector<std::size_t>{0, 1}));
}

TEST(Prefix, KeepsTheThreeKindsOfRankApart) {
  const Line line = peel(
      " 3: [default2]:[rank26]:[E105 10:00:07.123456789 ProcessGroupNCCL.cpp:632] [PG ID 2 PG GUID 9(tp) Rank 1] text");
  EXPECT_EQ(line.origin.task, 3);
  EXPECT_EQ(line.origin.local, LocalRank{2});
  EXPECT_EQ(line.origin.rank, 26);
  EXPECT_EQ(line.time->to_string(), "01-05 10:00:07");
  EXPECT_EQ(find_group_prefix(line.body, true), (GroupRef{2, std::string("9"), std::string("tp"), GroupRank{1}}));
}

TEST(Prefix, TakesTheOuterOfTwoRankLabelsAsLocal) {
  const Line line = peel("[rank0]:[rank8]:[E1101 10:00:07.1 a.cpp:1] text");
  EXPECT_EQ(line.origin.rank, 8);
  EXPECT_EQ(line.origin.local, LocalRank{0});
  EXPECT_EQ(line.time->to_string(), "11-01 10:00:07");
}

TEST(Prefix, TellsTheNameOf24FromTheLocalIdOf23) {
  EXPECT_EQ(find_group_prefix("[PG 5 Rank 0] x", true)->name, "5");
  EXPECT_EQ(find_group_prefix("[PG 5 Rank 0] x", false)->local_id, 5);
}

TEST(Prefix, BelievesATensorParallelLabelOnlyOnItsOwn) {
  EXPECT_EQ(peel("[2025-02-13 05:27:57 TP4] text").origin.claimed, 4);
  EXPECT_EQ(peel("[2025-02-13 05:27:57 DP1 TP4] text").origin.claimed, std::nullopt);
}

TEST(Windows, NumberLinesAcrossWhatTheySkip) {
  std::string filler;
  for (int i = 0; i < 20'000; ++i) {
    filler += "an ordinary line of a long log\n";
  }
  const Log log = read(filler + timeouts({1}) + filler);
  const auto timeout =
      std::ranges::find_if(log.observations, [](const Observation& line) { return is_any<Timeout>(line.event); });
  EXPECT_EQ(timeout->line, 20'001);
  EXPECT_EQ(log.observations.back().line, 40'002);
}

TEST(Log, KeepsOneObservationForAStretchOfSteps) {
  const std::vector<Progress> progress = events<Progress>(step_line(0, 1) + step_line(5, 2) + step_line(12, 3));
  ASSERT_EQ(progress.size(), 1);
  EXPECT_EQ(progress[0].first_step, 1);
  EXPECT_EQ(progress[0].step, 3);
  EXPECT_EQ(progress[0].interval, std::chrono::seconds(7));
}

TEST(Traceback, TellsHandledFromFatalAndOwnFromAfterEffect) {
  const std::vector<Raised> raised =
      events<Raised>("Traceback (most recent call last):\n  File \"/srv/data.py\", line 4, in load\nValueError: bad\n" +
                     traceback(1, "torch.distributed.DistBackendError: NCCL communicator was aborted on rank 1."));
  ASSERT_EQ(raised.size(), 2);
  EXPECT_FALSE(raised[0].fatal);
  EXPECT_EQ(raised[0].cause, Cause::exception);
  EXPECT_EQ(raised[0].site, "data.py:4 load");
  EXPECT_TRUE(raised[1].fatal);
  EXPECT_EQ(raised[1].cause, std::nullopt);
}

TEST(Traceback, GivesMegatronsNanToTheRankThatItNames) {
  const Diagnosis diagnosis = analyze_log(
      "world_size=8\nTraceback (most recent call last):\n  File \"pretrain.py\", line 4, in <module>\nAssertionError: "
      "Rank 5: found NaN in local forward loss calculation. Device: 5, node: gpu-17\n");
  EXPECT_EQ(verdict_of(diagnosis), "rank_crash/exception 5");
  EXPECT_EQ(diagnosis.culprits.at(0).host, "gpu-17");
}

Diagnosis with_patterns(const std::string& patterns, const std::string& log) {
  const ScratchFolder folder(Files{{"site.json", patterns}});
  return analyze_log(log, {.pattern_files = {folder.path() / "site.json"}});
}

TEST(SitePatterns, ExplainTheCulpritAndAreNamedInTheEvidence) {
  const Diagnosis diagnosis = with_patterns(
      R"re({"patterns": [{"name": "acme-ecc", "contains": "ACME-17", "regex": "worker (?P<rank>\\d+)", "cause": "gpu_fault"}]})re",
      banners(0, 3, 4) + "ACME-17 on worker 2\n" + timeouts({0, 1, 3}));
  EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/gpu_fault 2");
  EXPECT_EQ(diagnosis.evidence.back().pattern, "acme-ecc");
  EXPECT_THAT(text_of(diagnosis), HasSubstr("(pattern acme-ecc)"));
}

TEST(SitePatterns, ConvictOnlyIfFatal) {
  const std::string log = banners(0, 3, 4) + "[rank1]: ACME-17\n";
  EXPECT_EQ(verdict_of(with_patterns(
                R"({"patterns": [{"name": "a", "contains": "ACME-17", "cause": "gpu_fault", "fatal": true}]})", log)),
            "rank_crash/gpu_fault 1");
  EXPECT_EQ(
      verdict_of(with_patterns(R"({"patterns": [{"name": "a", "contains": "ACME-17", "cause": "gpu_fault"}]})", log)),
      "none/none nobody");
}

TEST(SitePatterns, SayWhatIsWrongWithTheFile) {
  EXPECT_THAT(
      [] { with_patterns(R"({"patterns": [{"name": "a", "contains": "x", "cause": "gremlins"}]})", ""); },
      testing::ThrowsMessage<InputError>(HasSubstr("site.json, line 1, pattern 1: its cause \"gremlins\" is none of")));
  for (const auto& [json, message] : std::vector<std::pair<std::string, std::string>>{
           {"{", "is not JSON"},
           {"[]", "must hold"},
           {R"({"patterns": [{"name": "a", "cause": "killed"}]})", "needs a \"contains\""},
           {R"({"patterns": [{"name": "a", "contains": "x", "cause": "none"}]})", "is none of"},
           {R"({"patterns": [{"name": "a", "contains": "x", "cause": "killed", "regex": "("}]})",
            "does not compile: missing )"},
           {R"({"patterns": [{"name": "a", "contains": "x", "cause": "killed", "fatl": true}]})", "\"fatl\" is not"}}) {
    EXPECT_THAT([&text = json] { with_patterns(text, ""); }, testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
}

TEST(SitePatterns, NeedTheirRegexToMatchAndMayHaveManyGroups) {
  const std::string patterns =
      R"re({"patterns": [{"name": "a", "contains": "ACME", "regex": "(A)(C)(M)(E)(-)(1)(7)( )(on) (?P<rank>\\d+)", "cause": "killed", "fatal": true}]})re";
  EXPECT_EQ(verdict_of(with_patterns(patterns, banners(0, 3, 4) + "ACME-17 on 2\n")), "rank_crash/killed 2");
  EXPECT_EQ(verdict_of(with_patterns(patterns, banners(0, 3, 4) + "ACME-18 on 2\n")), "none/none nobody");
}

TEST(SitePatterns, GiveAnExceptionItsCause) {
  EXPECT_EQ(verdict_of(with_patterns(R"({"patterns": [{"name": "a", "contains": "ACME-17", "cause": "gpu_fault"}]})",
                                     banners(0, 3, 4) + traceback(1, "RuntimeError: ACME-17"))),
            "rank_crash/gpu_fault 1");
}

}  // namespace
}  // namespace culprit::test

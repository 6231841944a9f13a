// The table of known errors, and the roles of those that it lacks.
#include <gmock/gmock.h>

#include <set>

#include "culprit/explain.hpp"
#include "logs/needles.hpp"
#include "signatures/signature.hpp"
#include "support/files.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::HasSubstr;

TEST(Signatures, EachClaimsItsSamplesAndNotItsNearMisses) {
  const auto claimant = [](const std::string& text) {
    const std::optional<SignatureMatch> match = find_signature(built_in_signatures(), text, true);
    return match ? match->signature->name : "nothing";
  };
  std::set<std::string> names;
  for (const Signature& row : built_in_signatures()) {
    SCOPED_TRACE(row.name);
    EXPECT_TRUE(names.insert(row.name).second);
    EXPECT_FALSE(row.samples.empty() || row.near_misses.empty() || row.meaning.empty() || row.kind.fix.empty() ||
                 row.source.empty());
    for (const std::string& sample : row.samples) {
      EXPECT_EQ(claimant(sample), row.name) << sample;
    }
    for (const std::string& text : row.near_misses) {
      EXPECT_NE(claimant(text), row.name) << text;
    }
    for (const std::string& literal : row.literals) {
      // A shorter literal would take the scan of whole logs off its fast path.
      EXPECT_TRUE(row.only_in_exception || literal.size() >= NeedleSet::fast_length) << literal;
    }
    EXPECT_THAT(explain_word(row.name), HasSubstr(row.meaning));
  }
}

TEST(Signatures, EachSampleGivesItsCauseOrSparesItsRank) {
  for (const Signature& row : built_in_signatures()) {
    const std::string& sample = row.samples.front();
    const bool has_type = row.only_in_exception && Regex(R"(^[\w.]+(?:$|: ))").find(sample);
    const Diagnosis diagnosis = analyze_log(traceback(2, has_type ? sample : "RuntimeError: " + sample));
    EXPECT_EQ(diagnosis.culprits.size(), row.cause && !row.kind.of_whole_job ? 1 : 0) << row.name;
    EXPECT_TRUE(!row.cause || diagnosis.cause == row.cause) << row.name;
    EXPECT_EQ(diagnosis.failure == Failure::none, row.kind.role == Role::harmless) << row.name;
  }
}

const std::string in_collective = "/venv/lib/python3.12/site-packages/torch/distributed/distributed_c10d.py";

std::string each_raises(std::initializer_list<int> ranks, const std::string& error,
                        const std::string& file = "train.py") {
  std::string text;
  for (const int rank : ranks) {
    text += raised(fmt::format("[rank{}]: ", rank), error, file);
  }
  return text;
}

TEST(Roles, AnUnknownErrorThatSpeaksOfATimeoutIsAWait) {
  EXPECT_EQ(verdict(each_raises({0, 1, 3}, "RuntimeError: ring exchange timed out") + torchrun_ending({1, 1, -15, 1})),
            "watchdog_timeout/host_stall 2");
}

TEST(Roles, AnUnknownErrorInsideACollectiveIsAWaitWhateverItsWords) {
  const Diagnosis diagnosis =
      analyze_log(each_raises({1}, "RuntimeError: status 77", in_collective) + torchrun_ending({-15, 1, -15, -15}));
  EXPECT_THAT(verdict_of(diagnosis), testing::MatchesRegex("comm_error/unknown nobody"));
  EXPECT_EQ(diagnosis.ranks.at(1).fate, Fate::waiting);
}

TEST(Roles, AWordInAPathOrAQuotedNameIsNotTheErrors) {
  EXPECT_EQ(verdict(each_raises({1}, "OSError: cannot read /data/timeout/peer.bin as 'abort'")),
            "rank_crash/exception 1");
  EXPECT_EQ(verdict(each_raises({1}, "TypeError: timeout must be a timedelta", in_collective)),
            "rank_crash/exception 1");
}

TEST(Roles, OneRanksWordOfATimeoutConvictsNoPeer) {
  EXPECT_EQ(verdict(each_raises({0}, "FetchError: gave up after a timeout") + torchrun_ending({1, -15})),
            "watchdog_timeout/unknown nobody");
}

TEST(Roles, ItIsTheRanksOwnIfEveryPeerThenWaitedForIt) {
  EXPECT_EQ(verdict(banners(0, 3, 4) + each_raises({2}, "FetchError: gave up after a timeout") + timeouts({0, 1, 3})),
            "rank_crash/exception 2");
}

TEST(Roles, AnErrorThatALoadersWorkerPassesOnIsJudgedByTheOneInside) {
  const auto plan = [](const std::string& inner) {
    const std::string type = inner.substr(0, inner.find(':'));
    const Diagnosis diagnosis =
        analyze_log(traceback(2, type + ": Caught " + type + " in DataLoader worker process 0.") +
                    "[rank2]: Original Traceback (most recent call last):\n[rank2]:   File \"data.py\", line 4, in "
                    "load\n[rank2]: " +
                    inner + "\n" + torchrun_ending({-15, -15, 1, -15}));
    return verdict_of(diagnosis) + ", " + plan_of(diagnosis.plan);
  };
  EXPECT_EQ(plan("OSError: [Errno 5] Input/output error"), "rank_crash/exception 2, restart unknown");
  EXPECT_EQ(plan("RuntimeError: DefaultCPUAllocator: can't allocate memory"), "rank_crash/out_of_memory 2, fix_job no");
  EXPECT_EQ(plan("RuntimeError: the decoder timed out"), "rank_crash/exception 2, fix_job no");
}

TEST(Roles, TheLengthOfAPathChangesNoAction) {
  const auto plan = [](std::size_t length) {
    return plan_of(
        analyze_log(traceback(2, "OSError: reading /" + std::string(length, 'd') + "/a.bin: Stale file handle") +
                    torchrun_ending({-15, -15, 1, -15}))
            .plan);
  };
  EXPECT_EQ(plan(5), "restart unknown");
  EXPECT_EQ(plan(400), plan(5));
}

TEST(Roles, OneBugThatSomeNodesReachFirstHasNoCulprit) {
  std::string log = banners(0, 0, 32);
  for (const int first : {4, 16, 24}) {
    log += each_raises({first, first + 1}, "KeyError: 'lr'") +
           torchrun_ending({1, 1, -15, -15}, 9, first, fmt::format("n{}", first));
  }
  EXPECT_EQ(verdict(log), "rank_crash/exception nobody");
}

TEST(Roles, TheRanksOfOneNodeThatRaiseAlikeAreNamed) {
  EXPECT_EQ(verdict(banners(0, 0, 16) + each_raises({4, 5, 6, 7}, "OSError: [Errno 28] No space left on device") +
                    torchrun_ending({1, 1, 1, 1}, 9, 4, "n4")),
            "rank_crash/exception 4-7");
}

TEST(SitePatterns, MayGiveARoleAFixAndSamples) {
  const ScratchFolder folder(
      Files{{"site.json", R"({"patterns": [
      {"name": "ring-wait", "contains": ["ACME-3", "ACME-4"], "role": "wait", "samples": ["ACME-4 no answer"]},
      {"name": "licence", "contains": "ACME-9", "cause": "exception", "fatal": true, "fix": "Renew the licence.",
       "meaning": "The licence ran out."}]})"},
            {"wrong.json", R"({"patterns": [{"name": "a", "contains": "x", "role": "wait", "samples": ["y"]}]})"}});
  const Options options{.pattern_files = {folder.path() / "site.json"}};
  EXPECT_EQ(verdict(banners(0, 3, 4) + "[rank0]: ACME-3\n[rank1]: ACME-4\n[rank3]: ACME-3\n", options),
            "watchdog_timeout/host_stall 2");
  EXPECT_EQ(analyze_log("[rank1]: ACME-9\n", options).next_steps.at(0), "Renew the licence.");
  EXPECT_THAT(text_of(analyze_log("[rank1]: ACME-9\n", options)), HasSubstr("The licence ran out."));
  EXPECT_THAT([&] { analyze_log("", {.pattern_files = {folder.path() / "wrong.json"}}); },
              testing::ThrowsMessage<InputError>(HasSubstr("pattern 1: it misses its sample \"y\"")));
}

}  // namespace
}  // namespace culprit::test

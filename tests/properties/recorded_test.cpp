// What must hold for every recorded job.
#include "support/recorded.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <random>
#include <set>
#include <sstream>

#include "assemble/assemble.hpp"
#include "diagnosis/attempts.hpp"
#include "digest/digest_file.hpp"
#include "dumps/read_dump.hpp"
#include "fuzz/targets.hpp"
#include "pipeline/read_file.hpp"
#include "support/lines.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Recorded : public testing::TestWithParam<Case> {};

std::vector<FileFacts> read_all(const Files& files) {
  static const Catalog catalog;
  std::vector<FileFacts> all;
  for (const auto& [name, bytes] : files) {
    Stream stream = Stream::over(bytes);
    std::ranges::move(read_stream(name, stream, catalog, {}), std::back_inserter(all));
  }
  return all;
}

template <typename Predicate>
void expect_no_innocent_without(const Case& recorded, std::vector<FileFacts> files, Predicate is_taken) {
  std::erase_if(files, is_taken);
  if (std::ranges::any_of(files, tells_of_a_job)) {
    EXPECT_TRUE(names_no_innocent(diagnose_attempts(assemble(std::move(files))), recorded));
  }
}

TEST_P(Recorded, GetsTheKnownAnswer) {
  const Case& recorded = GetParam();
  const Diagnosis diagnosis = analyze({recorded.job()});
  SCOPED_TRACE(text_of(diagnosis));
  EXPECT_THAT(recorded.failures, Contains(to_string(diagnosis.failure)));
  EXPECT_TRUE(names_no_innocent(diagnosis, recorded));
  if (recorded.decidable) {
    EXPECT_EQ(ranks_in(diagnosis.culprits), recorded.culprits);
  }
  if (recorded.decidable || diagnosis.cause != Cause::unknown) {
    EXPECT_THAT(recorded.causes, Contains(to_string(diagnosis.cause)));
  }
}

TEST_P(Recorded, CitesLinesThatExist) {
  const Files files = load_folder(GetParam().job());
  const Diagnosis diagnosis = analyze({GetParam().job()});
  EXPECT_TRUE(diagnosis.culprits.empty() || !diagnosis.evidence.empty());
  std::vector<Evidence> cited = diagnosis.evidence;
  append(cited, diagnosis.last_words.value_or(LastWords()).lines);
  for (const HostEvent& event : diagnosis.host_events) {
    cited.push_back(event.evidence);
  }
  for (const Evidence& evidence : cited) {
    ASSERT_TRUE(files.contains(evidence.file)) << evidence.file;
    std::istringstream lines(files.at(evidence.file));
    EXPECT_EQ(evidence.line.has_value(), !is_dump(files.at(evidence.file)));
    std::string line;
    for (std::uint64_t number = 0; number < evidence.line.value_or(0); ++number) {
      std::getline(lines, line);
    }
    EXPECT_THAT(line, HasSubstr(evidence.line ? evidence.text.substr(0, 24) : ""));
  }
}

TEST_P(Recorded, NamesNoOtherHostAndTheKnownStragglers) {
  const Diagnosis diagnosis = analyze({GetParam().job()});
  for (const Party& culprit : diagnosis.culprits) {
    if (const auto& hosts = GetParam().culprit_hosts; hosts && culprit.host) {
      EXPECT_THAT(*hosts, Contains(*culprit.host));
    }
  }
  std::map<int, std::string> stragglers;
  for (const Straggler& straggler : diagnosis.stragglers) {
    stragglers[straggler.party.rank.value_or(-1)] = to_string(straggler.kind);
  }
  if (GetParam().stragglers) {
    EXPECT_EQ(stragglers, *GetParam().stragglers);
  } else {
    EXPECT_THAT(stragglers, testing::Each(testing::Key(testing::AnyOfArray(GetParam().culprits))));
  }
}

TEST_P(Recorded, FitsOneScreenWithAtMostThreeSteps) {
  const Diagnosis diagnosis = analyze({GetParam().job()});
  EXPECT_LE(std::ranges::count(text_of(diagnosis), '\n'), 50);
  EXPECT_LE(diagnosis.next_steps.size(), 3);
}

/// docs/actions.md lists the advice. That no innocent is blamed, the reporter least of all, is held above.
TEST_P(Recorded, GivesNoForbiddenAdvice) {
  const Diagnosis diagnosis = analyze({GetParam().job()});
  const std::string text = text_of(diagnosis) + json_of(diagnosis);
  for (const char* advice : {"NCCL_TIMEOUT=", "DEBUG=DETAIL", "HEARTBEAT_TIMEOUT", "ENABLE_MONITORING", "NCCL_ALGO",
                             "NCCL_PROTO", "NCCL_BUFFSIZE", "BLOCKING_WAIT=1"}) {
    EXPECT_THAT(text, Not(HasSubstr(advice)));
  }
  for (const std::string& step : diagnosis.next_steps) {
    // A lead may point to the barrier in which the ranks waited.
    EXPECT_THAT(replaced(step, "before that barrier", ""), Not(HasSubstr("barrier")));
    EXPECT_TRUE(!contains(step, "raise the timeout") || diagnosis.cause == Cause::straggler ||
                contains(step, "only takes long"))
        << step;
  }
  const std::vector<std::string>& causes = GetParam().causes;
  const auto may_be = [&](std::string_view cause) { return std::ranges::find(causes, cause) != causes.end(); };
  EXPECT_TRUE(diagnosis.plan.action != Action::check_fabric || may_be("fabric"));
  EXPECT_EQ(contains_any(text, {"State=DRAIN", "kubectl cordon"}),
            !diagnosis.plan.drain.empty() && diagnosis.scheduler != Scheduler::unknown);
  for (const HostOrder& order : diagnosis.plan.drain) {
    EXPECT_TRUE(may_be("gpu_fault") || may_be("fabric")) << order.reason;
    EXPECT_THAT(GetParam().culprit_hosts.value_or(std::set<std::string>()), Contains(order.host));
  }
}

TEST_P(Recorded, FingerprintHoldsNoHostPathOrLine) {
  const Diagnosis diagnosis = analyze({GetParam().job()});
  EXPECT_THAT(diagnosis.fingerprint, Not(testing::ContainsRegex(R"(/|\.py:[0-9]|#|[0-9]{2}:[0-9]{2})")));
  for (const RankStatus& rank : diagnosis.ranks) {
    EXPECT_THAT(diagnosis.fingerprint, Not(HasSubstr(rank.host.value_or("\n"))));
  }
}

TEST_P(Recorded, ThreadCountChangesNothing) {
  EXPECT_EQ(json_of(analyze({GetParam().job()}, {.threads = 1})), json_of(analyze({GetParam().job()}, {.threads = 7})));
}

TEST_P(Recorded, LinesWithOtherDigitsReadEarlierChangeNothing) {
  const Files files = load_folder(GetParam().job());
  // Each thread remembers shapes of its own, and a new one knows none.
  const auto report_after = [&](const Files& earlier) {
    return std::async(std::launch::async,
                      [&] {
                        if (!earlier.empty()) {
                          analyze_files(earlier, {.threads = 1});
                        }
                        return json_of(analyze_files(files, {.threads = 1}));
                      })
        .get();
  };
  Files with_nines = files;
  for (auto& [name, bytes] : with_nines) {
    if (!is_dump(bytes)) {
      std::ranges::replace_if(bytes, is_digit, '9');
    }
  }
  with_nines["more.log"] = timeouts({0});
  EXPECT_EQ(report_after(with_nines), report_after({}));
}

/// The files are dealt out at random to some digests, and to a share that stays raw.
std::string report_through_digests(const Files& files, std::size_t digests, bool keep_some_raw) {
  std::vector<Files> shares(digests + (keep_some_raw ? 1 : 0));
  std::mt19937 random(5);
  for (const auto& file : files) {
    shares[random() % shares.size()].insert(file);
  }
  Files mixed = keep_some_raw ? shares.back() : Files();
  for (std::size_t index = 0; index < digests; ++index) {
    mixed[std::to_string(index) + ".digest"] = pack_digest(read_all(shares[index]), 1);
  }
  return json_of(analyze_files(mixed));
}

TEST_P(Recorded, DigestsGiveTheSameReportAsRawFiles) {
  const Files files = load_folder(GetParam().job());
  const std::string expected = json_of(analyze({GetParam().job()}));
  EXPECT_EQ(report_through_digests(files, 1, false), expected);
  EXPECT_EQ(report_through_digests(files, 3, false), expected);
  EXPECT_EQ(report_through_digests(files, 1, true), expected);
}

TEST_P(Recorded, AnEarlierVerdictAmongTheFilesChangesNothing) {
  Files files = load_folder(GetParam().job());
  const Diagnosis diagnosis = analyze({GetParam().job()});
  for (auto& [name, bytes] : files) {
    if (name.ends_with(".log") && bytes.ends_with('\n')) {
      bytes += "culprit-collect: the verdict begins\n" + text_of(diagnosis) + "culprit-collect: the verdict ends\n";
    }
  }
  files["report.txt"] = text_of(diagnosis);
  files["report.json"] = json_of(diagnosis);
  EXPECT_EQ(json_of(analyze_files(files)), json_of(diagnosis));
}

TEST_P(Recorded, OrderOfFilesChangesNothing) {
  std::vector<FileFacts> files = read_all(load_folder(GetParam().job()));
  const std::string expected = json_of(diagnose_attempts(assemble(files)));
  std::ranges::shuffle(files, std::mt19937(7));
  EXPECT_EQ(json_of(diagnose_attempts(assemble(files))), expected);
}

TEST_P(Recorded, NamesOfFilesChangeNoVerdict) {
  std::vector<FileFacts> files = read_all(load_folder(GetParam().job()));
  const std::string expected = verdict_of(diagnose_attempts(assemble(files)));
  std::mt19937 random(11);
  for (FileFacts& facts : files) {
    // The folders make the files sort in another order. A dump's prefix may end in a digit.
    const std::string folder = facts.name.find('/') == std::string::npos ? std::to_string(random() % 1000) + "x/" : "";
    facts.name =
        facts.dump ? "fr/run48213" + std::string(*trailing_number(facts.name)) : "saved/" + folder + facts.name;
  }
  EXPECT_EQ(verdict_of(diagnose_attempts(assemble(files))), expected);
}

TEST_P(Recorded, BothPickleDecodersAgree) {
  for (const auto& [name, bytes] : load_folder(GetParam().job())) {
    if (bytes.starts_with('\x80')) {
      FileFacts automatic;
      FileFacts python;
      read_pickle_dump(bytes, PickleDecoder::automatic, automatic);
      read_pickle_dump(bytes, PickleDecoder::python, python);
      ASSERT_TRUE(automatic.dump && python.dump) << name;
      EXPECT_EQ(spell_out(*automatic.dump), spell_out(*python.dump)) << name;
    }
  }
}

TEST_P(Recorded, LogsAloneOrDumpsAloneNameNoInnocent) {
  const std::vector<FileFacts> files = read_all(load_folder(GetParam().job()));
  expect_no_innocent_without(GetParam(), files, [](const FileFacts& facts) { return facts.dump.has_value(); });
  expect_no_innocent_without(GetParam(), files, [](const FileFacts& facts) { return facts.log.has_value(); });
}

TEST_P(Recorded, TakingOneFileAwayNamesNoInnocent) {
  const std::vector<FileFacts> files = read_all(load_folder(GetParam().job()));
  for (const FileFacts& taken : files) {
    SCOPED_TRACE("without " + taken.name);
    expect_no_innocent_without(GetParam(), files, [&](const FileFacts& facts) { return facts.name == taken.name; });
  }
}

/// Whether the file is the dump or the log of a rank on this host, or names the host in its path or its summary.
bool is_of_host(const FileFacts& facts, const std::string& host, const Diagnosis& whole) {
  const auto runs_there = [&](std::optional<std::int64_t> rank) {
    return rank && *rank < std::ssize(whole.ranks) && whole.ranks[*rank].host == host;
  };
  if (contains(facts.name, host) || ((facts.dump || facts.name.starts_with("rank_")) &&
                                     runs_there(parse_integer(trailing_number(facts.name).value_or(""))))) {
    return true;
  }
  return facts.log && std::ranges::any_of(facts.log->observations, [&](const Observation& observation) {
           const auto* exit = observation.event.get<WorkerExit>();
           return runs_there(exit != nullptr ? exit->rank : facts.log->origins[observation.origin].rank);
         });
}

TEST_P(Recorded, TakingOneNodeAwayNamesNoInnocent) {
  const std::vector<FileFacts> files = read_all(load_folder(GetParam().job()));
  const Diagnosis whole = diagnose_attempts(assemble(files));
  std::set<std::string> hosts;
  for (const RankStatus& rank : whole.ranks) {
    if (rank.host && hosts.insert(*rank.host).second) {
      SCOPED_TRACE("without " + *rank.host);
      expect_no_innocent_without(GetParam(), files,
                                 [&](const FileFacts& facts) { return is_of_host(facts, *rank.host, whole); });
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Jobs, Recorded, testing::ValuesIn(recorded_cases()), name_case);

}  // namespace
}  // namespace culprit::test

#include "rules/common/failures.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/exit_code.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// As many whole sentences as are short enough, and at least the first. The evidence has the rest.
std::string first_sentences(std::string_view text) {
  constexpr std::size_t short_enough = 110;
  constexpr std::size_t longest = 240;
  std::size_t end = text.size() <= short_enough ? text.size() : text.rfind(". ", short_enough);
  end = end == std::string_view::npos ? text.find(". ") : end;
  return clip(text.substr(0, end), longest);
}

/// Equal for failures of one sort: the exception's type, or the exit code.
std::string sort_of(const OwnFailure& failure) {
  if (failure.error == nullptr) {
    return failure.exit != nullptr ? std::to_string(failure.exit->code.value_or(0)) : "";
  }
  const std::string text(failure.error->as<Raised>().text);
  return failure.cause == Cause::exception ? text.substr(0, text.find(':')) : std::string(to_string(failure.cause));
}

/// A bare SIGABRT explains nothing: victims abort too, and the line that says why may have been cut off.
bool is_explained(const OwnFailure& failure) {
  const bool is_bare_abort =
      failure.error == nullptr && failure.exit != nullptr && signal_of(failure.exit->code) == SIGABRT;
  return failure.cause != Cause::unknown && !is_bare_abort;
}

/// An exit code above 1 with no error and no signal was chosen by the program, usually on all ranks together.
bool is_deliberate_exit(const OwnFailure& failure) {
  return failure.cause == Cause::unknown && failure.exit != nullptr && failure.exit->code > 1 &&
         !signal_of(failure.exit->code);
}

std::size_t count_unlabelled_errors(const Job& job) {
  return std::ranges::count_if(job.unattributed, [](const Report& report) {
    return is_fatal_error(report.event) && report.as<Raised>().cause && report.as<Raised>().presumed;
  });
}

/// The largest set of ranks that raised the same kind of error at the same call site.
std::vector<OwnFailure> raised_alike(const std::vector<OwnFailure>& failures) {
  std::map<std::pair<std::string, std::string_view>, std::vector<OwnFailure>> by_error;
  for (const OwnFailure& failure : failures) {
    if (failure.error != nullptr) {
      by_error[{sort_of(failure), failure.error->as<Raised>().site.view()}].push_back(failure);
    }
  }
  const auto most = std::ranges::max_element(by_error, {}, [](const auto& entry) { return entry.second.size(); });
  return most != by_error.end() ? most->second : std::vector<OwnFailure>();
}

/// Whether the ranks hit one bug that the rest would have hit too, had the launcher not stopped them first. That is not
/// so if a rank waited, since it had got past the bug; nor if the ranks are all on one of several nodes, since that
/// node may be faulty.
bool is_one_bug(const Analysis& analysis, const std::vector<OwnFailure>& failures) {
  const Job& job = analysis.job;
  const std::vector<OwnFailure> raised = raised_alike(failures);
  if (raised.size() < 2 || 2 * raised.size() <= filtered(failures, is_explained).size() ||
      analysis.alarms.timer_fired || !analysis.alarms.comm_errors.empty()) {
    return false;
  }
  std::set<std::optional<NodeId>> nodes;
  for (const OwnFailure& failure : raised) {
    nodes.insert(job.ranks[*failure.rank].node);
  }
  // Two ranks may just have hit two bad samples in the same step, unless no step had run yet.
  if (nodes.size() > 1) {
    return raised.size() > 2 || job.find<Progress>() == nullptr;
  }
  const std::optional<NodeId> node = *nodes.begin();
  const bool is_whole_job = !node || job.nodes[*node].ranks.size() == job.ranks.size();
  return raised.size() > 2 && is_whole_job && raised.front().cause != Cause::gpu_fault;
}

}  // namespace

const OwnFailure* find_failure_of_whole_job(const Analysis& analysis) {
  const auto found = std::ranges::find_if(analysis.own_failures, [](const OwnFailure& failure) {
    return failure.error != nullptr && failure.error->as<Raised>().kind.of_whole_job;
  });
  return found != analysis.own_failures.end() ? &*found : nullptr;
}

std::vector<OwnFailure> distinctive_failures(const Analysis& analysis) {
  std::vector<OwnFailure> failures =
      filtered(analysis.own_failures, [](const OwnFailure& failure) { return failure.rank && failure.certain; });
  if (find_failure_of_whole_job(analysis) != nullptr) {
    return {};
  }
  if (std::ranges::count_if(failures, is_deliberate_exit) > 1) {
    std::erase_if(failures, is_deliberate_exit);
  }
  // A rank that printed its error and was stopped before it could exit is not in the launcher's summary.
  const std::size_t failed = std::max(failures.size(), count_unlabelled_errors(analysis.job));
  if (is_one_bug(analysis, failures)) {
    failures = filtered(failures, is_explained);
  } else if (failed < 2 || 2 * failed <= analysis.job.ranks.size()) {
    // If some failure has a known cause, drop the unexplained exits, which merely followed from it.
    return std::ranges::any_of(failures, is_explained) ? filtered(failures, is_explained) : failures;
  }
  std::map<std::string, std::vector<OwnFailure>> by_sort;
  for (const OwnFailure& failure : failures) {
    by_sort[sort_of(failure)].push_back(failure);
  }
  // A single rank that failed differently, and was the first on its node to exit, caused the other failures.
  for (const auto& [sort, alike] : by_sort) {
    const Exit* exit = alike.front().exit;
    if (by_sort.size() == 2 && failures.size() > 2 && alike.size() == 1 && exit != nullptr && exit->first_on_node) {
      return alike;
    }
  }
  return {};
}

std::string describe_failure(const OwnFailure& failure) {
  if (failure.error == nullptr) {
    if (failure.cause == Cause::out_of_memory) {
      return "was killed when its host ran out of memory";
    }
    return failure.exit != nullptr && failure.exit->code ? describe_exit(*failure.exit->code) : "was killed";
  }
  const auto& raised = failure.error->as<Raised>();
  std::string_view text = raised.text;
  if (const std::size_t colon = text.find(": "); colon != std::string_view::npos) {
    text.remove_prefix(text.substr(0, colon).rfind('.') + 1);
  }
  const std::string short_text = first_sentences(text.substr(0, text.find(". GPU ")));
  const bool is_exception = contains(short_text.substr(0, short_text.find(' ')), ":") || !contains(short_text, " ");
  if (!raised.pattern.empty() && !is_exception) {
    return fmt::format("logged \"{}\"", short_text);
  }
  return is_exception ? "raised " + short_text : fmt::format("failed with \"{}\"", short_text);
}

CauseFinding from_error(const Report& error, std::string_view subject) {
  const Cause cause = error.as<Raised>().cause.value_or(Cause::exception);
  return {
      cause,
      fmt::format("Before that, {} {}, and lived on.", subject, describe_failure({.cause = cause, .error = &error})),
      error.source, &error.as<Raised>()};
}

void cite_failure(const OwnFailure& failure, Finding& finding) {
  if (failure.error != nullptr) {
    finding.evidence.push_back(failure.error->source);
    const auto& raised = failure.error->as<Raised>();
    if (finding.error == nullptr) {
      finding.error = &raised;
      if (!raised.site.empty()) {
        finding.notes.push_back(fmt::format("It was raised at {}.", name_site(raised)));
      }
      // With no exit on record, only the traceback's position suggests that the error was fatal.
      finding.indirect = raised.presumed && failure.exit == nullptr;
    }
  }
  if (failure.notice != nullptr) {
    finding.evidence.push_back(failure.notice->source);
  }
  if (failure.exit != nullptr) {
    finding.evidence.push_back(failure.exit->source);
  }
}

}  // namespace culprit

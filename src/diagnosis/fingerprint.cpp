#include "diagnosis/fingerprint.hpp"

#include <algorithm>
#include <tuple>

#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// "src/train.py:88 train_step" becomes "train.py:train_step".
std::string without_line(std::string_view site) {
  const std::size_t space = site.rfind(' ');
  const std::string_view file = base_name(site.substr(0, site.substr(0, space).rfind(':')));
  return space == std::string_view::npos ? std::string(file) : fmt::format("{}:{}", file, site.substr(space + 1));
}

/// The exception's type without its module, which changes between versions.
std::string_view type_of(std::string_view error) {
  const std::string_view name = error.substr(0, error.find(':'));
  const bool is_name = std::ranges::all_of(name, [](char c) { return is_word(c) || c == '.'; });
  return is_name ? name.substr(name.rfind('.') + 1) : "";
}

const Raised* find_error(const Analysis& analysis, const std::vector<Rank>& culprits, Cause cause) {
  for (const OwnFailure& failure : analysis.own_failures) {
    if (failure.error != nullptr && (culprits.empty() || std::ranges::binary_search(culprits, failure.rank))) {
      return &failure.error->as<Raised>();
    }
  }
  // Otherwise, an error that the culprit caught.
  const Raised* last = nullptr;
  if (!culprits.empty()) {
    for (const Report& report : analysis.job.ranks[culprits.front()].reports) {
      const auto* raised = report.event.get<Raised>();
      last = raised != nullptr && raised->cause == cause ? raised : last;
    }
  }
  return last;
}

/// If several calls qualify, takes the first by name, since which rank came first is chance.
const Call* find_call(const Analysis& analysis, const std::vector<Rank>& culprits) {
  const Stall* awaiting = stall_awaiting(analysis, culprits);
  const Call* first = nullptr;
  std::tuple<bool, bool, std::string_view, std::string> first_key;
  for (const Stall& stall : analysis.graph.stalls) {
    for (const Member& member : stall.joined) {
      if (member.operation == nullptr) {
        continue;
      }
      const Call& call = analysis.job.call_of(*member.operation);
      if (&call == first || call.name.empty()) {
        continue;
      }
      const bool is_meant =
          awaiting != nullptr && analysis.fates[culprits.front()] != Fate::waiting
              ? &stall == awaiting
              : std::ranges::binary_search(culprits, member.rank) || (culprits.empty() && stall.lacks_nobody());
      if (first != nullptr && !is_meant && !std::get<0>(first_key)) {
        continue;
      }
      std::tuple key(!is_meant, call.site.empty(), std::string_view(call.name), without_line(call.site));
      if (first == nullptr || key < first_key) {
        first = &call;
        first_key = std::move(key);
      }
    }
  }
  return first;
}

}  // namespace

std::string make_fingerprint(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis) {
  std::string text = fmt::format("failure={} cause={}", to_string(diagnosis.failure), to_string(diagnosis.cause));
  const auto add = [&](std::string_view key, std::string_view value) {
    text += value.empty() ? "" : fmt::format(" {}={}", key, value);
  };
  if (diagnosis.cause == Cause::none) {
    return text;
  }
  const std::vector<Rank> culprits = ranks_in(diagnosis.culprits);
  const Raised* error = finding.error != nullptr && finding.error->cause == diagnosis.cause
                            ? finding.error
                            : find_error(analysis, culprits, diagnosis.cause);
  // After a crash or a hardware fault, the call that the other ranks were in is a matter of chance.
  const bool is_chance = error != nullptr || diagnosis.failure == Failure::rank_crash ||
                         diagnosis.cause == Cause::gpu_fault || diagnosis.cause == Cause::fabric;
  const Call* call = is_chance ? nullptr : find_call(analysis, culprits);
  add("exception", error != nullptr ? type_of(error->text) : "");
  add("operation", call != nullptr ? std::string_view(call->name) : "");
  if (const std::optional<std::string>& test = analysis.job.test) {
    const std::size_t file_end = std::min(test->find("::"), test->find('['));
    add("test", std::string_view(*test).substr(test->substr(0, file_end).rfind('/') + 1));
  }
  if (error != nullptr || call != nullptr) {
    add("site", without_line(error != nullptr ? error->site.view() : call->site));
  }
  return text;
}

}  // namespace culprit

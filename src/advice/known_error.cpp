#include "advice/known_error.hpp"

#include <algorithm>
#include <csignal>
#include <tuple>

#include "model/exit_code.hpp"
#include "signatures/frameworks.hpp"
#include "signatures/signature.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

const Signature* unless_general(const Signature* row) { return row != nullptr && !row->is_general ? row : nullptr; }

const Signature* signature_of_death(const OwnFailure& death) {
  if (death.cause == Cause::out_of_memory) {
    return find_built_in("oom-killed");
  }
  switch (death.exit != nullptr ? signal_of(death.exit->code).value_or(0) : 0) {
    case SIGBUS:
      return find_built_in("sigbus");
    case SIGSEGV:
      return find_built_in("sigsegv");
    default:
      return nullptr;
  }
}

/// The signature that matches a timeout or a communication error, and the line that it matches.
std::pair<const Signature*, std::optional<Source>> signature_of_wait(const Analysis& analysis, const Finding& finding) {
  // Every rank prints the same few lines, so a sample is enough.
  constexpr std::size_t most_lines = 32;
  std::vector<Source> lines = finding.evidence;
  const auto add = [&](std::optional<Rank>, const Report& report) {
    if (lines.size() < most_lines && report.source.phase == Phase::incident) {
      lines.push_back(report.source);
    }
  };
  const Job& job = analysis.job;
  if (analysis.alarms.comm_error_first || !analysis.alarms.setup_timeouts.empty()) {
    job.for_each<PeerError>(add);
    job.for_each<CommError>(add);
  }
  job.for_each<SetupTimeout>(add);
  job.for_each<Timeout>([&](std::optional<Rank> rank, const Report& report) {
    if (report.as<Timeout>().unnamed) {
      add(rank, report);
    }
  });
  job.for_each<Raised>(add);
  job.for_each<LauncherError>(add);
  for (const Source& line : lines) {
    const std::optional<SignatureMatch> match = find_signature(built_in_signatures(), line.text.str(), true);
    const Signature* row = unless_general(match ? match->signature : nullptr);
    if (row != nullptr && (row->kind.role == Role::wait || row->kind.role == Role::after_effect)) {
      return {row, line};
    }
  }
  const std::vector<Alarm>& errors = analysis.alarms.fatal_errors;
  const Signature* last = errors.empty() ? nullptr : find_built_in(errors.front().report->as<Raised>().kind.signature);
  return {last != nullptr && !last->cause ? unless_general(last) : nullptr, std::nullopt};
}

}  // namespace

const OwnFailure* find_silent_death(const Analysis& analysis, const std::vector<Rank>& culprits) {
  const OwnFailure* first = nullptr;
  for (const OwnFailure& failure : analysis.own_failures) {
    if (culprits.empty() ? first == nullptr : std::ranges::binary_search(culprits, failure.rank)) {
      if (failure.error != nullptr) {
        return nullptr;
      }
      first = first != nullptr ? first : &failure;
    }
  }
  return first;
}

std::optional<FoundError> find_known_error(const Analysis& analysis, const Finding& finding, Failure failure) {
  if (failure == Failure::none || failure == Failure::cancelled) {
    return std::nullopt;
  }
  const Raised* error = finding.error;
  if (error != nullptr && !error->pattern.empty()) {
    return error->kind.fix.empty()
               ? std::nullopt
               : std::optional(FoundError{
                     {std::string(error->pattern), std::string(error->pattern_meaning), std::string(error->kind.fix)}});
  }
  const Signature* row = nullptr;
  std::optional<Source> line;
  const OwnFailure* death = find_silent_death(analysis, finding.culprits);
  if (error != nullptr) {
    // The hosts' files may have changed the cause, and then this error's signature no longer applies.
    row =
        !error->cause || error->cause == finding.cause ? unless_general(find_built_in(error->kind.signature)) : nullptr;
  } else if (death != nullptr && death->cause == finding.cause) {
    row = signature_of_death(*death);
  } else if (finding.culprits.empty() || finding.cause == Cause::collective_mismatch ||
             finding.cause == Cause::fabric) {
    std::tie(row, line) = signature_of_wait(analysis, finding);
  }
  if (row == nullptr) {
    return std::nullopt;
  }
  const std::string_view own_fix =
      row->name == "gpu-out-of-memory" ? outermost_framework(analysis.job.frameworks).gpu_memory : "";
  return FoundError{{row->name, row->meaning, std::string(own_fix.empty() ? row->kind.fix.view() : own_fix)}, line};
}

}  // namespace culprit

// A host's own files show a GPU or an NVSwitch failing as the job stopped.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "rules/failures.hpp"
#include "rules/rules.hpp"
#include "rules/wording.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;
using Signs = std::vector<const HostSign*>;

/// A GPU that dies makes its switch and its neighbours' links complain, so the kinds are tried in that order.
Signs find_faults(const Analysis& analysis) {
  for (const Kind kind : {Kind::gpu_error, Kind::switch_error, Kind::nvlink_error}) {
    Signs signs;
    for (const HostSign& sign : analysis.host_signs) {
      if (sign.kind == kind && sign.counts() && (signs.empty() || sign.when == signs.front()->when)) {
        signs.push_back(&sign);
      }
    }
    if (!signs.empty()) {
      return signs;
    }
  }
  return {};
}

/// Both ends of a link log its failure. The one whose counters grew had the errors.
Signs narrow_to_one_end(const Analysis& analysis, const Signs& signs) {
  const Signs noisy = filtered(signs, [&](const HostSign* sign) {
    return std::ranges::any_of(analysis.host_signs, [&](const HostSign& other) {
      return other.kind == Kind::nvlink_noise && other.host == sign->host && other.gpu == sign->gpu;
    });
  });
  return noisy.size() == 1 ? noisy : signs;
}

/// The ranks that the other rules would look at: those that failed, or else those at which the waits end.
std::vector<Rank> find_usual_suspects(const Analysis& analysis) {
  std::vector<Rank> ranks;
  for (const OwnFailure& failure : distinctive_failures(analysis)) {
    ranks.push_back(failure.rank.value_or(0));
  }
  if (ranks.empty() && analysis.stuck) {
    ranks = filtered(analysis.graph.ends, [&](Rank rank) { return analysis.fates[rank] != Fate::unknown; });
  }
  return ranks;
}

bool may_concern(const Job& job, const HostSign& sign, Rank rank) {
  return sign.rank ? sign.rank == rank : sign.is_of_gpu() && job.host_of(rank) == sign.host && !job.ranks[rank].gpu;
}

void blame(const Signs& signs, Finding& finding) {
  const bool is_either_end = signs.front()->kind == Kind::nvlink_error && signs.size() > 1;
  std::set<std::string> hosts;
  for (const HostSign* sign : signs) {
    if (sign->rank) {
      (is_either_end ? finding.suspects : finding.culprits).push_back(*sign->rank);
    }
    if (!sign->rank || is_either_end) {
      hosts.insert(sign->host->name);
    }
  }
  if (finding.culprits.empty() && (!is_either_end || hosts.size() == 1)) {
    finding.hosts.assign(hosts.begin(), hosts.end());
    finding.suspects.clear();
  }
  if (is_either_end) {
    finding.notes.emplace_back("Other GPUs logged the same, and either end of an NVLink may be at fault.");
  } else if (signs.front()->is_of_gpu() && !signs.front()->rank) {
    finding.notes.emplace_back("Nothing says which rank used that GPU; NCCL_DEBUG=INFO would.");
  }
}

}  // namespace

std::optional<Finding> check_gpu_error(const Analysis& analysis) {
  const Job& job = analysis.job;
  Signs signs = find_faults(analysis);
  if (signs.empty()) {
    return std::nullopt;
  }
  signs = signs.front()->kind == Kind::nvlink_error ? narrow_to_one_end(analysis, signs) : signs;
  const HostSign& first = *signs.front();
  const std::vector<Rank> suspects = find_usual_suspects(analysis);
  const bool are_all_explained = std::ranges::all_of(suspects, [&](Rank rank) {
    return std::ranges::any_of(signs, [&](const HostSign* sign) { return may_concern(job, *sign, rank); });
  });
  // Another rule then tells the story, and the sign gives it its cause. Or the job had stood long before the GPU
  // failed.
  if (!suspects.empty() && (are_all_explained || first.when != HostSign::When::onset)) {
    return std::nullopt;
  }
  // Ranks that share an NVLink with a dead GPU raise CUDA errors of their own.
  const bool explains_crashes =
      !analysis.own_failures.empty() && std::ranges::all_of(analysis.own_failures, [](const OwnFailure& failure) {
        return failure.cause == Cause::gpu_fault || failure.cause == Cause::unknown;
      });
  Finding finding{.basis = explains_crashes ? Basis::own_failure : Basis::witness,
                  .cause = first.kind == Kind::switch_error ? Cause::fabric : Cause::gpu_fault,
                  .conclusive = true,
                  .indirect = !first.is_direct() || (first.is_of_gpu() && !first.rank),
                  .summary = describe_sign(job, first),
                  .signs = signs};
  blame(signs, finding);
  if (signs.size() > 1) {
    finding.summary += fmt::format(", and {} more failed with it", signs.size() - 1);
  } else if (first.when == HostSign::When::onset) {
    finding.summary += " as the job stopped";
  }
  if (!analysis.graph.stalls.empty()) {
    add_evidence(finding.evidence, cite_operation(job, analysis.graph.stalls.front().first));
  }
  return finding;
}

}  // namespace culprit

// A host's own files show a GPU or an NVSwitch failing as the job stopped.

#include <algorithm>
#include <map>
#include <set>

#include "rules/common/citations.hpp"
#include "rules/common/failures.hpp"
#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;
using Signs = std::vector<const HostSign*>;

/// Drops the errors of GPUs that only timed out on a dead GPU of the same host. If every error is such a timeout, the
/// earliest is kept as the source.
Signs without_followers(const Signs& signs) {
  std::map<const Host*, const HostSign*> leaders;
  for (const HostSign* sign : signs) {
    const HostSign*& leader = leaders[sign->host];
    if (leader == nullptr ||
        (leader->may_follow && (!sign->may_follow || is_later(leader->source.time, sign->source.time)))) {
      leader = sign;
    }
  }
  return filtered(signs, [&](const HostSign* sign) {
    const HostSign* leader = leaders[sign->host];
    return !sign->may_follow || (leader->may_follow && !is_later(sign->source.time, leader->source.time));
  });
}

/// A dying GPU causes errors on its NVSwitch and its neighbours' NVLinks, and the driver then asks for a recovery. So a
/// GPU's own error is looked for first, and a recovery request last.
Signs find_faults(const Analysis& analysis) {
  for (const Kind kind :
       {Kind::gpu_error, Kind::switch_error, Kind::nvlink_error, Kind::gpu_recovery, Kind::host_recovery}) {
    Signs signs;
    for (const HostSign& sign : analysis.host_signs) {
      if (sign.kind == kind && sign.counts() && (signs.empty() || sign.when == signs.front()->when)) {
        signs.push_back(&sign);
      }
    }
    if (!signs.empty()) {
      return without_followers(signs);
    }
  }
  return {};
}

/// Both ends of a link log its failure. The one whose counters grew had the errors.
Signs narrow_to_one_end(const Analysis& analysis, const Signs& signs) {
  std::set<std::pair<const Host*, std::optional<BusId>>> gpus;
  for (const HostSign& sign : analysis.host_signs) {
    if (sign.kind == Kind::nvlink_noise) {
      gpus.emplace(sign.host, sign.gpu);
    }
  }
  const Signs noisy = filtered(signs, [&](const HostSign* sign) { return gpus.contains({sign->host, sign->gpu}); });
  return noisy.size() == 1 ? noisy : signs;
}

/// The ranks that the other rules would look at: those that failed, or else those at which the waits end.
std::vector<Rank> find_usual_suspects(const Analysis& analysis) {
  std::vector<Rank> ranks = ranks_in(distinctive_failures(analysis));
  if (ranks.empty() && analysis.stuck) {
    ranks = filtered(analysis.graph.ends, [&](Rank rank) { return analysis.fates[rank] != Fate::unknown; });
  }
  return ranks;
}

bool may_concern(const Job& job, const HostSign& sign, Rank rank) {
  if (sign.kind == Kind::host_recovery) {
    return job.host_of(rank) == sign.host;
  }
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

Outcome<Finding> check_gpu_error(const Analysis& analysis) {
  const Job& job = analysis.job;
  Signs signs = find_faults(analysis);
  if (signs.empty()) {
    return Declined{"no host file shows a GPU or NVSwitch failing as the job stopped"};
  }
  signs = signs.front()->kind == Kind::nvlink_error ? narrow_to_one_end(analysis, signs) : signs;
  const HostSign& first = *signs.front();
  const std::vector<Rank> suspects = find_usual_suspects(analysis);
  // The other rules name a culprit only if there is a single suspect.
  const bool are_all_explained = suspects.size() == 1 && std::ranges::any_of(signs, [&](const HostSign* sign) {
                                   return may_concern(job, *sign, suspects.front());
                                 });
  // If the faulty GPU is the suspect's, another rule names the rank and the host's files add the cause. A GPU that
  // failed long after the job had stalled is not the cause.
  if (!suspects.empty() && (are_all_explained || first.when != HostSign::When::onset)) {
    return Declined{"the job had stopped before the GPU failed, or the rank's own files show the fault"};
  }
  // Ranks that share an NVLink with a dead GPU raise CUDA errors of their own.
  const bool explains_crashes =
      !analysis.own_failures.empty() && std::ranges::all_of(analysis.own_failures, [](const OwnFailure& failure) {
        return failure.cause == Cause::gpu_fault || failure.cause == Cause::unknown;
      });
  Finding finding{.basis = explains_crashes ? Basis::own_failure : Basis::witness,
                  .cause = first.kind == Kind::switch_error ? Cause::fabric : Cause::gpu_fault,
                  .conclusive = true,
                  .indirect = !first.is_direct() || (first.kind != Kind::switch_error && !first.rank),
                  .shows_hang = first.is_direct() && !analysis.graph.stalls.empty(),
                  .summary = describe_sign(job, first),
                  .signs = signs};
  blame(signs, finding);
  if (signs.size() > 1) {
    finding.summary += fmt::format(", and {} more failed with it", signs.size() - 1);
    finding.notes.insert(finding.notes.begin(), "Also, " + describe_sign(job, *signs[1]) + ".");
  } else if (first.when == HostSign::When::onset) {
    finding.summary += " as the job stopped";
  }
  add_evidence(finding.evidence, cite_first_stall(analysis));
  return finding;
}

}  // namespace culprit

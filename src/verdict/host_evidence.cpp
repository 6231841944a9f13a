#include "verdict/host_evidence.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;
using When = HostSign::When;

bool is_of_culprit(const Job& job, const HostSign& sign, const Finding& finding) {
  if (sign.rank) {
    return std::ranges::binary_search(finding.culprits, *sign.rank);
  }
  return std::ranges::any_of(sign.host->ranks, [&](Rank rank) {
    return std::ranges::binary_search(finding.culprits, rank) && (!sign.gpu || !job.ranks[rank].gpu);
  });
}

bool explains(const HostSign& sign, Cause cause) {
  switch (sign.kind) {
    case Kind::gpu_error:
    case Kind::nvlink_error:
    case Kind::switch_error:
    case Kind::gpu_recovery:
    case Kind::host_recovery:
      // A GPU fault never explains a wrong call or running out of memory. A Python exception or a signal usually has
      // another reason too, so it needs a fault on the rank's own GPU at that very moment.
      if (cause == Cause::exception || cause == Cause::killed || cause == Cause::straggler) {
        return sign.rank && sign.is_direct();
      }
      return cause != Cause::collective_mismatch && cause != Cause::deadlock && cause != Cause::out_of_memory &&
             cause != Cause::early_exit;
    case Kind::program_error:
    case Kind::nvlink_noise:
      return cause == Cause::gpu_fault || cause == Cause::gpu_stall;
    case Kind::blocked:
      return cause == Cause::host_stall || cause == Cause::process_stall || cause == Cause::straggler;
    case Kind::reboot:
      return cause == Cause::killed || cause == Cause::unknown;
    case Kind::link_down:
    case Kind::port_noise:
      return cause == Cause::fabric;
  }
  return false;
}

void explain_by_host(const Analysis& analysis, Finding& finding) {
  const std::set<const HostSign*> told(finding.signs.begin(), finding.signs.end());
  bool has_note = false;
  for (const HostSign& sign : analysis.host_signs) {
    if (told.contains(&sign) || !sign.counts() || !is_of_culprit(analysis.job, sign, finding) ||
        !explains(sign, finding.cause.value_or(Cause::unknown))) {
      continue;
    }
    if (sign.is_grave() && finding.cause != Cause::fabric) {
      finding.indirect = finding.indirect || (finding.cause != Cause::gpu_fault && (!sign.rank || sign.zone_guessed));
      finding.cause = Cause::gpu_fault;
    }
    finding.signs.push_back(&sign);
    const bool is_recovery = sign.kind == Kind::gpu_recovery || sign.kind == Kind::host_recovery;
    if (is_recovery && finding.signs.size() > 1) {
      finding.notes.push_back("Also, " + describe_sign(analysis.job, sign) + ".");
    } else if (!std::exchange(has_note, true)) {
      finding.notes.insert(finding.notes.begin(), "Behind it: " + describe_sign(analysis.job, sign) + ".");
    }
  }
}

std::string describe_lead(const Job& job, const HostSign& sign) {
  std::string_view doubt = "which alone does not explain the failure";
  if (sign.when == When::unplaced) {
    doubt = sign.host->ranks.empty() ? "but nothing ties that file to a host of this job"
                                     : "but nothing shows that it happened as the job stopped";
  } else if (sign.when == When::nearby) {
    doubt = "though not as the job stopped";
  }
  return fmt::format("A lead: {}, {}.", describe_sign(job, sign), doubt);
}

void add_leads(const Analysis& analysis, Failure failure, Finding& finding) {
  const bool is_open =
      finding.culprits.empty() && finding.hosts.empty() && failure != Failure::none && failure != Failure::cancelled;
  const bool lacks_suspects = is_open && finding.suspects.empty();
  const std::ptrdiff_t most_shown = is_open ? 3 : 1;
  std::ptrdiff_t shown = 0;
  std::set<const Host*> told;
  for (const HostSign* sign : finding.signs) {
    told.insert(sign->host);
  }
  for (const HostSign& sign : analysis.host_signs) {
    if (told.contains(sign.host) || (!sign.is_lead() && (!is_open || sign.kind < Kind::nvlink_noise))) {
      continue;
    }
    if (lacks_suspects && sign.rank) {
      finding.suspects.push_back(*sign.rank);
    }
    if (shown < most_shown) {
      finding.notes.insert(is_open ? finding.notes.begin() + shown : finding.notes.end(),
                           failure == Failure::none ? "Still, " + describe_sign(analysis.job, sign) + "."
                                                    : describe_lead(analysis.job, sign));
      finding.evidence.push_back(sign.source);
      ++shown;
    }
  }
  sort_unique(finding.suspects);
}

}  // namespace

void add_host_evidence(const Analysis& analysis, Failure failure, Finding& finding) {
  constexpr std::size_t most_cited = 2;
  explain_by_host(analysis, finding);
  for (std::size_t index = std::min(finding.signs.size(), most_cited); index-- > 0;) {
    finding.evidence.insert(finding.evidence.begin(), finding.signs[index]->source);
  }
  if (!finding.signs.empty() && finding.signs.front()->zone_shift != Duration::zero()) {
    const HostSign& sign = *finding.signs.front();
    const double hours = std::chrono::duration<double, std::ratio<3600>>(sign.zone_shift).count();
    finding.notes.push_back(fmt::format(
        "Its kernel log {} {:g} h {} the job's logs{}.", sign.zone_guessed ? "is taken to be" : "is", std::abs(hours),
        hours > 0 ? "ahead of" : "behind", sign.zone_guessed ? ", by which the two fit to the minute" : ""));
  }
  add_leads(analysis, failure, finding);
}

}  // namespace culprit

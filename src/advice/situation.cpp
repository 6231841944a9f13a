#include "advice/situation.hpp"

#include <algorithm>
#include <set>

#include "model/damage.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;

bool is_hardware(const HostSign* sign) {
  return sign->is_grave() || (sign->kind == Kind::link_down && !sign->recovered);
}

/// What the error's signature adds to its cause.
FaultSource source_of_error(const Raised& error, bool is_of_one_rank) {
  const Outlook retry = error.kind.retry;
  if (retry == Outlook::elsewhere) {
    return error.cause == Cause::exception ? FaultSource::transient : FaultSource::hardware;
  }
  if (error.cause == Cause::gpu_fault) {
    return retry == Outlook::no ? FaultSource::code : FaultSource::any;
  }
  // An error such as a NaN may be bad luck on one rank, but not on many.
  return retry == Outlook::yes || (retry == Outlook::maybe && is_of_one_rank) ? FaultSource::transient
                                                                              : FaultSource::any;
}

FaultSource find_fault_source(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis) {
  const auto has = [&](Kind kind) {
    return std::ranges::any_of(finding.signs, [&](const HostSign* sign) { return sign->kind == kind; });
  };
  if (std::ranges::any_of(finding.signs, is_hardware)) {
    return FaultSource::hardware;
  }
  if (diagnosis.failure == Failure::cancelled) {
    bool has_reason = false;
    analysis.job.for_each<Cancelled>([&](std::optional<Rank>, const Report& report) {
      has_reason = has_reason || !report.as<Cancelled>().reason.empty();
    });
    return has_reason ? FaultSource::transient : FaultSource::any;
  }
  if (diagnosis.cause == Cause::killed && (finding.error != nullptr || diagnosis.known_error)) {
    return FaultSource::code;
  }
  if (diagnosis.cause == Cause::straggler && !has(Kind::blocked) &&
      std::ranges::find(diagnosis.fits, Circumstance::rank_0_work) != diagnosis.fits.end()) {
    return FaultSource::code;
  }
  const FaultSource by_error =
      finding.error != nullptr ? source_of_error(*finding.error, diagnosis.culprits.size() == 1) : FaultSource::any;
  if (by_error != FaultSource::any) {
    return by_error;
  }
  if (diagnosis.cause == Cause::gpu_fault) {
    // Hardware does not fail on every rank at once.
    return has(Kind::program_error) || finding.failed_alike ? FaultSource::code : FaultSource::any;
  }
  return has(Kind::blocked) ? FaultSource::host : FaultSource::any;
}

HostOrder order_for(const HostSign& sign) {
  const std::string gpu = sign.gpu ? "GPU " + name_bus(*sign.gpu) + " " : "";
  return {sign.host->name, sign.host->node, gpu + sign.what};
}

}  // namespace

Situation describe_situation(const Analysis& analysis, const Finding& finding, const Diagnosis& diagnosis) {
  Situation situation{diagnosis.failure, diagnosis.cause, diagnosis.confidence,
                      find_fault_source(analysis, finding, diagnosis)};
  situation.may_hide_failure = diagnosis.stragglers.empty() && damage_that_may_hide_failure(diagnosis) != nullptr;
  std::set<std::string_view> machines;
  for (const Host& host : analysis.job.hosts) {
    if (!host.ranks.empty()) {
      machines.insert(host.node.empty() ? host.name : host.node);
    }
  }
  situation.host_count = machines.size();
  situation.is_on_one_host =
      machines.size() == 1 &&
      std::ranges::all_of(analysis.job.ranks, [](const RankRecord& rank) { return rank.host_id.has_value(); });
  // If there is evidence of a hardware fault, only the hosts that show it may be drained.
  const auto first_fault = std::ranges::find_if(finding.signs, is_hardware);
  const bool is_by_signs = first_fault != finding.signs.end();
  for (const HostSign* sign : finding.signs) {
    if (!is_by_signs || is_hardware(sign)) {
      situation.blamed.push_back(order_for(*sign));
    }
  }
  situation.is_of_network = diagnosis.cause == Cause::fabric && !(is_by_signs && (*first_fault)->is_grave());
  const std::string cause = spaced(to_string(diagnosis.cause));
  for (const Party& culprit : diagnosis.culprits) {
    if (culprit.host && !is_by_signs) {
      situation.blamed.push_back({*culprit.host, culprit.node.value_or(""),
                                  culprit.rank ? fmt::format("rank {} was the culprit ({})", *culprit.rank, cause)
                                               : fmt::format("it was the culprit ({})", cause)});
    }
  }
  const std::set<const HostSign*> told(finding.signs.begin(), finding.signs.end());
  for (const HostSign& sign : analysis.host_signs) {
    const bool is_beside_the_point = sign.when == HostSign::When::unplaced && !diagnosis.culprits.empty();
    if (sign.is_lead() && !is_beside_the_point && !sign.recovered && !sign.host->ranks.empty() &&
        !told.contains(&sign)) {
      situation.leads.push_back(order_for(sign));
    }
  }
  for (const Straggler& straggler : diagnosis.stragglers) {
    const Party& party = straggler.party;
    if (straggler.kind == Slowness::gpu && party.host) {
      situation.leads.push_back(
          {*party.host, party.node.value_or(""), fmt::format("the GPU of rank {} is slow", party.rank.value_or(0))});
    }
  }
  return situation;
}

}  // namespace culprit

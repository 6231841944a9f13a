#include "diagnosis/publish.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "diagnosis/placement.hpp"
#include "model/node_name.hpp"
#include "rules/common/wording.hpp"
#include "util/ranges.hpp"
#include "util/secrets.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// A rotated log is read as one, and cited by the file that holds the line.
void find_piece(const Job& job, const Source& source, Evidence& evidence) {
  const auto pieces = job.pieces.find(source.file);
  if (pieces == job.pieces.end()) {
    return;
  }
  for (const FilePiece& piece : pieces->second) {
    if (source.line > piece.lines_before) {
      evidence.file = piece.name;
      evidence.line = *source.line - piece.lines_before;
    }
  }
}

/// The group whose sequence numbers the line gives. Each group has its own sequence.
std::optional<GroupId> find_group(const Job& job, const Source& source) {
  if (source.group || !source.rank || !source.line || *source.rank >= job.size()) {
    return source.group;
  }
  const RankRecord& rank = job.ranks[*source.rank];
  const auto is_here = [&](const Report& report) {
    return report.source.file == source.file && report.source.line == source.line;
  };
  for (const Operation& operation : rank.operations) {
    if (operation.report && is_here(rank.reports[*operation.report])) {
      return operation.group;
    }
  }
  const Report* signal = first_report<DumpSignal>(rank.reports);
  const auto signalled =
      std::ranges::find_if(rank.groups, [](const Membership& one) { return one.at_signal.has_value(); });
  return signal != nullptr && is_here(*signal) && signalled != rank.groups.end() ? std::optional(signalled->group)
                                                                                 : std::nullopt;
}

void add_context(const Job& job, const Source& source, Evidence& evidence) {
  constexpr std::uint64_t reach = 2;
  const auto kept = job.context.find(source.file);
  if (kept == job.context.end() || !source.line || !evidence.line) {
    return;
  }
  const std::uint64_t lines_before = *source.line - *evidence.line;
  for (const NumberedLine& line : *kept->second) {
    if (line.line + reach >= *source.line && line.line <= *source.line + reach && line.line > lines_before) {
      evidence.context.push_back({line.line - lines_before, mask_secrets(line.text)});
    }
  }
  if (std::ranges::find(evidence.context, evidence.line, &NumberedLine::line) == evidence.context.end()) {
    evidence.context.clear();
  }
}

}  // namespace

Party to_party(const Job& job, Rank rank) {
  const RankRecord& record = job.ranks[rank];
  const Host* host = job.host_of(rank);
  return {rank,
          unless_empty(record.host),
          host != nullptr ? unless_empty(host->node) : std::nullopt,
          record.pid,
          record.gpu ? std::optional(name_bus(*record.gpu)) : std::nullopt,
          find_local_rank(job, rank),
          find_coordinates(job, rank)};
}

Party to_party(const Job& job, const std::string& host) {
  for (const Host& known : job.hosts) {
    if (!known.ranks.empty() && without_domain(known.name) == without_domain(host)) {
      return {.host = host, .node = unless_empty(known.node)};
    }
  }
  // Slurm names the nodes that it lost, even if none of their ranks logged anything.
  const bool is_node = job.scheduler == Scheduler::slurm && is_plain_host_name(host);
  return {.host = unless_empty(host), .node = is_node ? unless_empty(without_domain(host)) : std::nullopt};
}

std::vector<Party> to_parties(const Job& job, const std::vector<Rank>& ranks) {
  return transformed(ranks, [&](Rank rank) { return to_party(job, rank); });
}

std::vector<Evidence> to_evidence(const Job& job, const std::vector<Source>& sources) {
  std::vector<Evidence> evidence;
  std::set<std::tuple<FileId, std::optional<std::uint64_t>, LineText>> seen;
  for (const Source& source : sources) {
    if (seen.emplace(source.file, source.line, source.text).second) {
      Evidence& item = evidence.emplace_back(
          Evidence{job.files[source.file], source.line, mask_secrets(trim(source.text.str())), source.rank});
      item.pattern = source.pattern.empty() ? std::nullopt : std::optional(std::string(source.pattern));
      if (const std::optional<GroupId> group = find_group(job, source)) {
        item.group = label_group(job.groups[*group]);
      }
      find_piece(job, source, item);
      add_context(job, source, item);
    }
  }
  return evidence;
}

void mask_secrets_in(Diagnosis& diagnosis) {
  const auto mask = [](std::string& text) { text = mask_secrets(text); };
  mask(diagnosis.summary);
  std::ranges::for_each(diagnosis.notes, mask);
  std::ranges::for_each(diagnosis.next_steps, mask);
  std::ranges::for_each(diagnosis.decisions, mask, &Decision::reason);
  std::ranges::for_each(diagnosis.leads, mask, &Lead::text);
  std::ranges::for_each(diagnosis.skipped, mask, &Skipped::reason);
}

std::vector<HostEvent> describe_host_events(const Analysis& analysis, const Finding& finding) {
  const Job& job = analysis.job;
  const std::set<const HostSign*> causes(finding.signs.begin(), finding.signs.end());
  std::vector<HostEvent> events;
  events.reserve(analysis.host_signs.size());
  for (const HostSign& sign : analysis.host_signs) {
    Party party = sign.rank ? to_party(job, *sign.rank)
                            : Party{.host = unless_empty(sign.host->name), .node = unless_empty(sign.host->node)};
    party.gpu = sign.gpu ? std::optional(name_bus(*sign.gpu)) : std::nullopt;
    events.push_back(
        {std::move(party), describe_sign(job, sign), causes.contains(&sign), to_evidence(job, {sign.source}).front()});
  }
  return events;
}

}  // namespace culprit

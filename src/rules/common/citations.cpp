#include "rules/common/citations.hpp"

#include <algorithm>

#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::string_view name_state(OperationState state) {
  if (state == OperationState::completed) {
    return "completed";
  }
  return state == OperationState::started ? "started" : "scheduled";
}

std::string describe_size(const Call& call) {
  if (!call.input_elements || call.name == "barrier") {
    return "";
  }
  return " of " + counted(*call.input_elements, call.dtype.empty() ? "element" : call.dtype + " element") +
         (call.shape.empty() ? "" : " " + call.shape);
}

std::string describe_entry(const Job& job, const Operation& operation) {
  const Call& call = job.call_of(operation);
  return fmt::format("{}{}, {}{}{}", name_operation(job, operation), describe_size(call), name_state(operation.state),
                     call.site.empty() ? "" : ", ", call.site);
}

std::optional<Source> cite_dump(const RankRecord& rank, const std::string& text, std::optional<GroupId> group = {}) {
  return rank.dump
             ? std::optional(Source{.file = rank.dump->file, .text = text, .rank = rank.dump->rank, .group = group})
             : std::nullopt;
}

}  // namespace

std::optional<Source> cite_operation(const Job& job, const Member& member) {
  const RankRecord& rank = job.ranks[member.rank];
  if (member.operation == nullptr) {
    const auto alarm = std::ranges::find_if(rank.reports, [](const Report& report) { return is_alarm(report.event); });
    if (alarm != rank.reports.end()) {
      return alarm->source;
    }
    return rank.exit ? std::optional(rank.exit->source) : std::nullopt;
  }
  if (member.operation->report) {
    return rank.reports[*member.operation->report].source;
  }
  if (member.operation->ordered) {
    return cite_dump(rank, describe_entry(job, *member.operation), member.operation->group);
  }
  if (const Report* signal = first_report<DumpSignal>(rank.reports)) {
    return signal->source;
  }
  return cite_dump(rank, fmt::format("its counters show {} unfinished", name_operation(job, *member.operation)),
                   member.operation->group);
}

std::optional<Source> cite_entry(const Job& job, const Member& member) {
  if (member.operation == nullptr || !member.operation->ordered) {
    return cite_operation(job, member);
  }
  return cite_dump(job.ranks[member.rank], describe_entry(job, *member.operation), member.operation->group);
}

std::optional<Source> cite_first_stall(const Analysis& analysis) {
  const std::vector<Stall>& stalls = analysis.graph.stalls;
  return stalls.empty() ? std::nullopt : cite_operation(analysis.job, stalls.front().first);
}

std::vector<Source> cite_last_state(const Job& job, Rank rank) {
  const RankRecord& record = job.ranks[rank];
  std::vector<Source> evidence;
  if (record.dump) {
    const bool has_entries = !record.operations.empty() && record.operations.back().ordered;
    add_evidence(evidence, has_entries
                               ? cite_dump(record, "last entry: " + describe_entry(job, record.operations.back()),
                                           record.operations.back().group)
                               : cite_dump(record, "enqueued equals completed in every group"));
  }
  if (const Report* signal = first_report<DumpSignal>(record.reports)) {
    evidence.push_back(signal->source);
  }
  if (evidence.empty()) {
    if (!record.reports.empty()) {
      evidence.push_back(record.reports.back().source);
    }
    if (record.last_line) {
      add_evidence(evidence, *record.last_line);
    }
    if (record.exit && record.exit->kind != Exit::Kind::clean) {
      evidence.push_back(record.exit->source);
    }
  }
  return evidence;
}

void add_evidence(std::vector<Source>& evidence, std::optional<Source> source) {
  if (source) {
    evidence.push_back(std::move(*source));
  }
}

}  // namespace culprit

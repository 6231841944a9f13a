#include "rules/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "util/ranges.hpp"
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
  return " of " + counted(*call.input_elements, call.dtype.empty() ? "element" : call.dtype + " element");
}

std::string describe_entry(const Job& job, const Operation& operation) {
  const Call& call = job.call_of(operation);
  return fmt::format("{}{}, {}{}{}", name_operation(job, operation), describe_size(call), name_state(operation.state),
                     call.site.empty() ? "" : ", ", call.site);
}

std::optional<Source> cite_dump(const RankRecord& rank, const std::string& text) {
  return rank.dump ? std::optional(Source{.file = rank.dump->file, .text = text, .rank = rank.dump->rank})
                   : std::nullopt;
}

}  // namespace

std::string who(const Job& job, std::vector<Rank> ranks) {
  sort_unique(ranks);
  const std::string host = ranks.empty() ? "" : job.ranks[ranks.front()].host;
  const bool one_host =
      !host.empty() && std::ranges::all_of(ranks, [&](Rank rank) { return job.ranks[rank].host == host; });
  return name_ranks(ranks) + (one_host ? " on " + host : "");
}

std::string capitalised(std::string text) {
  if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
    text.front() = static_cast<char>(text.front() - 'a' + 'A');
  }
  return text;
}

std::string_view agree(const std::vector<Rank>& ranks, std::string_view one, std::string_view several) {
  return ranks.size() == 1 ? one : several;
}

std::string name_operation(const Job& job, const Operation& operation) {
  const std::string& name = job.call_of(operation).name;
  if (operation.is_collective()) {
    const std::string_view known = name.empty() ? std::string_view("collective") : name;
    return operation.seq ? fmt::format("{} #{}", known, *operation.seq) : std::string(known);
  }
  if (operation.kind == OperationKind::batch) {
    return name.empty() ? "an operation" : "a batch of sends and receives";
  }
  if (!operation.peer) {
    return name;
  }
  return fmt::format("{} {} rank {}", name, operation.kind == OperationKind::send ? "to" : "from", *operation.peer);
}

std::string describe_call(const Call& call) {
  const std::string text = call.name + describe_size(call);
  return call.site.empty() ? text : text + ", " + call.site;
}

std::optional<std::string> label_group(const Group& group) {
  if (group.is_default) {
    return "default";
  }
  return group.description.empty() ? group.name : group.description;
}

std::string name_stall(const Job& job, const Stall& stall) {
  if (stall.first.operation == nullptr) {
    return job.find<SetupTimeout>() != nullptr ? "the job's set-up" : "the collective that timed out";
  }
  const Operation& operation = *stall.first.operation;
  const Group& group = job.groups[operation.group];
  std::string text = name_operation(job, operation);
  if (!operation.is_collective()) {
    text =
        fmt::format("rank {}'s {}", stall.first.rank, text.starts_with("a") ? text.substr(text.find(' ') + 1) : text);
  }
  const std::optional<std::string> label = label_group(group);
  std::string place = group.is_default ? "default group" : "";
  place = label && !group.is_default ? "group " + *label : place;
  if (operation.is_collective() && group.complete && (!group.is_default || job.world_size_stated)) {
    place += (place.empty() ? "a group of " : ", ") + counted(group.members.size(), "rank");
  }
  return place.empty() ? text : fmt::format("{} ({})", text, place);
}

std::string describe_absence(const Analysis& analysis, const std::vector<Rank>& ranks, const Stall& stall) {
  const Job& job = analysis.job;
  const Operation* operation = stall.first.operation;
  const bool all_from_this =
      ranks.size() == 1 || stall.has_unknown_members || std::ranges::all_of(ranks, [&](Rank rank) {
        return std::ranges::binary_search(stall.absent, rank) || std::ranges::binary_search(stall.unknown, rank);
      });
  if (!all_from_this) {
    return fmt::format("{} stopped issuing operations; rank {} never joined {}", who(job, ranks), ranks.front(),
                       name_stall(job, stall));
  }
  if (operation != nullptr && operation->peer) {
    return fmt::format("{} never issued the {} rank {} waits for", who(job, ranks),
                       operation->kind == OperationKind::send ? "recv that a send of" : "send that", stall.first.rank);
  }
  return fmt::format("{} never joined {}", who(job, ranks), name_stall(job, stall));
}

std::string describe_exit(int code) {
  const std::optional<int> signal = signal_of(code);
  if (!signal) {
    return fmt::format("exited with code {}", code);
  }
  switch (*signal) {
    case SIGKILL:
      return "was killed by SIGKILL";
    case SIGSEGV:
      return "died of a segmentation fault (SIGSEGV)";
    case SIGBUS:
      return "died of a bus error (SIGBUS)";
    case SIGABRT:
      return "aborted (SIGABRT)";
    case SIGTERM:
      return "was ended by SIGTERM";
    default:
      return fmt::format("died of signal {}", *signal);
  }
}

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
    return cite_dump(rank, describe_entry(job, *member.operation));
  }
  if (const Report* signal = first_report<DumpSignal>(rank.reports)) {
    return signal->source;
  }
  return cite_dump(rank, fmt::format("its counters show {} unfinished", name_operation(job, *member.operation)));
}

std::optional<Source> cite_entry(const Job& job, const Member& member) {
  if (member.operation == nullptr || !member.operation->ordered) {
    return cite_operation(job, member);
  }
  return cite_dump(job.ranks[member.rank], describe_entry(job, *member.operation));
}

std::vector<Source> cite_last_state(const Job& job, Rank rank) {
  const RankRecord& record = job.ranks[rank];
  std::vector<Source> evidence;
  if (record.dump) {
    const bool has_entries = !record.operations.empty() && record.operations.back().ordered;
    add_evidence(evidence,
                 cite_dump(record, has_entries ? "last entry: " + describe_entry(job, record.operations.back())
                                               : "enqueued equals completed in every group"));
  }
  if (const Report* signal = first_report<DumpSignal>(record.reports)) {
    evidence.push_back(signal->source);
  }
  if (evidence.empty()) {
    if (!record.reports.empty()) {
      evidence.push_back(record.reports.back().source);
    }
    add_evidence(evidence, record.last_line);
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

const Stall* stall_awaiting(const Analysis& analysis, Rank rank) {
  const Job& job = analysis.job;
  const Stall* best = nullptr;
  std::tuple<bool, bool, bool, std::int64_t, std::int64_t> best_key;
  for (const Stall& stall : analysis.graph.stalls) {
    const bool is_absent = std::ranges::binary_search(stall.absent, rank);
    if (!is_absent && !stall.has_unknown_members && !std::ranges::binary_search(stall.unknown, rank)) {
      continue;
    }
    // The operation that it would have issued next holds nobody queued, in its smallest group, with the lowest number.
    const Operation* operation = stall.first.operation;
    const std::int64_t members = stall.is_collective() ? job.groups[operation->group].size : max_world_size;
    const std::tuple key(!is_absent, stall.has_unknown_members, !stall.queued.empty(), members,
                         operation != nullptr ? operation->seq.value_or(0) : 0);
    if (best == nullptr || key < best_key) {
      best = &stall;
      best_key = key;
    }
  }
  return best;
}

std::vector<Rank> ranks_on(const Job& job, std::string_view host) {
  std::vector<Rank> ranks;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    if (!host.empty() && without_domain(job.ranks[rank].host) == without_domain(host)) {
      ranks.push_back(rank);
    }
  }
  return ranks;
}

std::string describe_sign(const Job& job, const HostSign& sign) {
  const std::string& name = sign.host->name;
  const std::string bus = sign.gpu ? " (" + name_bus(*sign.gpu) + ")" : "";
  if (sign.rank && sign.kind != HostSign::Kind::blocked) {
    return fmt::format("the GPU of {}{} {}", who(job, {*sign.rank}), bus, sign.what);
  }
  const std::string host = name.empty() ? "the host of " + job.files[sign.source.file] : name;
  const bool is_of_gpu = sign.gpu || sign.is_of_gpu() || sign.kind == HostSign::Kind::nvlink_noise;
  return fmt::format("{}{}{} {}", is_of_gpu ? "a GPU of " : "", host, bus, sign.what);
}

std::vector<Rank> ranks_of(const std::vector<Member>& members) {
  std::vector<Rank> ranks;
  ranks.reserve(members.size());
  for (const Member& member : members) {
    ranks.push_back(member.rank);
  }
  sort_unique(ranks);
  return ranks;
}

}  // namespace culprit

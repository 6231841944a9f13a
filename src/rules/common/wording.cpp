#include "rules/common/wording.hpp"

#include <algorithm>

#include "model/exit_code.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {

std::string who(const Job& job, std::vector<Rank> ranks) {
  sort_unique(ranks);
  const std::string host = ranks.empty() ? "" : job.ranks[ranks.front()].host;
  const bool one_host =
      !host.empty() && std::ranges::all_of(ranks, [&](Rank rank) { return job.ranks[rank].host == host; });
  return name_ranks(ranks) + (one_host ? " on " + host : "");
}

std::string name_hosts(const std::vector<Party>& parties, std::string_view otherwise) {
  std::vector<std::string> hosts;
  for (const Party& party : parties) {
    if (!party.host) {
      return std::string(otherwise);
    }
    hosts.push_back(*party.host);
  }
  sort_unique(hosts);
  if (hosts.empty() || hosts.size() > 2) {
    return std::string(otherwise);
  }
  return join(hosts, " and ");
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
    const bool has_article = operation.kind == OperationKind::batch;
    text = fmt::format("rank {}'s {}", stall.first.rank, has_article ? text.substr(text.find(' ') + 1) : text);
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

std::string name_site(const Raised& raised) {
  return fmt::format("{}{}{}", raised.site.view(), raised.own_site.empty() ? "" : ", under ", raised.own_site.view());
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

}  // namespace culprit

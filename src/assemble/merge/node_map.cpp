#include "assemble/merge/node_map.hpp"

#include <map>
#include <set>

#include "culprit/analyze.hpp"
#include "model/node_name.hpp"
#include "util/format.hpp"
#include "util/text.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

bool is_slurms(const AttributedLog& log) {
  return base_name(log.name).starts_with("slurm-") || std::ranges::any_of(log.lines, [](const AttributedLine& line) {
           return is_any<JobId>(line.kind()) ||
                  (is_from_launcher(line.kind()) &&
                   contains_any(line.observation->text.shape(), {"srun: ", "slurmstepd"}));
         });
}

/// The names known to be real machines, because a scheduler or a host map uses them for nodes.
std::set<std::string_view> find_machines(const HostInput& input, const AttemptLogs& logs) {
  std::set<std::string_view> machines;
  for (const Placement& placement : input.placements) {
    machines.insert(without_domain(placement.node));
  }
  for_each_line_of<TaskExit>(logs, [&](const AttributedLog&, const AttributedLine& line, const TaskExit& exit) {
    if (contains(line.observation->text.shape(), "srun: ")) {
      machines.insert(without_domain(exit.host));
    }
  });
  return machines;
}

/// A host map with swapped columns would make each pod a machine, and advise draining it.
void refuse_swapped_columns(const HostInput& input, const Job& job) {
  std::set<std::string_view> hosts;
  for (const Host& host : job.hosts) {
    hosts.insert(without_domain(host.name));
  }
  const Placement* swapped = nullptr;
  for (const Placement& placement : input.placements) {
    if (placement.line == 0) {
      continue;
    }
    if (hosts.contains(without_domain(placement.host))) {
      return;
    }
    // A cluster-wide map of pods also names machines that run jobs directly, so the node must look like a pod.
    if (swapped == nullptr && hosts.contains(without_domain(placement.node)) && looks_like_container(placement.node)) {
      swapped = &placement;
    }
  }
  if (swapped != nullptr) {
    throw InputError(printable(
        fmt::format("the columns of the host map are swapped: line {} gives {}, a host of these logs, as the node of "
                    "{}; the host comes first, and then its node",
                    swapped->line, swapped->node, swapped->host)));
  }
}

}  // namespace

void map_nodes(const HostInput& input, const AttemptLogs& logs, Job& job, unsigned threads) {
  if (!input.placements.empty()) {
    refuse_swapped_columns(input, job);
  }
  const bool has_pod_list = std::ranges::any_of(input.placements, &Placement::by_kubernetes);
  const bool in_containers =
      has_pod_list || std::ranges::any_of(logs, [](const AttributedLog& log) { return log.content->in_container; });
  if (has_pod_list) {
    job.scheduler = Scheduler::kubernetes;
  } else if (parallel_any(logs, threads, is_slurms)) {
    job.scheduler = Scheduler::slurm;
  }
  // A recreated pod keeps its name on another node, and nothing says which of the two the job ran on.
  std::map<std::string_view, Unanimous<std::string_view>> listed;
  std::map<std::string_view, Unanimous<std::string_view>> given;
  for (const Placement& placement : input.placements) {
    Unanimous<std::string_view>& node = (placement.by_kubernetes ? listed : given)[without_domain(placement.host)];
    node.state(placement.node);
  }
  const std::set<std::string_view> machines = find_machines(input, logs);
  parallel_each(job.hosts, threads, [&](Host& host) {
    const std::string_view name = without_domain(host.name);
    const auto& map = given.contains(name) ? given : listed;
    if (const auto placed = map.find(name); placed != map.end()) {
      host.node = placed->second.value().value_or("");
    } else if (machines.contains(name) || (!in_containers && !looks_like_container(host.name))) {
      host.node = has_pod_list ? host.name : name;
    }
    host.node = is_plain_host_name(host.node) ? host.node : "";
  });
}

}  // namespace culprit

#include "action/steps.hpp"

#include <algorithm>

#include "model/node_name.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::vector<std::string> nodes_of(const std::vector<HostOrder>& hosts) { return transformed(hosts, &HostOrder::node); }

}  // namespace

std::string quote_for_shell(std::string_view text) {
  const auto is_plain = [](char c) { return is_word(c) || c == '-' || c == '.' || c == ',' || c == ':' || c == '/'; };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return std::string(text);
  }
  std::string quoted = "'";
  for (const char c : printable(text)) {
    quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  }
  return quoted + "'";
}

std::vector<Step> drain_steps(const Plan& plan, Scheduler scheduler, bool is_network) {
  constexpr std::size_t longest_reason = 60;
  const std::string nodes = join(nodes_of(plan.drain), " and ");
  const std::string list = quote_for_shell(join(nodes_of(plan.drain), ","));
  Step drain{
      fmt::format("Drain {}{}", nodes, scheduler == Scheduler::unknown ? ", so that no job is placed there." : ":")};
  if (scheduler == Scheduler::slurm) {
    drain.commands.push_back(
        fmt::format("scontrol update NodeName={} State=DRAIN Reason={}", list,
                    quote_for_shell("culprit: " + clip(plan.drain.front().reason, longest_reason))));
  } else if (scheduler == Scheduler::kubernetes) {
    drain.commands.push_back("kubectl cordon " + join(transformed(nodes_of(plan.drain), quote_for_shell), " "));
  }
  const Step check{fmt::format("Before {} back, {}, and run there:", nodes + (plan.drain.size() == 1 ? " goes" : " go"),
                               is_network ? "check the cable and the port" : "reset the GPU or reboot"),
                   {is_network ? "ibstat; ibqueryerrors" : "dcgmi diag -r 3; nvidia-smi -q -d ECC,ROW_REMAPPER"}};
  return {drain, rerun_step(plan, scheduler, "Restart from the last checkpoint"), check};
}

Step rerun_step(const Plan& plan, Scheduler scheduler, std::string_view lead) {
  std::vector<HostOrder> hosts = plan.drain;
  append(hosts, plan.exclude);
  Step step{fmt::format("{} without {}", lead, join(nodes_of(hosts), " and "))};
  if (scheduler == Scheduler::kubernetes && !plan.exclude.empty()) {
    step.text += ", by a nodeAffinity of kubernetes.io/hostname NotIn";
  }
  step.text += scheduler == Scheduler::slurm ? ":" : ".";
  if (scheduler == Scheduler::slurm) {
    step.commands = {fmt::format("sbatch --exclude={} JOB_SCRIPT", quote_for_shell(join(nodes_of(hosts), ",")))};
  }
  return step;
}

Step find_node_step(std::string_view host) {
  Step step{
      fmt::format("{} may be a pod or a container, and only its node can be taken out. Find that, and give it "
                  "with --host-map FILE.",
                  host)};
  if (is_plain_host_name(host)) {
    step.commands = {fmt::format("kubectl get pod {} -o wide > pods.txt", quote_for_shell(without_domain(host)))};
  }
  return step;
}

void publish(const std::vector<Step>& steps, std::vector<std::string>& texts, std::vector<Command>& commands) {
  constexpr std::size_t most_steps = 3;
  texts.clear();
  commands.clear();
  for (std::size_t index = 0; index < std::min(steps.size(), most_steps); ++index) {
    texts.push_back(steps[index].text);
    for (const std::string& command : steps[index].commands) {
      commands.push_back({static_cast<int>(index) + 1, command});
    }
  }
}

}  // namespace culprit

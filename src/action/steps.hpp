// The steps that carry out a plan, with their commands. Commands are printed, and never run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

struct Step {
  std::string text;
  std::vector<std::string> commands;
};

/// One word to a POSIX shell, whatever it holds.
std::string quote_for_shell(std::string_view text);

/// The steps to drain the hosts, rerun without them, and test them before reuse. `is_network` picks the tests.
std::vector<Step> drain_steps(const Plan& plan, Scheduler scheduler, bool is_network);

/// Runs the job again without the plan's hosts. `lead` begins its sentence.
Step rerun_step(const Plan& plan, Scheduler scheduler, std::string_view lead);

/// For a host that should be drained, and has no known node.
Step find_node_step(std::string_view host);

/// Copies the first three steps and their commands into the report. More would go unread in an incident.
void publish(const std::vector<Step>& steps, std::vector<std::string>& texts, std::vector<Command>& commands);

}  // namespace culprit

#include "live/run/node_identity.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "live/environment.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::string first_set(const Environment& environment, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (std::string value = value_of(environment, name); !value.empty()) {
      return value;
    }
  }
  return "";
}

std::string as_file_name(std::string text) {
  std::ranges::replace_if(text, [](char c) { return !is_host_character(c); }, '_');
  return text.starts_with('.') ? "_" + text : text;
}

/// An elastic job gives "MIN:MAX".
std::int64_t largest_number_in(std::string_view text) {
  return parse_integer(text.substr(text.rfind(':') + 1)).value_or(0);
}

/// The node count passed to torchrun or Accelerate; 0 if the command itself starts every node.
std::int64_t nodes_in(const std::vector<std::string>& command) {
  if (contains_any(base_name(command.front()), {"srun", "mpirun", "mpiexec", "pdsh", "deepspeed"})) {
    return 0;
  }
  const std::string line = join(command, " ");
  const std::vector<std::string_view> words = split(line, " =\n");
  const auto flag = std::ranges::find_if(words, [](std::string_view word) {
    return word == "--nnodes" || word == "--num_machines" || word == "--num-machines";
  });
  return words.end() - flag > 1 ? largest_number_in(*std::next(flag)) : 0;
}

std::size_t count_parts(const Environment& environment, const std::vector<std::string>& command) {
  std::int64_t parts = std::max<std::int64_t>(1, nodes_in(command));
  const auto count = [&](std::initializer_list<std::string_view> names) {
    parts = std::max(parts, largest_number_in(first_set(environment, names)));
  };
  // A batch script has Slurm's counts too, and runs only once.
  if (environment.contains("SLURM_STEP_ID")) {
    count({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NNODES"});
  }
  if (environment.contains("RANK")) {
    count({"WORLD_SIZE"});
  }
  count({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PET_NNODES"});
  return parts;
}

}  // namespace

NodeIdentity identify_node(const Environment& environment, const std::vector<std::string>& command) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  NodeIdentity identity{.host = unless_empty(host.data()).value_or("localhost"),
                        .job = as_file_name(first_set(environment, {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"})),
                        .parts = count_parts(environment, command)};
  identity.node = as_file_name(unless_empty(value_of(environment, "SLURMD_NODENAME")).value_or(identity.host));
  const std::int64_t task = largest_number_in(
      first_set(environment, {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "LOCAL_RANK", "SLURM_LOCALID"}));
  identity.name = task > 0 ? fmt::format("{}.task{}", identity.node, task) : identity.node;
  if (environment.contains("SLURM_JOB_ID")) {
    identity.launch = fmt::format("job {} restart {} step {}", identity.job,
                                  largest_number_in(value_of(environment, "SLURM_RESTART_COUNT")),
                                  as_file_name(unless_empty(value_of(environment, "SLURM_STEP_ID")).value_or("batch")));
  }
  return identity;
}

}  // namespace culprit

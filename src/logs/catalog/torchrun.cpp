// torchrun's agent. Its failure summary spans lines, and has a reader of its own.
#include <algorithm>

#include "logs/pattern.hpp"

namespace culprit {
namespace {

/// The number that follows an option, which may be spelt with dashes or underscores.
std::optional<std::int64_t> option_value(std::string command, std::string_view option) {
  std::ranges::replace(command, '_', '-');
  Cursor at(command);
  return at.take_until(option, command.size()) && at.skip_one_of(" =") ? at.number() : std::nullopt;
}

std::optional<Event> yield_agent_signalled(const Match& match) {
  const bool is_hangup = match[1] == "1" || contains(match[1], "SIGHUP");
  return Cancelled{.by_launcher = true, .signal = is_hangup ? SIGHUP : as_index(match.number(1))};
}

std::optional<Event> yield_command(const Match& match) {
  const std::string command(match.line->body);
  const std::optional<Rank> workers = as_rank(option_value(command, "--nproc-per-node"));
  const std::optional<Rank> node = as_rank(option_value(command, "--node-rank"));
  // Only the static rendezvous obeys --node-rank.
  const bool is_placed = workers && node && !contains_any(command, {"c10d", "etcd"});
  return LauncherPresent{.first_rank = is_placed ? as_rank(std::int64_t{*workers} * *node) : std::nullopt,
                         .hides_workers = option_value(command, "--local-ranks-filter").has_value(),
                         .node_count = as_size(option_value(command, "--nnodes"))};
}

}  // namespace

std::vector<Pattern> torchrun_patterns() {
  return {
      {.id = "worker-signalled",
       .needle = " closing signal SIG",
       .regex = R"(Sending process (\d{1,12}) closing)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WorkerSignalled{.pid = match.number(1).value_or(0)};
       },
       .samples = {"Sending process 11002 closing signal SIGTERM"}},
      {.id = "worker-forced",
       .needle = "Unable to shutdown process ",
       .regex = R"(process (\d{1,12}) via)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WorkerSignalled{.pid = match.number(1).value_or(0), .forced = true};
       },
       .samples = {"Unable to shutdown process 21035 via 15, forcefully exiting via 9"}},
      {.id = "worker-unkillable",
       .needle = " did not exit after SIGKILL",
       .regex = R"(Process (\d{1,12}) did not)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WorkerStuck{match.number(1).value_or(0), true};
       },
       .samples = {"Process 71072 did not exit after SIGKILL within 30s; abandoning and continuing teardown."}},
      {.id = "worker-in-d-state",
       .needle = " stuck in uninterruptible sleep",
       .regex = R"(pid=(\d{1,12}) stuck)",
       .yield = [](const Match& match) -> std::optional<Event> { return WorkerStuck{match.number(1).value_or(0)}; },
       .samples = {"[default] Worker pid=5670 stuck in uninterruptible sleep (D-state) for 121.0s (>= 120.0s); marking "
                   "worker group UNHEALTHY"},
       .near_misses = {"[default] Worker pid=5670 entered uninterruptible sleep (D-state); will mark UNHEALTHY if it "
                       "remains for 120.0s."}},
      {.id = "worker-failed",
       .needle = "failed (exitcode: ",
       .regex = R"(\(exitcode: (-?\d{1,3})\) local_rank: (\d+) \(pid: (\d+)\))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WorkerExit{.notice = WorkerExit::Notice::first_on_node,
                           .code = static_cast<int>(match.number(1).value_or(0)),
                           .pid = match.number(3),
                           .local = as_rank<LocalRank>(match.number(2))};
       },
       .samples = {"failed (exitcode: -6) local_rank: 0 (pid: 11000) of binary: /opt/conda/bin/python"}},
      {.id = "launcher-signalled",
       .needle = "death signal, shutting down workers",
       .regex = R"((\S*) ?death signal)",
       .yield = yield_agent_signalled,
       .samples = {"Received 15 death signal, shutting down workers"}},
      {.id = "launcher-signal-exception",
       .needle = "SignalException: Process ",
       .regex = R"(got signal: (\d+)|$)",
       .yield = yield_agent_signalled,
       .samples = {"torch.distributed.elastic.multiprocessing.api.SignalException: Process 8514 got signal: 15"},
       .near_misses = {R"(raise SignalException(f"Process {os.getpid()} got signal: {sigval}", sigval=sigval))"}},
      {.id = "restart",
       .needle = "will restart worker group",
       .yield = yield_plain<Restart>,
       .samples = {"[default] Worker group FAILED. 2/3 attempts left; will restart worker group"}},
      {.id = "launcher-start",
       .needle = "Setting OMP_NUM_THREADS environment variable",
       .yield = yield_plain<LauncherPresent>,
       .samples = {"Setting OMP_NUM_THREADS environment variable for each process to be 1 in default, to avoid"}},
      {.id = "launcher-command",
       .needle = " --nproc",
       .regex = R"((?:torchrun|torch\.distributed\.(?:run|launch))\b.* --nproc[-_]per[-_]node[ =]\w)",
       .yield = yield_command,
       .frequency = Frequency::routine,
       .samples = {"+ srun torchrun --nnodes 2 --node_rank 1 --nproc_per_node 4 train.py"},
       .near_misses = {"usage: torchrun [-h] [--nproc-per-node NPROC_PER_NODE]"}},
      {.id = "rendezvous-timeout",
       .needle = ".RendezvousTimeoutError",
       .yield = yield_plain<SetupTimeout>,
       .samples = {"torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError"},
       .near_misses = {"    raise RendezvousTimeoutError()"}},
      {.id = "error-file",
       .needle = R"({"message": {"message": ")",
       .regex = R"re(^\{"message": \{"message": "(.*?)", "extraInfo")re",
       .yield = yield_fatal_error,
       .samples = {R"({"message": {"message": "KeyError: 'x'", "extraInfo": {"timestamp": "1798178306"}}})"}},
  };
}

}  // namespace culprit

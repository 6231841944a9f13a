// The kinds of event that a log line can report. Each holds what was printed, without interpreting it.
// A kind that many ranks print identically has operator==, which lets equal events share their memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "culprit/words.hpp"
#include "model/host_facts.hpp"
#include "model/operation.hpp"
#include "util/shared_text.hpp"
#include "util/text.hpp"

namespace culprit {

/// The first line from an origin, which shows who writes to a file; or the file's last line.
struct Seen {};

/// A `WorkNCCL(...)`.
struct Work {
  SharedText name;
  std::optional<std::int64_t> seq;
  std::optional<std::int64_t> input_elements;
  OperationKind kind = OperationKind::collective;
  std::optional<int> group_size;  ///< Inferred from the output and input sizes of a gather or scatter.
};

/// An operation ran past its timeout.
struct Timeout {
  Work work;
  std::optional<Duration> ran_for;
  bool repeated = false;             ///< A copy of the first message, printed again by an exception.
  bool unnamed = false;              ///< It names no operation, as with Gloo or an unknown backend.
  bool before_recorder = false;      ///< In the wording of PyTorch 2.1 and older.
  bool guessed = false;              ///< An unrecognised error that only mentions a timeout.
  std::vector<GroupRank> absentees;  ///< As monitored_barrier lists them.
  bool may_recover = false;          ///< The process lives on, and may form a new communicator.
  SharedText library;                ///< "HCCL" or "XCCL", whose settings have other names than NCCL's.
};

/// A GPU kernel gave up waiting for a peer, and printed that itself. As a rule it then traps.
struct KernelTimeout {
  std::optional<GroupRank> self;
  std::optional<GroupRank> awaited;
};

/// The counters that follow a timeout or an error, which also name its group.
struct FailedWork {
  std::optional<std::int64_t> seq;
  std::optional<Counters> counters;

  bool operator==(const FailedWork&) const = default;
};

/// The rank was told to dump its flight recorder. The counters are those of its first group, whichever group failed.
struct DumpSignal {
  /// Why the rank dumps. A backend that has a message for each trigger prints only one per process.
  enum class Trigger : std::uint8_t { unstated, own_failure, peer };

  std::optional<Counters> counters;
  std::optional<Rank> sender;
  Trigger trigger = Trigger::unstated;

  bool operator==(const DumpSignal&) const = default;
};

/// The user's frame in the stack of the collective that failed.
struct FailedCallSite {
  SharedText site;

  bool operator==(const FailedCallSite&) const = default;
};

/// The heartbeat monitor found the watchdog thread stuck.
struct WatchdogStuck {
  std::optional<Duration> period;
};

/// PyTorch's monitor tried to take the GIL, and could not.
struct GilHeld {};

/// The communication library reported an error.
struct CommError {
  std::optional<Work> work;
  bool remote = false;       ///< It blames the network or a peer.
  bool peer_closed = false;  ///< Gloo's peer died, or timed out first.
  std::optional<GroupRank> reached_barrier_as;
  bool may_recover = false;
};

/// The library itself found that the members' calls differ.
struct CallMismatch {
  std::string own_call;  ///< Empty where it only received more data than it expected.
  std::optional<GroupRank> self;
  std::optional<GroupRank> other;  ///< The first member whose call differs from this rank's.
};

/// The main thread's stack, from py-spy, faulthandler or PyTorch's debug server.
struct Stack {
  /// What the debug server got in place of a stack.
  enum class Failure : std::uint8_t { none, no_answer, no_connection };

  std::string site;
  bool in_collective = false;
  Failure failure = Failure::none;
  std::optional<LogTime> periodic_at;  ///< For a snapshot that is taken every minute, of healthy jobs too.
  std::optional<Pid> pid;              ///< As py-spy gives it.
};

/// A line of a saved NCCL RAS report: one outlier, or the progress of the other ranks.
struct RasLine {
  std::optional<GroupRank> rank;
  std::optional<Pid> pid;
  std::optional<int> count;
  std::optional<std::int64_t> launched;  ///< Nothing for a process that does not answer.
  std::optional<int> size;               ///< Of the communicator.
  std::string topic;                     ///< The communicator, and the operation that is counted.
};

/// A connection to a peer failed.
struct PeerError {
  std::string address;
  bool closed = false;  ///< The peer closed it, as a process does when it dies; else it stopped answering.
};

/// This host's own network port went down.
struct PortDown {};

/// The rank gave up waiting for the job, or a communicator, to form.
struct SetupTimeout {
  std::optional<int> world_size;
  std::optional<Rank> awaited;  ///< The rank whose store key Gloo's default group waited for.
  std::string unreachable;      ///< The address that a peer gave, and that could not be reached.
};

/// The host of the key-value store is gone.
struct StoreLost {
  std::string host;
};

/// What an error says about the process that printed it. Only an `own` error can make a rank the culprit.
enum class Role : std::uint8_t {
  own,
  wait,          ///< It gave up waiting for another.
  after_effect,  ///< Something else had failed first.
  harmless,
};

/// How an error's role was determined, the most reliable first.
enum class RoleBasis : std::uint8_t { signature, place, words, none };

/// Whether the same job, unchanged, is likely to get further.
enum class Outlook : std::uint8_t { unknown, no, maybe, yes, elsewhere };

/// What an error is, apart from who printed it and whether it was caught.
struct ErrorKind {
  Role role = Role::own;
  RoleBasis basis = RoleBasis::none;
  Outlook retry = Outlook::unknown;
  std::optional<Failure> shows;  ///< The failure it implies: a timeout, a transport error or a cancellation.
  std::optional<Circumstance> fits;
  SharedText fix;
  bool of_whole_job = false;  ///< It concerns the whole job, not the rank that happened to print it.
  bool may_be_trap = false;   ///< A kernel that gives up waiting for a peer ends in this error too.
  SharedText signature;       ///< The name of the matching row in the signature table.
};

/// An exception, or an error that ends the process as one would.
struct Raised {
  /// Whether the application's logger introduced the traceback, which shows that it was caught.
  enum class Logged : std::uint8_t { no, as_warning, as_error };

  SharedText text;  ///< "ValueError: ...".
  SharedText site;
  SharedText pattern;  ///< The user-supplied pattern that matched it.
  ErrorKind kind;
  std::optional<Cause> cause;  ///< Only for the process's own error.
  bool fatal = false;          ///< Nothing caught it.
  bool presumed = false;       ///< `fatal` is judged from its outermost frame, or from its place at the end of the log.
  bool has_traceback = false;
  Logged logged = Logged::no;
  SharedText call;      ///< The innermost function of its traceback.
  SharedText own_site;  ///< The innermost frame outside any installed package, where `site` is inside one.
  SharedText pattern_meaning;
};

/// An error from a process that supervises the ranks and is not one: a launcher, a driver or a server's front end.
struct LauncherError {
  Raised error;
};

/// A line that matches no pattern but looks like trouble. It blames no rank, and weakens other evidence against one.
struct UnknownAlarm {
  enum class Kind : std::uint8_t {
    library_error,  ///< A C++ library's error that speaks of a timeout, a peer or an abort.
    death,          ///< It says that some process died.
    about_a_rank,   ///< It has no label, and speaks of a rank and of an error or a timeout.
  };

  Kind kind = Kind::about_a_rank;
};

/// The process came to its end in an orderly way.
struct Finished {
  bool only_exited = false;  ///< Python shut down, as it does after an uncaught error too.
};

/// Work other than training, which often keeps one rank from joining its peers. It is only used as a hint.
enum class SideWork : std::uint8_t { none, saving, evaluating, preparing, loading, compiling, other };

/// A stretch of step lines from one origin. The source is the last of them.
struct Progress {
  std::int64_t step = 0;
  std::int64_t first_step = 0;
  std::optional<Duration> interval;     ///< Between the last two step lines.
  std::optional<Duration> span;         ///< From the first step line with a timestamp to the last.
  bool is_bar = false;                  ///< A progress bar, which may count any other work than training.
  SideWork side_work = SideWork::none;  ///< From the bar's description. Such a bar shows activity, not steps.
  std::optional<Duration> stated_time;  ///< The sum of the step times that the lines state.
  std::int64_t stated_count = 0;
};

/// Whether a gap between two step lines is too long for a job of this pace, and long enough for a restart.
inline bool is_pause(Duration elapsed, std::optional<Duration> pace) {
  constexpr Duration quickest_restart = std::chrono::seconds(30);
  return elapsed > quickest_restart + (2 * pace.value_or(Duration::zero()));
}

/// A process states its own rank, host or pid.
struct Identity {
  std::optional<Rank> rank;
  std::optional<int> world_size;
  std::string host;
  std::optional<Pid> pid;
  bool in_prose = false;  ///< No known program printed it, so the numbers may be about something else.
};

/// A process group was created. Holds the size of the group named in the line's prefix, and the writer's global rank.
struct GroupCreated {
  int size = 0;
  std::optional<Rank> rank;
};

/// NCCL set up a communicator. Its rank is global only if the communicator spans the world.
struct Communicator {
  GroupRank rank{};
  int size = 0;
  std::optional<BusId> gpu;
  std::optional<int> gpu_index;  ///< nvidia-smi's index, which may differ from CUDA's.
};

/// The last of the lines that NCCL logs as it launches each collective.
struct Launched {
  SharedText name;
  std::int64_t count = 0;  ///< Within its communicator.
};

/// The network address of the host that wrote the line.
struct HostAddress {
  std::string address;
};

/// A line of a desync report.
struct DesyncLine {
  std::vector<GroupRank> ranks;
  bool lagging = false;  ///< They never joined; else the line only lists members.
};

/// The launcher signalled a worker that was still alive.
struct WorkerSignalled {
  Pid pid = 0;
  bool forced = false;  ///< It had ignored the first signal.
};

/// The launcher found a worker in uninterruptible sleep.
struct WorkerStuck {
  Pid pid = 0;
  bool after_sigkill = false;  ///< Noticed only during teardown; if false, it is why the launcher gave up.
};

/// The launcher saw a worker end.
struct WorkerExit {
  enum class Notice : std::uint8_t { first_on_node, listed, root_cause };

  Notice notice = Notice::listed;
  int code = 0;  ///< Negative for a signal.
  std::optional<Pid> pid;
  std::optional<LocalRank> local;
  std::optional<Rank> rank;
  std::string host;
  bool by_torchrun = true;
};

/// A launcher started a worker.
struct WorkerStarted {
  Pid pid = 0;
  std::optional<LocalRank> local;
};

/// srun or mpirun saw tasks end. They are ranks, unless each ran a launcher of its own.
struct TaskExit {
  MemberList tasks;
  int code = 0;
  bool out_of_memory = false;
  std::string host;
};

/// A process was reported to have ended, identified at most by its pid or its rank.
struct ProcessExit {
  std::optional<Pid> pid;
  std::optional<int> code;
  bool out_of_memory = false;
  std::optional<Rank> rank;
  std::string host;  ///< The host that the pid belongs to.
};

/// The scheduler or mpirun lost a node.
struct NodeFailure {
  std::string host;
};

/// The scheduler's id for the job.
struct JobId {
  std::string id;
  bool at_start = false;  ///< The job's lines follow it; else they came before.
};

/// pytest began or judged a test.
struct TestMark {
  enum class Kind : std::uint8_t { begins, passed, failed, passes_follow, failures_follow };

  Kind kind = Kind::begins;
  std::string name;
};

/// The launcher began, or said something else that shows that this file is its output.
struct LauncherPresent {
  // From the launcher's command line, if a script echoes it.
  std::optional<Rank> first_rank;
  bool hides_workers = false;
  std::optional<int> node_count;
};

/// The launcher announced a restart.
struct Restart {};

/// The job was told to stop from outside.
struct Cancelled {
  std::optional<LogTime> at;
  std::string reason;  ///< Such as "time limit".
  std::string job_id;
  bool by_launcher = false;  ///< A node's launcher got the signal, and says so.
  std::optional<int> signal;

  /// Slurm also reports a cancellation when it ends a job step because one of its tasks failed.
  bool is_for_failed_task() const { return reason == "task failure"; }
};

/// The job sets NCCL_TIMEOUT, which neither PyTorch nor NCCL reads.
struct IgnoredTimeoutSetting {};

template <typename... Kinds>
struct KindList {};

using AllEventKinds =
    KindList<Seen, Timeout, FailedWork, DumpSignal, FailedCallSite, WatchdogStuck, CommError, PeerError, PortDown,
             SetupTimeout, StoreLost, Raised, Finished, Progress, Identity, GroupCreated, Communicator, HostAddress,
             DesyncLine, WorkerSignalled, WorkerExit, LauncherPresent, Restart, Cancelled, IgnoredTimeoutSetting,
             CallMismatch, Stack, RasLine, WorkerStarted, TaskExit, ProcessExit, NodeFailure, JobId, TestMark, Launched,
             KernelTimeout, LauncherError, UnknownAlarm, WorkerStuck, GilHeld>;

}  // namespace culprit

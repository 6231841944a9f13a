// The kinds of event that a log line can report. Each holds what was printed, and resolves nothing.
// A kind that many ranks print alike has operator==, which lets equal events share their memory.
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
  std::optional<int> group_size;  ///< By the ratio of a gather's or a scatter's output to its input.
};

/// An operation ran past its timeout.
struct Timeout {
  Work work;
  std::optional<Duration> ran_for;
  bool repeated = false;             ///< One of the copies that an exception prints of the first message.
  bool unnamed = false;              ///< It names no operation, as with Gloo or an unknown backend.
  bool before_recorder = false;      ///< In the wording of PyTorch 2.1 and older.
  bool guessed = false;              ///< An unknown error merely spoke of a timeout.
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

/// The rank was told to dump. The counters are its first group's, whichever group failed.
struct DumpSignal {
  /// Where a back end has a line for each, a process prints only one of them.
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
  std::optional<GroupRank> other;  ///< The first member that differs from the printer.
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

/// A line of a saved NCCL RAS report: one outlier, or how far the rest have come.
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
  std::optional<Rank> awaited;  ///< Whose key Gloo's default group waited for.
  std::string unreachable;      ///< The address that a peer gave, and that could not be reached.
};

/// The host of the key-value store is gone.
struct StoreLost {
  std::string host;
};

/// What an error says of the process that printed it. Only its own convicts a rank.
enum class Role : std::uint8_t {
  own,
  wait,          ///< It gave up waiting for another.
  after_effect,  ///< Something else had failed first.
  harmless,
};

/// How an error's role is known, the surest first.
enum class RoleBasis : std::uint8_t { signature, place, words, none };

/// Whether the same job, unchanged, is likely to get further.
enum class Outlook : std::uint8_t { unknown, no, maybe, yes, elsewhere };

/// What an error is, apart from who printed it and whether it was caught.
struct ErrorKind {
  Role role = Role::own;
  RoleBasis basis = RoleBasis::none;
  Outlook retry = Outlook::unknown;
  std::optional<Failure> shows;  ///< That a timer fired, that the transport failed, or that the job was cancelled.
  std::optional<Circumstance> fits;
  SharedText fix;
  bool of_whole_job = false;  ///< It says nothing against the rank that happened to print it.
  bool may_be_trap = false;   ///< A kernel that gives up waiting for a peer ends in this error too.
  SharedText signature;       ///< The name of the row that knows it.
};

/// An exception, or an error that ends the process as one would.
struct Raised {
  /// Whether the application's logger introduced the traceback, which shows that it was caught.
  enum class Logged : std::uint8_t { no, as_warning, as_error };

  SharedText text;  ///< "ValueError: ...".
  SharedText site;
  SharedText pattern;  ///< The site's own pattern that found it.
  ErrorKind kind;
  std::optional<Cause> cause;  ///< Only for the process's own error.
  bool fatal = false;          ///< Nothing caught it.
  bool presumed = false;       ///< `fatal` is judged from its outermost frame, or from its place at the end of the log.
  bool has_traceback = false;
  Logged logged = Logged::no;
  SharedText call;      ///< The innermost function of its traceback.
  SharedText own_site;  ///< The innermost frame outside any installed package, where `site` is inside one.
};

/// The error of a process that watches over the ranks and is none of them: a launcher, a driver, a server's front end.
struct LauncherError {
  Raised error;
};

/// A line that no pattern knows, and that sounds like trouble. It convicts nobody, and keeps others from convicting.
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

/// Work other than training, which often keeps one rank from its peers. It is only ever a hint.
enum class SideWork : std::uint8_t { none, saving, evaluating, preparing, loading, compiling, other };

/// A stretch of step lines from one origin. The source is the last of them.
struct Progress {
  std::int64_t step = 0;
  std::int64_t first_step = 0;
  std::optional<Duration> interval;     ///< Between the last two.
  std::optional<Duration> span;         ///< From the first that is dated to the last.
  bool is_bar = false;                  ///< A progress bar, which may count any other work than training.
  SideWork side_work = SideWork::none;  ///< By the bar's description. Such a bar shows life, and counts no steps.
  std::optional<Duration> stated_time;  ///< The sum of the step times that the lines state.
  std::int64_t stated_count = 0;
};

/// Whether this long between two step lines is more than a job with this pace takes, and enough to start it again.
inline bool is_pause(Duration elapsed, std::optional<Duration> pace) {
  constexpr Duration quickest_restart = std::chrono::seconds(30);
  return elapsed > quickest_restart + (2 * pace.value_or(Duration::zero()));
}

/// A process says who it is.
struct Identity {
  std::optional<Rank> rank;
  std::optional<int> world_size;
  std::string host;
  std::optional<Pid> pid;
  bool in_prose = false;  ///< No known program printed it, so the numbers may be about something else.
};

/// The size of the group in the line's prefix, and the printer's global rank.
struct GroupCreated {
  int size = 0;
  std::optional<Rank> rank;
};

/// NCCL set up a communicator. Its rank is global only if the communicator spans the world.
struct Communicator {
  GroupRank rank{};
  int size = 0;
  std::optional<BusId> gpu;
  std::optional<int> gpu_index;  ///< As nvidia-smi counts, which CUDA need not.
};

/// The last of NCCL's lines for each collective.
struct Launched {
  SharedText name;
  std::int64_t count = 0;  ///< Within its communicator.
};

/// The network address of the printer's host.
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
  bool after_sigkill = false;  ///< It showed only as the job was torn down; else it is why the launcher gave up.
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

/// Somebody saw a process end, and knows at most its pid or its rank.
struct ProcessExit {
  std::optional<Pid> pid;
  std::optional<int> code;
  bool out_of_memory = false;
  std::optional<Rank> rank;
  std::string host;  ///< Where the pid holds.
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
  // From its command, where a script echoes that.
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

  /// Slurm ends a step in which a task has failed in the words that it has for any cancellation.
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

// The stored name of every field. Digests outlive releases: a name is never changed or used again, and a field that a
// digest lacks keeps its default, which must mean "not known". docs/digest-format.md has the rest of the format.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <tuple>

#include "model/facts.hpp"

namespace culprit::stored {

/// The valid range of a stored number. Later stages index and subtract without checking again.
struct Bounds {
  std::int64_t least = 0;
  std::int64_t most = largest_count;
};

constexpr Bounds any_number{std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
constexpr Bounds exit_code{-1000, 1000};

template <typename Owner, typename Type>
struct Field {
  std::string_view name;
  Type Owner::* member;
  Bounds bounds{};
};

template <typename Owner, typename Type>
constexpr Field<Owner, Type> field(std::string_view name, Type Owner::* member, Bounds bounds = {}) {
  return {name, member, bounds};
}

/// A member that is stored apart, or not at all.
struct Elsewhere {};

/// One for each member of T; the codec does not compile otherwise.
template <typename T>
inline constexpr std::tuple<> fields{};

/// An enum's names, in the order of its values.
template <typename Enum>
inline constexpr std::array<std::string_view, 0> words{};

/// An event's name.
template <typename Kind>
inline constexpr std::string_view kind_name{};

// clang-format off
template <> inline constexpr std::array words<OperationKind>{"collective", "send", "receive", "batch"};
template <> inline constexpr std::array words<WorkerExit::Notice>{"first_on_node", "listed", "root_cause"};
template <> inline constexpr std::array words<TestMark::Kind>{
    "begins", "passed", "failed", "passes_follow", "failures_follow"};
template <> inline constexpr std::array words<Cause>{
    "none", "unknown", "host_stall", "early_exit", "collective_mismatch", "deadlock", "exception", "out_of_memory",
    "killed", "gpu_stall", "gpu_fault", "process_stall", "straggler", "fabric"};

template <> inline constexpr std::array words<Failure>{
    "none", "unknown", "watchdog_timeout", "heartbeat_stall", "rank_crash", "comm_error", "init_timeout", "hang",
    "cancelled"};
template <> inline constexpr std::array words<Circumstance>{
    "uneven_data", "rank_0_work", "checkpoint", "full_disk", "late_start", "branch"};
template <> inline constexpr std::array words<Role>{"own", "wait", "after_effect", "harmless"};
template <> inline constexpr std::array words<RoleBasis>{"signature", "place", "words", "none"};
template <> inline constexpr std::array words<Outlook>{"unknown", "no", "maybe", "yes", "elsewhere"};
template <> inline constexpr std::array words<DumpSignal::Trigger>{"unstated", "own_failure", "peer"};
template <> inline constexpr std::array words<Stack::Failure>{"none", "no_answer", "no_connection"};
template <> inline constexpr std::array words<UnknownAlarm::Kind>{"library_error", "death", "about_a_rank"};
template <> inline constexpr std::array words<SideWork>{
    "none", "saving", "evaluating", "preparing", "loading", "compiling", "other"};
template <> inline constexpr std::array words<Raised::Logged>{"no", "as_warning", "as_error"};

template <> inline constexpr std::tuple fields<FileFacts>{
    field("name", &FileFacts::name), field("pieces", &FileFacts::pieces), field("log", &FileFacts::log),
    field("dump", &FileFacts::dump), field("problems", &FileFacts::problems), field("host", &FileFacts::host),
    Elsewhere{}, field("hosts", &FileFacts::hosts), field("placements", &FileFacts::placements),
    field("context", &FileFacts::context)};
template <> inline constexpr std::tuple fields<NumberedLine>{
    field("line", &NumberedLine::line), field("text", &NumberedLine::text)};
template <> inline constexpr std::tuple fields<FilePiece>{
    field("name", &FilePiece::name), field("lines_before", &FilePiece::lines_before)};
template <> inline constexpr std::tuple fields<Log>{
    field("origins", &Log::origins), field("groups", &Log::groups), Elsewhere{}, field("has_gaps", &Log::has_gaps),
    field("in_container", &Log::in_container), field("last_lines", &Log::last_lines),
    field("plain_lines", &Log::plain_lines), field("usual_templates", &Log::usual_templates),
    field("frameworks", &Log::frameworks), field("checkpoints", &Log::checkpoints)};
template <> inline constexpr std::tuple fields<PlainLine>{
    field("line", &PlainLine::line), field("text", &PlainLine::text), field("time", &PlainLine::time),
    field("origins", &PlainLine::origins), field("is_new", &PlainLine::is_new),
    field("follows_last_step", &PlainLine::follows_last_step)};
template <> inline constexpr std::tuple fields<CheckpointLine>{
    field("line", &CheckpointLine::line), field("time", &CheckpointLine::time),
    field("is_complete", &CheckpointLine::is_complete)};
template <> inline constexpr std::tuple fields<LastLine>{
    field("line", &LastLine::line), field("text", &LastLine::text), field("origin", &LastLine::origin)};
template <> inline constexpr std::tuple fields<Origin>{
    field("rank", &Origin::rank), field("claimed", &Origin::claimed),
    field("claim_in_prose", &Origin::claim_in_prose), field("local", &Origin::local),
    field("local_spelt_rank", &Origin::local_spelt_rank), field("task", &Origin::task),
    field("pid", &Origin::pid, any_number), field("host", &Origin::host), field("stream", &Origin::stream)};
template <> inline constexpr std::tuple fields<GroupRef>{
    field("local_id", &GroupRef::local_id), field("name", &GroupRef::name),
    field("description", &GroupRef::description), field("rank", &GroupRef::rank)};
template <> inline constexpr std::tuple fields<Observation>{
    field("event", &Observation::event), field("line", &Observation::line), field("text", &Observation::text),
    field("time", &Observation::time), field("origin", &Observation::origin), field("group", &Observation::group),
    field("steps_so_far", &Observation::steps_so_far), field("folded", &Observation::folded)};
template <> inline constexpr std::tuple fields<Dump>{
    field("groups", &Dump::groups), field("calls", &Dump::calls), Elsewhere{}, field("traits", &Dump::traits),
    field("least_world_size", &Dump::least_world_size)};
template <> inline constexpr std::tuple fields<DumpGroup>{
    field("local_id", &DumpGroup::local_id), field("name", &DumpGroup::name),
    field("description", &DumpGroup::description), field("members", &DumpGroup::members),
    field("counters", &DumpGroup::counters), field("has_collectives", &DumpGroup::has_collectives),
    field("has_p2p", &DumpGroup::has_p2p), field("p2p_takes_numbers", &DumpGroup::p2p_takes_numbers)};
template <> inline constexpr std::tuple fields<DumpTraits>{
    field("wrapped", &DumpTraits::wrapped), field("filtered", &DumpTraits::filtered),
    field("overflowed", &DumpTraits::overflowed), field("cut", &DumpTraits::cut), field("gloo", &DumpTraits::gloo),
    field("hides_transfers", &DumpTraits::hides_transfers), field("timing", &DumpTraits::timing),
    field("mid_step", &DumpTraits::mid_step), field("entry_count", &DumpTraits::entry_count),
    field("timeout", &DumpTraits::timeout), field("newest", &DumpTraits::newest), field("moved", &DumpTraits::moved),
    field("hooked", &DumpTraits::hooked), field("retires_at_issue", &DumpTraits::retires_at_issue)};
template <> inline constexpr std::tuple fields<Call>{
    field("name", &Call::name), field("input_elements", &Call::input_elements, any_number),
    field("dtype", &Call::dtype), field("site", &Call::site), Elsewhere{}, field("shape", &Call::shape)};
template <> inline constexpr std::tuple fields<Counters>{
    field("enqueued", &Counters::enqueued), field("completed", &Counters::completed)};
template <> inline constexpr std::tuple fields<Work>{
    field("name", &Work::name), field("seq", &Work::seq), field("input_elements", &Work::input_elements, any_number),
    field("kind", &Work::kind), field("group_size", &Work::group_size)};

template <> inline constexpr std::array words<KernelEvent::Kind>{
    "boot", "xid", "switch_error", "oom_kill", "link_down", "link_up", "blocked_task", "storage_error", "lockup"};
template <> inline constexpr std::array words<Reading::Metric>{
    "lost", "needs_reset", "slowed", "clock", "thermal_time", "memory_errors", "nvlink_errors", "last_xid", "process",
    "port_down", "times_down", "symbol_errors", "pressure"};
template <> inline constexpr std::tuple fields<HostFacts>{
    field("name", &HostFacts::name), field("has_kernel_log", &HostFacts::has_kernel_log),
    field("events", &HostFacts::events), field("gpus", &HostFacts::gpus), field("devices", &HostFacts::devices),
    field("readings", &HostFacts::readings)};
template <> inline constexpr std::tuple fields<KernelEvent>{
    field("kind", &KernelEvent::kind), field("code", &KernelEvent::code), field("fatal", &KernelEvent::fatal),
    field("bus", &KernelEvent::bus), field("pid", &KernelEvent::pid, any_number), field("device", &KernelEvent::device),
    field("time", &KernelEvent::time), field("zone", &KernelEvent::zone), field("uptime", &KernelEvent::uptime),
    field("line", &KernelEvent::line), field("text", &KernelEvent::text)};
template <> inline constexpr std::tuple fields<GpuName>{
    field("bus", &GpuName::bus), field("index", &GpuName::index), field("uuid", &GpuName::uuid)};
template <> inline constexpr std::tuple fields<Reading>{
    field("metric", &Reading::metric), field("date_is_ambiguous", &Reading::date_is_ambiguous),
    field("device", &Reading::device), field("counter", &Reading::counter),
    field("value", &Reading::value, {0, any_number.most}), field("time", &Reading::time),
    field("until", &Reading::until), field("samples", &Reading::samples), field("line", &Reading::line),
    field("text", &Reading::text)};
template <> inline constexpr std::tuple fields<Placement>{
    field("host", &Placement::host), field("node", &Placement::node),
    field("by_kubernetes", &Placement::by_kubernetes), field("line", &Placement::line)};

template <> inline constexpr std::string_view kind_name<Seen> = "seen";
template <> inline constexpr std::string_view kind_name<Timeout> = "timeout";
template <> inline constexpr std::tuple fields<Timeout>{
    field("work", &Timeout::work), field("ran_for", &Timeout::ran_for), field("repeated", &Timeout::repeated),
    field("by_gloo", &Timeout::unnamed), field("absentees", &Timeout::absentees),
    field("before_recorder", &Timeout::before_recorder), field("guessed", &Timeout::guessed),
    field("may_recover", &Timeout::may_recover), field("library", &Timeout::library)};
template <> inline constexpr std::string_view kind_name<KernelTimeout> = "kernel_timeout";
template <> inline constexpr std::tuple fields<KernelTimeout>{
    field("self", &KernelTimeout::self), field("awaited", &KernelTimeout::awaited)};
template <> inline constexpr std::string_view kind_name<FailedWork> = "failed_work";
template <> inline constexpr std::tuple fields<FailedWork>{
    field("seq", &FailedWork::seq), field("counters", &FailedWork::counters)};
template <> inline constexpr std::string_view kind_name<DumpSignal> = "dump_signal";
template <> inline constexpr std::tuple fields<DumpSignal>{
    field("counters", &DumpSignal::counters), field("sender", &DumpSignal::sender),
    field("trigger", &DumpSignal::trigger)};
template <> inline constexpr std::string_view kind_name<FailedCallSite> = "failed_call_site";
template <> inline constexpr std::tuple fields<FailedCallSite>{field("site", &FailedCallSite::site)};
template <> inline constexpr std::string_view kind_name<WatchdogStuck> = "watchdog_stuck";
template <> inline constexpr std::tuple fields<WatchdogStuck>{field("period", &WatchdogStuck::period)};
template <> inline constexpr std::string_view kind_name<GilHeld> = "gil_held";
template <> inline constexpr std::string_view kind_name<CommError> = "comm_error";
template <> inline constexpr std::tuple fields<CommError>{
    field("work", &CommError::work), field("remote", &CommError::remote),
    field("peer_closed", &CommError::peer_closed), field("reached_barrier_as", &CommError::reached_barrier_as),
    field("may_recover", &CommError::may_recover)};
template <> inline constexpr std::string_view kind_name<CallMismatch> = "disagreement";
template <> inline constexpr std::tuple fields<CallMismatch>{
    field("own_call", &CallMismatch::own_call), field("self", &CallMismatch::self),
    field("other", &CallMismatch::other)};
template <> inline constexpr std::string_view kind_name<Stack> = "stack";
template <> inline constexpr std::tuple fields<Stack>{
    field("site", &Stack::site), field("in_collective", &Stack::in_collective), field("failure", &Stack::failure),
    field("periodic_at", &Stack::periodic_at), field("pid", &Stack::pid, any_number)};
template <> inline constexpr std::string_view kind_name<RasLine> = "ras_line";
template <> inline constexpr std::tuple fields<RasLine>{
    field("rank", &RasLine::rank), field("pid", &RasLine::pid, any_number), field("count", &RasLine::count),
    field("launched", &RasLine::launched, any_number), field("size", &RasLine::size), field("topic", &RasLine::topic)};
template <> inline constexpr std::string_view kind_name<PeerError> = "peer_error";
template <> inline constexpr std::tuple fields<PeerError>{
    field("address", &PeerError::address), field("closed", &PeerError::closed)};
template <> inline constexpr std::string_view kind_name<PortDown> = "port_down";
template <> inline constexpr std::string_view kind_name<SetupTimeout> = "setup_timeout";
template <> inline constexpr std::tuple fields<SetupTimeout>{
    field("world_size", &SetupTimeout::world_size), field("awaited", &SetupTimeout::awaited),
    field("unreachable", &SetupTimeout::unreachable)};
template <> inline constexpr std::string_view kind_name<StoreLost> = "store_lost";
template <> inline constexpr std::tuple fields<StoreLost>{field("host", &StoreLost::host)};
template <> inline constexpr std::string_view kind_name<Raised> = "raised";
template <> inline constexpr std::tuple fields<Raised>{
    field("text", &Raised::text), field("site", &Raised::site), field("cause", &Raised::cause),
    field("fatal", &Raised::fatal), field("presumed", &Raised::presumed), field("pattern", &Raised::pattern),
    field("kind", &Raised::kind), field("has_traceback", &Raised::has_traceback), field("logged", &Raised::logged),
    field("call", &Raised::call), field("own_site", &Raised::own_site),
    field("pattern_meaning", &Raised::pattern_meaning)};
template <> inline constexpr std::tuple fields<ErrorKind>{
    field("role", &ErrorKind::role), field("basis", &ErrorKind::basis), field("retry", &ErrorKind::retry),
    field("shows", &ErrorKind::shows), field("fits", &ErrorKind::fits), field("fix", &ErrorKind::fix),
    field("of_whole_job", &ErrorKind::of_whole_job), field("may_be_trap", &ErrorKind::may_be_trap),
    field("signature", &ErrorKind::signature)};
template <> inline constexpr std::string_view kind_name<LauncherError> = "launcher_error";
template <> inline constexpr std::tuple fields<LauncherError>{field("error", &LauncherError::error)};
template <> inline constexpr std::string_view kind_name<UnknownAlarm> = "unknown_alarm";
template <> inline constexpr std::tuple fields<UnknownAlarm>{field("kind", &UnknownAlarm::kind)};
template <> inline constexpr std::string_view kind_name<Finished> = "finished";
template <> inline constexpr std::tuple fields<Finished>{field("only_exited", &Finished::only_exited)};
template <> inline constexpr std::string_view kind_name<Progress> = "progress";
template <> inline constexpr std::tuple fields<Progress>{  // Stored digests may also hold "total".
    field("step", &Progress::step), field("first_step", &Progress::first_step),
    field("interval", &Progress::interval), field("span", &Progress::span), field("is_bar", &Progress::is_bar),
    field("side_work", &Progress::side_work), field("stated_time", &Progress::stated_time),
    field("stated_count", &Progress::stated_count)};
template <> inline constexpr std::string_view kind_name<Identity> = "identity";
template <> inline constexpr std::tuple fields<Identity>{
    field("rank", &Identity::rank), field("world_size", &Identity::world_size), field("host", &Identity::host),
    field("pid", &Identity::pid, any_number), field("in_prose", &Identity::in_prose)};
template <> inline constexpr std::string_view kind_name<GroupCreated> = "group_created";
template <> inline constexpr std::tuple fields<GroupCreated>{
    field("size", &GroupCreated::size), field("rank", &GroupCreated::rank)};
template <> inline constexpr std::string_view kind_name<Communicator> = "communicator";
template <> inline constexpr std::tuple fields<Communicator>{
    field("rank", &Communicator::rank), field("size", &Communicator::size), field("gpu", &Communicator::gpu),
    field("gpu_index", &Communicator::gpu_index)};
template <> inline constexpr std::string_view kind_name<Launched> = "launched";
template <> inline constexpr std::tuple fields<Launched>{
    field("name", &Launched::name), field("count", &Launched::count)};
template <> inline constexpr std::string_view kind_name<HostAddress> = "host_address";
template <> inline constexpr std::tuple fields<HostAddress>{field("address", &HostAddress::address)};
template <> inline constexpr std::string_view kind_name<DesyncLine> = "desync_line";
template <> inline constexpr std::tuple fields<DesyncLine>{
    field("ranks", &DesyncLine::ranks), field("lagging", &DesyncLine::lagging)};
template <> inline constexpr std::string_view kind_name<WorkerSignalled> = "worker_signalled";
template <> inline constexpr std::tuple fields<WorkerSignalled>{
    field("pid", &WorkerSignalled::pid, any_number), field("forced", &WorkerSignalled::forced)};
template <> inline constexpr std::string_view kind_name<WorkerStuck> = "worker_stuck";
template <> inline constexpr std::tuple fields<WorkerStuck>{
    field("pid", &WorkerStuck::pid, any_number), field("after_sigkill", &WorkerStuck::after_sigkill)};
template <> inline constexpr std::string_view kind_name<WorkerExit> = "worker_exit";
template <> inline constexpr std::tuple fields<WorkerExit>{
    field("notice", &WorkerExit::notice), field("code", &WorkerExit::code, exit_code),
    field("pid", &WorkerExit::pid, any_number), field("local", &WorkerExit::local), field("rank", &WorkerExit::rank),
    field("host", &WorkerExit::host), field("by_torchrun", &WorkerExit::by_torchrun)};
template <> inline constexpr std::string_view kind_name<WorkerStarted> = "worker_started";
template <> inline constexpr std::tuple fields<WorkerStarted>{
    field("pid", &WorkerStarted::pid, any_number), field("local", &WorkerStarted::local)};
template <> inline constexpr std::string_view kind_name<TaskExit> = "task_exit";
template <> inline constexpr std::tuple fields<TaskExit>{
    field("tasks", &TaskExit::tasks), field("code", &TaskExit::code, exit_code),
    field("out_of_memory", &TaskExit::out_of_memory), field("host", &TaskExit::host)};
template <> inline constexpr std::string_view kind_name<ProcessExit> = "process_exit";
template <> inline constexpr std::tuple fields<ProcessExit>{
    field("pid", &ProcessExit::pid, any_number), field("code", &ProcessExit::code, exit_code),
    field("out_of_memory", &ProcessExit::out_of_memory), field("rank", &ProcessExit::rank),
    field("host", &ProcessExit::host)};
template <> inline constexpr std::string_view kind_name<NodeFailure> = "node_failure";
template <> inline constexpr std::tuple fields<NodeFailure>{field("host", &NodeFailure::host)};
template <> inline constexpr std::string_view kind_name<JobId> = "job_id";
template <> inline constexpr std::tuple fields<JobId>{field("id", &JobId::id), field("at_start", &JobId::at_start)};
template <> inline constexpr std::string_view kind_name<TestMark> = "test_mark";
template <> inline constexpr std::tuple fields<TestMark>{
    field("kind", &TestMark::kind), field("name", &TestMark::name)};
template <> inline constexpr std::string_view kind_name<LauncherPresent> = "launcher_present";
template <> inline constexpr std::tuple fields<LauncherPresent>{
    field("first_rank", &LauncherPresent::first_rank), field("hides_workers", &LauncherPresent::hides_workers),
    field("node_count", &LauncherPresent::node_count)};
template <> inline constexpr std::string_view kind_name<Restart> = "restart";
template <> inline constexpr std::string_view kind_name<Cancelled> = "cancelled";
template <> inline constexpr std::tuple fields<Cancelled>{
    field("at", &Cancelled::at), field("reason", &Cancelled::reason), field("job_id", &Cancelled::job_id),
    field("by_launcher", &Cancelled::by_launcher), field("signal", &Cancelled::signal)};
template <> inline constexpr std::string_view kind_name<IgnoredTimeoutSetting> = "ignored_timeout_setting";
// clang-format on

}  // namespace culprit::stored

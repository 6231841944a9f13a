// PyTorch's ProcessGroupNCCL, 1.10 to 2.14, and the groups that copy it for HCCL and XCCL. Vendor builds mix the
// wordings, so no pattern depends on a version.
#include "logs/pattern.hpp"
#include "util/cursor.hpp"
#include "util/literal_search.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// What follows the key in the text, up to the next character that is not part of a word or number.
template <DigitFreeLiteral Key>
std::string_view value_after(std::string_view text) {
  const std::size_t start = cached_find<Key>(text);
  if (start == std::string_view::npos) {
    return {};
  }
  Cursor at(text.substr(start + Key.view().size()));
  return at.take_while([](char c) { return is_word(c) || c == '-'; });
}

/// As value_after(), but a number at the very end of a line may have been cut, and is not taken.
template <DigitFreeLiteral Key>
std::optional<std::int64_t> number_inside(std::string_view text) {
  const std::string_view value = value_after<Key>(text);
  return value.end() == text.end() ? std::nullopt : parse_integer(value);
}

/// An all-gather's output is its input once for each member, and a reduce-scatter's the other way round.
std::optional<int> find_group_size(const Work& work, std::optional<std::int64_t> output) {
  if (work.name != "all_gather" && work.name != "reduce_scatter") {
    return std::nullopt;
  }
  const std::int64_t part = (work.name == "all_gather" ? work.input_elements : output).value_or(0);
  const std::int64_t whole = (work.name == "all_gather" ? output : work.input_elements).value_or(0);
  return part > 0 && whole > part && whole % part == 0 ? as_size(whole / part) : std::nullopt;
}

/// The number in "Last enqueued NCCL work: 27", whatever the library.
template <DigitFreeLiteral Key>
std::optional<std::int64_t> counter_after(std::string_view text) {
  return number_inside<"work: ">(text.substr(std::min(cached_find<Key>(text), text.size())));
}

/// Most timeouts of a job are in the same operation, and share its name.
SharedText name_operation_type(std::string_view printed) {
  thread_local std::pair<std::string, SharedText> last;
  if (last.first != printed) {
    last = {std::string(printed), canonical_name(printed)};
  }
  return last.second;
}

/// "WorkNCCL(SeqNum=812, OpType=ALLREDUCE, NumelIn=3, NumelOut=3, Timeout(ms)=600000)"; older ones lack fields.
Work parse_work(std::string_view text) {
  Work work{
      .name = cached_contains<"Timeout(ms)">(text) ? name_operation_type(value_after<"OpType=">(text)) : SharedText(),
      .seq = as_sequence_number(number_inside<"SeqNum=">(text)),
      .input_elements = number_inside<"NumelIn=">(text)};
  if (work.name == "send") {
    work.kind = OperationKind::send;
  } else if (work.name == "recv") {
    work.kind = OperationKind::receive;
  } else if (work.name == "coalesced" && work.input_elements.value_or(0) == 0) {
    // A batch prints no size: 0, or an unsigned -1.
    work.kind = OperationKind::batch;
    work.input_elements.reset();
  }
  work.group_size = find_group_size(work, number_inside<"NumelOut=">(text));
  return work;
}

std::optional<Event> yield_timeout(const Match& match) {
  const Line& line = *match.line;
  const bool has_frame = line.frame == Frame::torch_cpp;
  const std::string_view library = value_after<"timeout: Work">(line.body);
  return Timeout{.work = parse_work(line.body),
                 .ran_for = as_duration(number_inside<"ran for ">(line.body)),
                 .repeated = cached_contains<"with exception", "what():", "Error:", "Original reason">(line.body),
                 .unnamed = cached_contains<"CCL operation timed out">(line.body),
                 .before_recorder = has_frame && !line.frame_has_time && !line.origin.rank,
                 .library = library == "NCCL" ? SharedText() : SharedText(clip(library, 8))};
}

std::optional<Event> yield_failed_work(const Match& match) {
  return FailedWork{as_sequence_number(match.number(1)), make_counters(match.number(2), match.number(3))};
}

std::optional<Event> yield_dump_signal(const Match& match) {
  const std::string_view body = match.line->body;
  auto sender = number_inside<"from  rank ">(body);
  sender = sender ? sender : number_inside<"from rank ">(body);
  return DumpSignal{make_counters(counter_after<"ast enqueued ">(body), counter_after<"ast completed ">(body)),
                    as_rank(sender)};
}

std::optional<Event> yield_comm_error(const Match& match) {
  const std::string_view body = match.line->body;
  return CommError{.work = contains(body, "CCL(SeqNum=") || contains(body, "WorkNCCL(")
                               ? std::optional(parse_work(body))
                               : std::nullopt,
                   .remote = contains(body, "remote process exited")};
}

/// "#2 evaluate from /srv/train/train.py:194". Most lines of a failure are these, so no regex reads them.
std::optional<Event> yield_call_site(const Match& match) {
  const std::string_view body = match.line->body;
  Cursor at(body);
  const auto function =
      at.take_until("#", body.size()) && at.number() && at.skip(" ") ? at.take_until(" from ", 200) : std::nullopt;
  const std::size_t colon = at.rest().rfind(':');
  if (!function || colon == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view file = at.rest().substr(0, colon);
  const std::optional<std::int64_t> line = parse_integer(at.rest().substr(colon + 1));
  if (!line || is_library_frame(file) || contains(file, " ") || contains(*function, " ")) {
    return std::nullopt;
  }
  return FailedCallSite{format_site(file, *line, *function)};
}

std::optional<Event> yield_exited(const Match& /*match*/) { return Finished{.only_exited = true}; }

std::optional<Event> desync_line(std::string_view list, bool lagging) {
  return DesyncLine{parse_group_ranks(list), lagging};
}

std::vector<Pattern> timeout_patterns() {
  return {
      {.id = "collective-timeout",
       .needle = "aught collective operation timeout: ",
       .yield = yield_timeout,
       .samples =
           {"[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=28, OpType=ALLREDUCE, "
            "NumelIn=8388608, NumelOut=8388608, Timeout(ms)=10000) ran for 10018 milliseconds before timing out.",
            "RuntimeError: [Rank 1] Caught collective operation timeout: WorkNCCL(SeqNum=5, OpType=BROADCAST, "
            "TensorShape=[4], Timeout(ms)=1800000) ran for 1800004 milliseconds before timing out.",
            "[Rank 2] Watchdog caught collective operation timeout: WorkHCCL(SeqNum=7, OpType=_ALLGATHER_BASE, "
            "NumelIn=4, NumelOut=64, Timeout(ms)=10000) ran for 10018 milliseconds before timing out.",
            "Watchdog caught collective operation timeout: NCCL operation timed out"},
       .near_misses = {"setting collective operation timeout to 600 s"}},
      {.id = "blocking-wait-timeout",
       .needle = "timed out in blocking wait",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Timeout{.work = parse_work(match.line->body), .repeated = true};
       },
       .samples = {"[Rank 3] Work WorkNCCL(SeqNum=26, OpType=ALLREDUCE, NumelIn=4, NumelOut=4, Timeout(ms)=10000) "
                   "timed out in blocking wait."}},
      {.id = "counters-to-2.5",
       .needle = ", last enqueued ",
       .regex = R"(work: (\d+), last enqueued \w+ work: (-?\d+), last completed \w+ work: (-?\d+)\.)",
       .yield = yield_failed_work,
       .samples = {"[PG 0 Rank 0] Timeout at NCCL work: 31, last enqueued NCCL work: 35, last completed NCCL work: 30.",
                   "[PG 1 Rank 0] Exception (either an error or timeout) detected by watchdog at work: 1, last "
                   "enqueued NCCL work: 1, last completed NCCL work: -1."}},
      {.id = "counters",
       .needle = "failure detected by watchdog",
       .regex = R"(sequence id: (\d+) PG status: last enqueued work: (-?\d+),.* last completed work: (-?\d+))",
       .yield = yield_failed_work,
       .samples = {"[PG ID 0 PG GUID 0(default_pg) Rank 0]  failure detected by watchdog at work sequence id: 28 PG "
                   "status: last enqueued work: 31, last completed work: 27",
                   "failure detected by watchdog at work sequence id: 28 PG status: last enqueued work: 31, last "
                   "started work: 28 (ALLREDUCE), last completed work: 27"}},
      {.id = "dump-signal",
       .needle = "dump the debug info",
       .regex = R"(Received a (?:global )?(?:dump signal|timeout))",
       .yield = yield_dump_signal,
       .samples = {"Received a dump signal due to a collective timeout from  rank 3 and we will try our best to dump "
                   "the debug info. Last enqueued NCCL work: 27, last completed NCCL work: 27.This is most likely",
                   "Received a global dump signal from rank 3, and will start to dump the debug info. Last enqueued "
                   "NCCL work: 27, last completed NCCL work: 27.",
                   "Received a global dump signal from rank 3, and will start to dump the debug info. Last enqueued "
                   "HCCL work: 9, last completed HCCL work: 8.",
                   "Received a global timeout from another rank and will start to dump the debug info."},
       .near_misses = {"ProcessGroupNCCL preparing to dump debug info. Include stack trace: 1"}},
      {.id = "failed-call-site",
       .needle = ".py:",
       .yield = yield_call_site,
       .frequency = Frequency::routine,
       .samples = {"#2 evaluate from /srv/train/train.py:194"},
       .near_misses = {"#0 all_reduce from /usr/lib/python3/site-packages/torch/distributed/distributed_c10d.py:3007"}},
      {.id = "desync-lagging",
       .needle = "but didn't join collective",
       .regex = R"(\[([\d, ]+)\] finished collective)",
       .yield = [](const Match& match) { return desync_line(match[1], true); },
       .samples = {"\t     [1] finished collective #25, but didn't join collective #26 (count from 1)"},
       .near_misses = {"\t   - [0, 1, 2] joined but didn't finish collective #26 (count from 1)"}},
      {.id = "desync-never-joined",
       .needle = "They never joined any collectives",
       .regex = R"(ranks \[([\d, ]+)\] are the lagging)",
       .yield = [](const Match& match) { return desync_line(match[1], true); },
       .samples =
           {"\t - To our best knowledge, ranks [2, 3] are the lagging ranks that caused this timeout. They never "
            "joined any collectives"}},
      {.id = "desync-snapshot",
       .needle = "] started ",
       .regex = R"(\s\s\[([\d, ]+)\] started [A-Z_]+$)",
       .yield = [](const Match& match) { return desync_line(match[1], false); },
       .frequency = Frequency::routine,
       .samples = {"\t     [0, 2, 3] started ALLREDUCE"},
       .near_misses = {"[3] started loading"}},
  };
}

std::vector<Pattern> other_patterns() {
  return {
      {.id = "watchdog-stuck",
       .needle = "watchdog got stuck for ",
       .regex = R"(stuck for (\d{1,9}) ?seconds)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return WatchdogStuck{std::chrono::seconds(match.number(1).value_or(0))};
       },
       .samples = {"ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress in monitoring"}},
      {.id = "gil-held",
       .needle = "Could not acquire GIL within",
       .yield = yield_plain<GilHeld>,
       .frequency = Frequency::repeated,
       .samples = {"[PG ID 0 PG GUID 0(default_pg) Rank 3] Could not acquire GIL within 300 ms on exit, possible GIL "
                   "induced hang"}},
      {.id = "heartbeat-timeout",
       .needle = "Heartbeat monitor timed out!",
       .yield = yield_plain<WatchdogStuck>,
       .samples = {"[PG 0 Rank 3] Heartbeat monitor timed out! Process will be terminated after dumping debug info."}},
      {.id = "watchdog-hang-abort",
       .needle = "due to ProcessGroupNCCL watchdog hang",
       .yield = yield_plain<WatchdogStuck>,
       .samples = {"Terminating the process after attempting to dump debug info, due to ProcessGroupNCCL watchdog "
                   "hang."},
       .near_misses = {"Terminating the process after attempting to dump debug info, due to collective timeout or "
                       "exception."}},
      {.id = "nccl-error",
       .needle = "NCCL error: ",
       .yield = yield_comm_error,
       .samples = {"[Rank 3] Collective WorkNCCL(SeqNum=26, OpType=ALLREDUCE, NumelIn=4, NumelOut=4, "
                   "Timeout(ms)=60000) raised the following async exception: NCCL error: remote process exited or "
                   "there was a network error, NCCL version 2.21.5"}},
      {.id = "nccl-call-error",
       .needle = "NCCL error in: ",
       .yield = yield_comm_error,
       .samples = {"torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error"}},
      {.id = "watchdog-exception",
       .needle = "watchdog thread terminated with exception: ",
       .regex = R"(terminated with exception: (.+))",
       .yield = yield_fatal_error,
       .samples = {"[PG 0 Rank 0] Process group watchdog thread terminated with exception: CUDA error: an illegal "
                   "memory access was encountered"}},
      {.id = "group-created",
       .needle = "ProcessGroupNCCL initialization options",
       .regex = R"(options: size: (\d+), global rank: (\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         const std::optional<int> size = as_size(match.number(1));
         return size ? std::optional<Event>(GroupCreated{*size, as_rank(match.number(2))}) : std::nullopt;
       },
       .samples = {"[PG ID 0 PG GUID 0 Rank 2] ProcessGroupNCCL initialization options: size: 4, global rank: 2, "
                   "TIMEOUT(ms): 10000"}},
      {.id = "exit-without-destroy",
       .needle = "destroy_process_group() was not called",
       .yield = yield_exited,
       .samples = {"Warning: WARNING: destroy_process_group() was not called before program exit, which can leak"}},
      {.id = "exit-without-destroy-to-2.5",
       .needle = "process group has NOT been destroyed",
       .yield = yield_exited,
       .samples = {"Warning: WARNING: process group has NOT been destroyed before we destruct ProcessGroupNCCL."}},
  };
}

}  // namespace

std::vector<Pattern> process_group_patterns() {
  std::vector<Pattern> patterns = timeout_patterns();
  append(patterns, other_patterns());
  return patterns;
}

}  // namespace culprit

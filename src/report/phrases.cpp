#include "report/phrases.hpp"

#include <algorithm>
#include <array>

#include "report/rank_table.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::string_view explain_cause(Cause cause) {
  switch (cause) {
    case Cause::host_stall:
      return "host stall: alive, but issued no collective";
    case Cause::early_exit:
      return "early exit: left while the others had work to do";
    case Cause::collective_mismatch:
      return "collective mismatch: the ranks made different calls";
    case Cause::deadlock:
      return "deadlock: ranks wait for one another";
    case Cause::exception:
      return "exception: an error that nothing caught";
    case Cause::out_of_memory:
      return "out of memory";
    case Cause::killed:
      return "killed: a signal or a lost node took the process";
    case Cause::gpu_stall:
      return "GPU stall: the work was issued, and the GPU did not get through it";
    case Cause::gpu_fault:
      return "GPU fault: a CUDA error, or an Xid";
    case Cause::process_stall:
      return "process stall: the whole process froze";
    case Cause::straggler:
      return "straggler: it came, but too late";
    case Cause::fabric:
      return "fabric: the ranks were there, and the transport failed";
    case Cause::unknown:
    case Cause::none:
      break;
  }
  return "not in these files";
}

std::string explain_circumstance(Circumstance circumstance) {
  constexpr std::array words = {"uneven data",  "work that only rank 0 does",       "a checkpoint", "a full disk",
                                "a late start", "a branch that not every rank took"};
  return words.at(static_cast<std::size_t>(circumstance));
}

std::string describe_idle_time(std::int64_t seconds) {
  constexpr std::int64_t hour = 3600;
  if (seconds < 2 * hour) {
    return seconds < 120 ? fmt::format("{} GPU-seconds", seconds) : fmt::format("{} GPU-minutes", (seconds + 30) / 60);
  }
  return fmt::format("{} GPU-hours", (seconds + (hour / 2)) / hour);
}

std::string describe_failure(const Diagnosis& diagnosis) {
  const Timeline& timeline = diagnosis.timeline;
  std::string text = spaced(to_string(diagnosis.failure));
  if (timeline.noticed_at) {
    text += (diagnosis.failure == Failure::hang ? ", stopped at " : " at ") + *timeline.noticed_at;
  }
  if (timeline.stuck_since) {
    constexpr std::size_t date_length = std::string_view("12-25 ").size();
    const bool same_day =
        timeline.noticed_at && timeline.noticed_at->starts_with(timeline.stuck_since->substr(0, date_length));
    text += "; stuck since " + timeline.stuck_since->substr(same_day ? date_length : 0);
  }
  if (timeline.last_step) {
    text += fmt::format(", after step {}", *timeline.last_step);
  }
  return timeline.idle_gpu_seconds > 0 ? text + "; " + describe_idle_time(*timeline.idle_gpu_seconds) + " idle" : text;
}

std::string list_nodes(const std::vector<HostOrder>& hosts) { return join(transformed(hosts, &HostOrder::node), ", "); }

std::string describe_wait(const WaitLink& link) {
  return fmt::format("wait{} for {} in {}{}", link.ranks.size() == 1 ? "s" : "", name_ranks(link.waits_for),
                     link.operation, link.group ? " (" + *link.group + ")" : "");
}

}  // namespace

std::string describe_plan(const Plan& plan) {
  const std::string without = plan.exclude.empty() ? "" : " without " + list_nodes(plan.exclude);
  const std::string avoid = plan.exclude.empty() ? "" : "; avoid " + list_nodes(plan.exclude) + " for now";
  switch (plan.action) {
    case Action::drain_host:
      return fmt::format("drain {}, and restart{}", list_nodes(plan.drain), without);
    case Action::restart:
      return fmt::format("restart{}{}", without, plan.retry == Retry::yes ? "" : "; it may happen again");
    case Action::fix_job:
      return "fix the job: a restart would fail the same way" + avoid;
    case Action::check_fabric:
      return "check the fabric" + avoid;
    case Action::collect_more:
      return "collect more" + avoid;
    case Action::none:
      break;
  }
  return "none" + avoid;
}

std::string describe_position(std::optional<int> local_rank, const Coordinates& coordinates) {
  std::vector<std::string> parts;
  for (const auto& [name, position] :
       {std::pair("local", local_rank), std::pair("tensor-parallel", coordinates.tensor),
        std::pair("pipeline", coordinates.pipeline), std::pair("data-parallel", coordinates.data)}) {
    if (position) {
      parts.push_back(fmt::format("{} rank {}", name, *position));
    }
  }
  return join(parts, ", ");
}

std::vector<TableRow> describe_verdict(const Diagnosis& diagnosis) {
  std::vector<TableRow> rows = {{{"failure", describe_failure(diagnosis)}},
                                {{"cause", std::string(explain_cause(diagnosis.cause))}}};
  if (const std::optional<KnownError>& error = diagnosis.known_error; error && !error->meaning.empty()) {
    rows.push_back({{"known error", fmt::format("{}: {}", error->id, error->meaning)}});
  }
  if (diagnosis.culprits.size() == 1) {
    const Party& culprit = diagnosis.culprits.front();
    if (const std::string place = describe_position(culprit.local_rank, culprit.coordinates);
        culprit.rank && !place.empty() && place != fmt::format("local rank {}", *culprit.rank)) {
      rows.push_back({{fmt::format("rank {}", *culprit.rank), place}});
    }
  }
  if (!diagnosis.fits.empty()) {
    rows.push_back({{"fits", join(transformed(diagnosis.fits, explain_circumstance), "; ")}});
  }
  if (const std::string fates = has_counters(diagnosis) ? "" : describe_fates(diagnosis); !fates.empty()) {
    rows.push_back({{"ranks", fates}});
  }
  rows.push_back({{"confidence", fmt::format("{}{}", to_string(diagnosis.confidence),
                                             diagnosis.rule ? " (rule " + *diagnosis.rule + ")" : "")}});
  rows.push_back({{"action", describe_plan(diagnosis.plan)}});
  return rows;
}

std::vector<TableRow> table_of_waits(const std::vector<WaitLink>& waits, std::size_t most) {
  std::vector<TableRow> rows;
  for (std::size_t index = 0; index < std::min(most, waits.size()); ++index) {
    rows.push_back({{name_ranks(waits[index].ranks), describe_wait(waits[index])}});
  }
  if (waits.size() > most) {
    rows.push_back({{fmt::format("and {} further out", counted(waits.size() - most, "link"))}, Style::faint});
  }
  return rows;
}

std::vector<TableRow> table_of_calls(const std::vector<CallVariant>& calls) {
  std::vector<TableRow> rows;
  const bool has_shapes = std::ranges::any_of(calls, [](const CallVariant& call) { return call.shape.has_value(); });
  if (!calls.empty()) {
    rows.push_back(
        {{"ranks", "operation", has_shapes ? "elements, shape" : "elements", "dtype", "call site"}, Style::faint});
  }
  for (const CallVariant& call : calls) {
    rows.push_back(
        {{fold_numbers(call.ranks, 24), call.operation,
          (call.elements ? std::to_string(*call.elements) : "-") + (call.shape ? " " + *call.shape : ""),
          call.dtype.value_or("-"), call.call_site.value_or("-") + (call.usual ? "  (as in earlier steps)" : "")},
         &call == calls.data() && calls.back().usual ? Style::alert : Style::plain});
  }
  return rows;
}

std::string_view heading_of_leads(const Diagnosis& diagnosis) {
  return diagnosis.culprits.empty() ? "Leads (not proof, and no culprit)" : "Leads on why (not proof)";
}

bool is_straggler(const Diagnosis& diagnosis, int rank) {
  return std::ranges::any_of(diagnosis.stragglers, [&](const Straggler& one) { return one.party.rank == rank; });
}

std::string describe_straggler(const Straggler& straggler) {
  std::string text = straggler.summary;
  for (const std::string& note : straggler.notes) {
    text += " " + note;
  }
  return text;
}

std::string describe_coverage(const Diagnosis& diagnosis) {
  const Coverage& coverage = diagnosis.coverage;
  std::string text = "Read " + (coverage.logs == 0 ? "no logs" : counted(coverage.logs, "log"));
  if (coverage.dumps == 0) {
    text += " and no dumps";
  } else {
    text += diagnosis.world_size ? fmt::format(" and {} of {} dumps", coverage.dumps, *diagnosis.world_size)
                                 : " and " + counted(coverage.dumps, "dump");
  }
  if (coverage.host_files > 0) {
    text += ", with " + counted(coverage.host_files, "host file");
  }
  if (coverage.logs > 0 && !coverage.ranks_without_log.empty()) {
    text += "; no log of " + name_ranks(coverage.ranks_without_log);
  }
  if (coverage.dumps > 0 && !coverage.ranks_without_dump.empty()) {
    text += "; no dump of " + name_ranks(coverage.ranks_without_dump);
  }
  if (!coverage.logs_begun_mid_run.empty()) {
    text += fmt::format("; {} begins mid-run", coverage.logs_begun_mid_run.front());
  }
  return text + ".";
}

std::string describe_place(const Evidence& evidence) {
  return evidence.line ? fmt::format("{}:{}", evidence.file, *evidence.line) : evidence.file;
}

}  // namespace culprit

#include "report/history_tables.hpp"

#include <algorithm>

#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::string describe_span(std::int64_t seconds) {
  constexpr std::int64_t minute = 60;
  constexpr std::int64_t hour = 60 * minute;
  constexpr std::int64_t day = 24 * hour;
  if (seconds < 2 * hour) {
    return seconds < 2 * minute ? fmt::format("{} s", seconds) : fmt::format("{} min", (seconds + 30) / minute);
  }
  const bool in_days = seconds >= 3 * day;
  return fmt::format("{:.1f} {}", static_cast<double>(seconds) / static_cast<double>(in_days ? day : hour),
                     in_days ? "days" : "h");
}

std::vector<std::string> cells_of(const Tally& tally) {
  return {std::to_string(tally.jobs), std::to_string(tally.incidents), gpu_hours(tally.lost_gpu_seconds),
          tally.without_lost > 0 ? std::to_string(tally.without_lost) : "", gpu_hours(tally.unsaved_gpu_seconds)};
}

/// A fingerprint is long, so it goes last, where it can be cut.
TableRow row_of(std::string name, std::vector<std::string> cells, bool name_is_last, Style style = Style::plain) {
  cells.insert(name_is_last ? cells.end() : cells.begin(), std::move(name));
  return {std::move(cells), style};
}

std::vector<std::string> tally_headings() { return {"jobs", "incidents", "lost GPU-h", "no figure", "unsaved GPU-h"}; }

void note_rows_left_out(std::vector<TableRow>& rows, std::size_t all, std::size_t most) {
  if (all > most) {
    rows.push_back({{fmt::format("and {} more", all - most)}});
  }
}

std::string percent(double share) { return fmt::format("{:.{}f}%", 100 * share, share < 0.1 ? 1 : 0); }

}  // namespace

std::string gpu_hours(std::optional<std::int64_t> gpu_seconds) {
  if (!gpu_seconds) {
    return "-";
  }
  const double hours = static_cast<double>(*gpu_seconds) / 3600;
  if (hours < 100) {
    return hours > 0 && hours < 0.01 ? "<0.01" : fmt::format("{:.{}f}", hours, hours < 1 ? 2 : 1);
  }
  std::string digits = fmt::format("{:.0f}", hours);
  for (std::ptrdiff_t at = std::ssize(digits) - 3; at > 0; at -= 3) {
    digits.insert(at, ",");
  }
  return digits;
}

std::vector<std::string> describe_cost(const History& history) {
  const CostSummary& cost = history.cost;
  const Tally& total = cost.total;
  if (total.incidents == 0) {
    return {};
  }
  std::string lost = fmt::format("{} of {} failed, in {}.", total.jobs, counted(history.jobs, "job"),
                                 counted(total.incidents, "incident"));
  if (total.lost_gpu_seconds) {
    lost += fmt::format(" They stood for {} GPU-hours before they ended.", gpu_hours(total.lost_gpu_seconds));
  }
  if (total.without_lost > 0) {
    lost += fmt::format(" The files give no figure for {}.", counted(total.without_lost, "incident"));
  }
  if (total.lower_bounds > 0) {
    lost += fmt::format(" For {}, no file states the job's size, and only the ranks that were seen count.",
                        counted(total.lower_bounds, "incident"));
  }
  std::vector<std::string> sentences = {lost};
  sentences.push_back(
      total.unsaved_gpu_seconds
          ? fmt::format("Apart from that, {} GPU-hours of work were unsaved, in the {} whose logs show a checkpoint.",
                        gpu_hours(total.unsaved_gpu_seconds),
                        counted(total.incidents - total.without_unsaved, "incident"))
          : "No log shows a checkpoint, so the unsaved work is not known.");
  if (cost.mtbf_seconds) {
    sentences.push_back(fmt::format(
        "The mean time between failures is {} of a job's running{}.", describe_span(*cost.mtbf_seconds),
        cost.mean_gap_seconds ? "; by the calendar, one came every " + describe_span(*cost.mean_gap_seconds) : ""));
  }
  return sentences;
}

std::vector<TableRow> table_of_causes(const CostSummary& cost, std::size_t most) {
  std::vector<TableRow> rows = {row_of("cause", tally_headings(), false, Style::faint)};
  for (std::size_t index = 0; index < std::min(most, cost.by_cause.size()); ++index) {
    rows.push_back(row_of(spaced(cost.by_cause[index].name.value_or("")), cells_of(cost.by_cause[index].tally), false));
  }
  note_rows_left_out(rows, cost.by_cause.size(), most);
  return rows;
}

std::vector<TableRow> table_of_fingerprints(const CostSummary& cost, std::size_t most) {
  std::vector<TableRow> rows = {row_of("fingerprint", tally_headings(), true, Style::faint)};
  for (std::size_t index = 0; index < std::min(most, cost.by_fingerprint.size()); ++index) {
    const CostGroup& group = cost.by_fingerprint[index];
    // Drop the keys, so that the fingerprint fits on a line.
    std::vector<std::string> values;
    const std::string fingerprint = group.name.value_or("(none)");
    for (const std::string_view part : split(fingerprint, " ")) {
      values.emplace_back(part.substr(part.find('=') + 1));
    }
    rows.push_back(row_of(join(values, " "), cells_of(group.tally), true));
  }
  note_rows_left_out(rows, cost.by_fingerprint.size(), most);
  return rows;
}

std::vector<TableRow> table_of_nodes(const History& history, std::size_t most) {
  const std::vector<NodeCost>& nodes = history.cost.by_node;
  std::vector<TableRow> rows = {row_of("node", tally_headings(), false, Style::faint)};
  append(rows.back().cells, {"share of blame", "share of runs"});
  for (std::size_t index = 0; index < std::min(most, nodes.size()); ++index) {
    const NodeCost& node = nodes[index];
    const bool is_offender =
        std::ranges::find(history.offenders, node.node, &Offender::node) != history.offenders.end();
    rows.push_back(row_of(node.node.value_or("(no node blamed)"), cells_of(node.tally), false,
                          is_offender ? Style::alert : Style::plain));
    append(rows.back().cells, {node.node ? percent(node.blame_share) : "",
                               node.node ? percent(node.run_share) + (is_offender ? "  <- offender" : "") : ""});
  }
  note_rows_left_out(rows, nodes.size(), most);
  return rows;
}

std::string describe_culprits(const Attempt& attempt) {
  std::vector<int> ranks = ranks_in(attempt.culprits);
  std::vector<std::string> hosts;
  for (const Party& culprit : attempt.culprits) {
    if (culprit.host) {
      hosts.push_back(culprit.node.value_or(*culprit.host));
    }
  }
  sort_unique(ranks);
  sort_unique(hosts);
  const std::string place = hosts.size() == 1 ? hosts.front() : counted(hosts.size(), "host");
  if (ranks.empty()) {
    return hosts.empty() ? "-" : place;
  }
  return name_ranks(ranks) + (hosts.empty() ? "" : " on " + place);
}

std::string describe_reading(const History& history) {
  const int outside = history.jobs_outside_period;
  return fmt::format("Read {}{}.", counted(history.jobs, "job"),
                     outside > 0 ? fmt::format(", and left out {} outside the period", outside) : "");
}

}  // namespace culprit

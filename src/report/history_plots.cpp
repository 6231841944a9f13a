#include "report/history_plots.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "report/escape.hpp"
#include "report/history_tables.hpp"
#include "report/html/figures.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr int plot_left = 190;
constexpr int plot_row = 26;

std::string row_label(std::string_view text, int row, bool is_alert = false) {
  constexpr std::size_t longest = 24;
  return fmt::format(R"(<text x="{}" y="{}" text-anchor="end"{}>{}</text>)", plot_left - 10, (row * plot_row) + 18,
                     is_alert ? R"( class="alert")" : "", escape_markup(clip(text, longest)));
}

std::optional<std::chrono::sys_seconds> clock_of(const Attempt& attempt) {
  const std::optional<TypedTime> time = parse_time(attempt.times.noticed.value_or(attempt.times.ended.value_or("")));
  return time ? std::optional(time->clock) : std::nullopt;
}

/// Whole hours or days, cut into columns.
class TimeAxis {
 public:
  static constexpr int columns = 84;

  TimeAxis(std::chrono::sys_seconds first, std::chrono::sys_seconds last) {
    constexpr std::int64_t most_ticks = 8;
    constexpr std::array steps = {1, 3, 6, 12, 24, 2 * 24, 7 * 24, 14 * 24};
    const std::int64_t least = (std::chrono::ceil<std::chrono::hours>(last - first).count() / most_ticks) + 1;
    const auto* const step = std::ranges::lower_bound(steps, least);
    step_ = std::chrono::hours(step != steps.end() ? *step : ((least / 24) + 1) * 24);
    const std::chrono::seconds unit = std::min<std::chrono::seconds>(step_, std::chrono::days(1));
    start_ = first - (first.time_since_epoch() % unit);
    ticks_ = ((last - start_) / step_) + 1;
  }

  int column_of(std::chrono::sys_seconds time) const {
    return static_cast<int>((time - start_) * columns / (step_ * ticks_));
  }
  static double x_of(double column) { return plot_left + (column * (figure_width - plot_left - 50) / columns); }

  std::string draw(int height) const {
    const bool spans_years = step_ * ticks_ > std::chrono::days(300);
    std::string svg;
    for (std::int64_t tick = 0; tick <= ticks_; ++tick) {
      const std::chrono::sys_seconds time = start_ + (step_ * tick);
      const std::chrono::sys_days day = std::chrono::floor<std::chrono::days>(time);
      const std::chrono::year_month_day date(day);
      const std::string hour = fmt::format(" {:02}:00", std::chrono::floor<std::chrono::hours>(time - day).count());
      svg += fmt::format(
          R"(<path class="grid" d="M{0:.1f} 0V{1}"/><text class="axis" x="{0:.1f}" y="{2}" text-anchor="middle">{6}{3:02}-{4:02}{5}</text>)",
          x_of(static_cast<double>(tick * columns) / static_cast<double>(ticks_)), height, height + 18,
          static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
          step_ < std::chrono::days(1) ? hour : "",
          spans_years ? fmt::format("{}-", static_cast<int>(date.year())) : "");
    }
    return svg;
  }

 private:
  std::chrono::sys_seconds start_;
  std::chrono::seconds step_{};
  std::int64_t ticks_ = 1;
};

/// The most blamed nodes, with a row for all the others and one for no node.
class NodeRows {
 public:
  explicit NodeRows(std::vector<NodeCost> nodes) {
    constexpr std::size_t most_rows = 16;
    const bool has_unblamed = std::erase_if(nodes, [](const NodeCost& node) { return !node.node; }) > 0;
    std::ranges::stable_sort(nodes, std::greater(), [](const NodeCost& node) { return node.tally.incidents; });
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      rows_[nodes[index].node.value_or("")] = static_cast<int>(std::min(index, most_rows));
      if (index <= most_rows) {
        const bool is_alone = index < most_rows || nodes.size() == most_rows + 1;
        labels.push_back(is_alone ? nodes[index].node.value_or("")
                                  : fmt::format("{} other nodes", nodes.size() - most_rows));
      }
    }
    if (has_unblamed) {
      labels.emplace_back("(no node blamed)");
    }
  }

  std::vector<int> rows_of(const Attempt& attempt) const {
    std::vector<int> rows;
    for (const Party& culprit : attempt.culprits) {
      const auto row = rows_.find(culprit.node.value_or(""));
      if (row != rows_.end() && std::ranges::find(rows, row->second) == rows.end()) {
        rows.push_back(row->second);
      }
    }
    return rows.empty() ? std::vector{static_cast<int>(labels.size()) - 1} : rows;
  }

  std::vector<std::string> labels;

 private:
  std::map<std::string, int> rows_;
};

}  // namespace

std::string plot_cost_by_cause(const CostSummary& cost) {
  std::int64_t widest = 0;
  for (const CostGroup& group : cost.by_cause) {
    widest = std::max(widest, group.tally.lost_gpu_seconds.value_or(0) + group.tally.unsaved_gpu_seconds.value_or(0));
  }
  if (widest == 0) {
    return "";
  }
  const auto width_of = [&](std::optional<std::int64_t> seconds) {
    constexpr int room_for_text = 200;
    return static_cast<double>(seconds.value_or(0)) * (figure_width - plot_left - room_for_text) /
           static_cast<double>(widest);
  };
  std::string svg;
  int row = 0;
  for (const auto& [name, tally] : cost.by_cause) {
    const double lost = width_of(tally.lost_gpu_seconds);
    const double unsaved = width_of(tally.unsaved_gpu_seconds);
    const std::string figure = (tally.lost_gpu_seconds ? gpu_hours(tally.lost_gpu_seconds) : "no figure") +
                               (tally.unsaved_gpu_seconds ? " + " + gpu_hours(tally.unsaved_gpu_seconds) : "");
    svg +=
        row_label(spaced(name.value_or("")), row) +
        fmt::format(
            R"(<rect class="lost" x="{0}" y="{1}" width="{2:.1f}" height="18"/>)"
            R"(<rect class="unsaved" x="{3:.1f}" y="{1}" width="{4:.1f}" height="18"/><text x="{5:.1f}" y="{6}">{7}</text>)",
            plot_left, (row * plot_row) + 4, lost, plot_left + lost, unsaved, plot_left + lost + unsaved + 6,
            (row * plot_row) + 18, escape_markup(figure));
    ++row;
  }
  return wrap_svg(row * plot_row, "GPU-hours by cause; the table below has the figures", svg) +
         R"(<p class="axis">GPU-hours: <span class="key lost"></span> lost while the job stood, )"
         R"(<span class="key unsaved"></span> work since its last checkpoint.</p>)";
}

std::string plot_incidents_by_node(const History& history) {
  std::vector<std::pair<std::chrono::sys_seconds, const Attempt*>> dated;
  for (const Incident& incident : history.incidents) {
    if (const std::optional<std::chrono::sys_seconds> time = clock_of(incident.attempt)) {
      dated.emplace_back(*time, &incident.attempt);
    }
  }
  if (dated.empty()) {
    return "";
  }
  const TimeAxis axis(std::ranges::min(dated).first, std::ranges::max(dated).first);
  const NodeRows rows(history.cost.by_node);
  // A dot for each cell, so that the page's size does not follow the number of incidents.
  std::map<std::pair<int, int>, int> counts;
  int most = 1;
  for (const auto& [time, attempt] : dated) {
    for (const int row : rows.rows_of(*attempt)) {
      most = std::max(most, ++counts[{row, axis.column_of(time)}]);
    }
  }
  const int height = static_cast<int>(rows.labels.size()) * plot_row;
  const auto is_offender = [&](int row) {
    return row >= 0 &&
           std::ranges::find(history.offenders, rows.labels[row], &Offender::node) != history.offenders.end();
  };
  std::string svg = axis.draw(height);
  for (int row = 0; row < std::ssize(rows.labels); ++row) {
    svg += row_label(rows.labels[row], row, is_offender(row)) +
           fmt::format(R"(<path class="grid" d="M{} {}H{}"/>)", plot_left, (row * plot_row) + (plot_row / 2),
                       TimeAxis::x_of(TimeAxis::columns));
  }
  for (const auto& [cell, count] : counts) {
    const double radius = std::max(2.0, std::min(4.5, 12 / std::sqrt(most)) * std::sqrt(count));
    svg += fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{}" r="{:.1f}"><title>{}</title></circle>)",
                       is_offender(cell.first) ? "dot alert" : "dot", TimeAxis::x_of(cell.second + 0.5),
                       (cell.first * plot_row) + (plot_row / 2), radius, counted(count, "incident"));
  }
  const std::size_t undated = history.incidents.size() - dated.size();
  return wrap_svg(height + plot_row, "Incidents by the node that was blamed, over time", svg) +
         fmt::format(
             R"(<p class="axis">A larger dot is more incidents, and a red row is an offender. Times are the logs' own.{}</p>)",
             undated > 0 ? fmt::format(" The files give no time for {}.", counted(undated, "incident")) : "");
}

}  // namespace culprit

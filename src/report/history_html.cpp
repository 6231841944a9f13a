#include <algorithm>
#include <ostream>

#include "culprit/history.hpp"
#include "report/escape.hpp"
#include "report/history_plots.hpp"
#include "report/history_tables.hpp"
#include "report/phrases.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t most_page_rows = 20;

constexpr std::string_view history_head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="culprit">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 16px/1.45 system-ui, sans-serif; color: #1a1a1a; background: #fff; max-width: 1040px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.45em; line-height: 1.25; margin: 0 0 .4em }
h1, p, li, td:last-child { overflow-wrap: anywhere }
h2 { font-size: 1.1em; margin: 1.5em 0 .5em; border-bottom: 1px solid #ccc }
p { margin: .3em 0 }
section { overflow-x: auto }
table { border-collapse: collapse; margin: .6em 0; font-size: 14px; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .1em 1.3em .1em 0 }
th, td:not(:last-child) { white-space: nowrap }
th, .axis, footer { color: #555; fill: #555 }
pre { font: 13px/1.4 ui-monospace, monospace; background: #f5f5f5; padding: .5em .7em; margin: .2em 0 .8em; white-space: pre-wrap }
.figure { width: 100%; height: auto; font-size: 14px }
.lost, .dot { fill: #3d5a73; background: #3d5a73 }
.unsaved { fill: #e0a030; background: #e0a030 }
.key { display: inline-block; width: .8em; height: .8em }
.dot { fill-opacity: .75 }
.grid { stroke: #e2e2e2 }
.alert { color: #b00020; fill: #b00020; font-weight: bold }
footer { margin-top: 2em }
</style>
)";

std::string tagged(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escape_markup(text));
}

std::string html_section(std::string_view heading, std::string_view body) {
  return body.empty() ? "" : fmt::format("<section>\n{}{}</section>\n", tagged("h2", heading), body);
}

std::string html_table(const std::vector<TableRow>& rows) {
  std::string text = "<table>\n";
  for (const TableRow& row : rows) {
    text += row.style == Style::alert ? R"(<tr class="alert">)" : "<tr>";
    for (const std::string& cell : row.cells) {
      text += tagged(row.style == Style::faint ? "th" : "td", cell);
    }
    text += "</tr>\n";
  }
  return text + "</table>\n";
}

std::string html_steps(const History& history) {
  std::string text;
  for (int number = 1; const std::string& step : history.next_steps) {
    text += "<li>" + escape_markup(step);
    for (const Command& command : history.commands) {
      text += command.step == number ? tagged("pre", command.text) : "";
    }
    text += "</li>\n";
    ++number;
  }
  return tagged("p", "Action: " + describe_plan(history.plan) + ".") + "<ol>\n" + text + "</ol>\n";
}

std::vector<TableRow> table_of_costliest(const std::vector<Incident>& incidents) {
  std::vector<const Incident*> sorted;
  sorted.reserve(incidents.size());
  for (const Incident& incident : incidents) {
    sorted.push_back(&incident);
  }
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const Incident* one) { return one->attempt.cost.lost_gpu_seconds; });
  sorted.resize(std::min(sorted.size(), most_page_rows));
  std::vector<TableRow> rows = {{{"job", "when", "lost GPU-h", "verdict"}, Style::faint}};
  for (const Incident* incident : sorted) {
    const Attempt& attempt = incident->attempt;
    constexpr std::size_t longest_name = 40;
    const std::string& path = incident->job;
    const std::string name =
        incident->job_id.value_or(path.size() > longest_name ? "..." + path.substr(path.size() - longest_name) : path);
    rows.push_back({{name, attempt.times.noticed.value_or(attempt.times.ended.value_or("-")),
                     gpu_hours(attempt.cost.lost_gpu_seconds), attempt.summary}});
  }
  return rows;
}

std::string html_footer(const History& history) {
  const std::vector<Skipped>& skipped = history.skipped;
  std::string text = tagged("p", describe_reading(history));
  for (std::size_t index = 0; index < std::min(most_page_rows, skipped.size()); ++index) {
    text += tagged("p", fmt::format("Skipped: {} {}.", skipped[index].file, skipped[index].reason));
  }
  if (skipped.size() > most_page_rows) {
    text += tagged("p", fmt::format("Skipped: {} more.", skipped.size() - most_page_rows));
  }
  return "<footer>\n" + text + "</footer>\n";
}

}  // namespace

void write_html(std::ostream& out, const History& history) {
  out << history_head << tagged("title", history.summary) << "</head>\n<body>\n" << tagged("h1", history.summary);
  for (const std::vector<std::string>& sentences : {describe_cost(history), history.notes}) {
    for (const std::string& sentence : sentences) {
      out << tagged("p", sentence);
    }
  }
  if (!history.incidents.empty()) {
    const CostSummary& cost = history.cost;
    out << html_section("Cost by cause", plot_cost_by_cause(cost) + html_table(table_of_causes(cost, most_page_rows)))
        << html_section("Incidents by node",
                        plot_incidents_by_node(history) + html_table(table_of_nodes(history, most_page_rows)))
        << html_section("Cost by fingerprint", html_table(table_of_fingerprints(cost, most_page_rows)))
        << html_section("The costliest incidents", html_table(table_of_costliest(history.incidents)))
        << html_section("Next", html_steps(history));
  }
  out << html_footer(history) << "</body>\n</html>\n";
}

}  // namespace culprit

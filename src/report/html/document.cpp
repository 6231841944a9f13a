
#include <algorithm>
#include <ostream>

#include "culprit/report.hpp"
#include "report/escape.hpp"
#include "report/html/figures.hpp"
#include "report/moments.hpp"
#include "report/phrases.hpp"
#include "report/rank_table.hpp"
#include "report/step_times.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t most_items = 20;

constexpr std::string_view head = R"(<!DOCTYPE html>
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
table { border-collapse: collapse; margin: .6em 0 }
th, td { text-align: left; vertical-align: top; padding: .1em 1.3em .1em 0 }
th, .axis, footer { color: #555; fill: #555 }
.alert, .odd { color: #b00020; fill: #b00020; font-weight: bold }
pre { font: 13px/1.4 ui-monospace, monospace; background: #f5f5f5; padding: .5em .7em; margin: .2em 0 .8em; white-space: pre-wrap; overflow-wrap: anywhere }
pre span { color: #555 }
mark { background: #ffe9a8; font-weight: bold }
.moments { font-size: 14px }
.moments td:not(:last-child) { white-space: nowrap }
.figure { width: 100%; height: auto; font-size: 14px }
.legend { list-style: none; padding: 0; margin: .3em 0; display: flex; flex-wrap: wrap; gap: 0 1.5em }
.legend svg { vertical-align: -2px }
.cell { text-anchor: middle }
text.culprit { fill: #fff; font-weight: bold }
.box, .open { fill: #c5dcf2; stroke: #555 }
.open { stroke-dasharray: 4 3 }
.box.culprit { fill: #b00020 }
.done { fill: #3d5a73 }
.ring { fill: none; stroke: #b00020; stroke-width: 4 }
.callout { font-size: 20px; font-weight: bold; fill: #b00020; stroke: #fff; stroke-width: 7; paint-order: stroke; stroke-linejoin: round }
.arrow, .break { fill: none; stroke: #333; stroke-width: 1.5 }
footer { margin-top: 2em }
</style>
)";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escape_markup(text));
}

std::string section(std::string_view heading, std::string_view body) {
  return body.empty() ? "" : fmt::format("<section>\n{}{}</section>\n", element("h2", heading), body);
}

std::string table(const std::vector<TableRow>& rows, bool first_is_heading = false) {
  std::string text;
  for (const TableRow& row : rows) {
    text += row.style == Style::alert ? R"(<tr class="alert">)" : "<tr>";
    for (const std::string& cell : row.cells) {
      if (row.cells.size() == 1) {
        text += fmt::format(R"(<td colspan="{}">{}</td>)", rows.front().cells.size(), escape_markup(cell));
      } else {
        text +=
            element(row.style == Style::faint || (first_is_heading && &cell == row.cells.data()) ? "th" : "td", cell);
      }
    }
    text += "</tr>\n";
  }
  return rows.empty() ? "" : "<table>\n" + text + "</table>\n";
}

std::string citations(const std::vector<Evidence>& evidence) {
  std::string text;
  for (std::size_t index = 0; index < std::min(most_items, evidence.size()); ++index) {
    const Evidence& item = evidence[index];
    text += fmt::format("<p><code>{}</code>{}</p>\n<pre>", escape_markup(describe_place(item)),
                        (item.rank ? fmt::format(", rank {}", *item.rank) : "") +
                            (item.group ? ", group " + escape_markup(*item.group) : ""));
    for (const NumberedLine& line : item.context) {
      const bool is_cited = line.line == item.line;
      text += fmt::format("<{0}>{1} {2:>4}  {3}</{0}>\n", is_cited ? "mark" : "span", is_cited ? "&gt;" : " ",
                          line.line, escape_markup(line.text));
    }
    text += (item.context.empty() ? escape_markup(item.text) : "") + "</pre>\n";
  }
  return text;
}

std::string steps(const Diagnosis& diagnosis) {
  std::string text;
  for (int number = 1; const std::string& step : diagnosis.next_steps) {
    text += "<li>" + escape_markup(step);
    for (const Command& command : diagnosis.commands) {
      text += command.step == number ? element("pre", command.text) : "";
    }
    text += "</li>\n";
    ++number;
  }
  return text.empty() ? "" : "<ol>\n" + text + "</ol>\n";
}

std::string last_words(const std::optional<LastWords>& words) {
  if (!words) {
    return "";
  }
  const std::string site = words->call_site ? ", at " + *words->call_site : "";
  return section(fmt::format("Last words of rank {}", words->rank),
                 (words->collective ? element("p", "Its last collective was " + *words->collective + site + ".") : "") +
                     citations(words->lines));
}

std::string stragglers(const std::vector<Straggler>& slow) {
  std::string text;
  for (std::size_t index = 0; index < std::min(most_items, slow.size()); ++index) {
    text += element("p", describe_straggler(slow[index])) + citations(slow[index].evidence);
  }
  return text;
}

std::string leads(const std::vector<Lead>& all) {
  std::string text;
  for (const Lead& lead : all) {
    text += element("p", lead.text) + citations(lead.evidence);
  }
  return text;
}

std::string moments(const std::vector<Moment>& all, const Diagnosis& diagnosis) {
  constexpr std::size_t most_moments = 60;
  std::vector<TableRow> rows = table_of_moments(all, diagnosis);
  if (rows.size() > most_moments) {
    rows.resize(most_moments);
    rows.push_back({{fmt::format("and {} more, which culprit timeline lists", all.size() - most_moments)}});
  }
  return rows.empty() ? "" : R"(<div class="moments">)" + table(rows) + "</div>\n";
}

std::string story(const Diagnosis& diagnosis) {
  const std::optional<RankStory>& told = diagnosis.story;
  return told ? section(fmt::format("Rank {}", told->rank),
                        element("p", told->verdict) + moments(told->moments, diagnosis))
              : "";
}

std::string attempts(const std::vector<Attempt>& all) {
  std::vector<TableRow> rows;
  for (std::size_t index = all.size() - std::min(all.size(), most_items); all.size() > 1 && index < all.size();
       ++index) {
    rows.push_back({{all[index].test.value_or(std::to_string(all[index].attempt)), all[index].summary}});
  }
  return table(rows, true);
}

std::string footer(const Diagnosis& diagnosis) {
  const std::vector<Skipped>& skipped = diagnosis.skipped;
  std::string text = element("p", describe_coverage(diagnosis));
  for (std::size_t index = 0; index < std::min(most_items, skipped.size()); ++index) {
    text += element("p", fmt::format("Skipped: {} {}.", skipped[index].file, skipped[index].reason));
  }
  text +=
      skipped.size() > most_items ? element("p", fmt::format("Skipped: {} more.", skipped.size() - most_items)) : "";
  return "<footer>\n" + text + "</footer>\n";
}

}  // namespace

std::string wrap_svg(int height, std::string_view label, std::string_view body) {
  return fmt::format(R"(<svg class="figure" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>)"
                     "\n",
                     figure_width, height, label, body);
}

void write_html(std::ostream& out, const Diagnosis& diagnosis) {
  const bool failed = diagnosis.failure != Failure::none;
  out << head << element("title", diagnosis.summary) << "</head>\n<body>\n" << element("h1", diagnosis.summary);
  for (std::size_t index = 0; index < std::min(most_items, diagnosis.notes.size()); ++index) {
    out << element("p", diagnosis.notes[index]);
  }
  const std::string map = draw_rank_map(diagnosis);
  out << (failed ? table(describe_verdict(diagnosis), true) : "") << section("Next", steps(diagnosis))
      << story(diagnosis) << section(heading_of_leads(diagnosis), leads(diagnosis.leads))
      << section("Ranks", map + (failed && !map.empty() ? table(folded_rank_table(diagnosis)) : ""))
      << section("The calls", table(table_of_calls(diagnosis.calls)))
      << section("Chain of waits", draw_chain(diagnosis))
      << section("Timeline", draw_timeline(diagnosis) + moments(diagnosis.moments, diagnosis))
      << section("Evidence", citations(diagnosis.evidence)) << last_words(diagnosis.last_words)
      << section("Stragglers", stragglers(diagnosis.stragglers))
      << section("Step time, the slowest first", table(table_of_step_times(diagnosis, most_items)))
      << section("Attempts", attempts(diagnosis.attempts)) << footer(diagnosis) << "</body>\n</html>\n";
}

}  // namespace culprit

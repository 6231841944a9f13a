#include "report/moments.hpp"

#include <algorithm>

#include "culprit/report.hpp"
#include "report/phrases.hpp"
#include "report/rank_table.hpp"
#include "report/sections.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::string name_writer(const Moment& moment) {
  if (moment.writer == Moment::Writer::host && !moment.hosts.empty()) {
    return clip(moment.hosts.front(), 24);
  }
  if (moment.ranks.empty()) {
    return moment.writer == Moment::Writer::rank ? "no label" : std::string(to_string(moment.writer));
  }
  return (moment.ranks.size() == 1 ? "rank " : "ranks ") + fold_numbers(moment.ranks, 12);
}

/// "culprit" or "straggler" if all of the moment's ranks are such; otherwise empty.
std::string_view mark_of(const Moment& moment, const Diagnosis& diagnosis) {
  const auto are_all = [&](auto is_marked) {
    return !moment.ranks.empty() && std::ranges::all_of(moment.ranks, is_marked);
  };
  if (are_all([&](int rank) {
        return std::ranges::find(diagnosis.culprits, rank, &Party::rank) != diagnosis.culprits.end();
      })) {
    return "culprit";
  }
  return are_all([&](int rank) { return is_straggler(diagnosis, rank); }) ? "straggler" : "";
}

}  // namespace

std::vector<TableRow> table_of_moments(const std::vector<Moment>& moments, const Diagnosis& diagnosis) {
  std::vector<TableRow> rows;
  for (const Moment& moment : moments) {
    const std::string_view mark = mark_of(moment, diagnosis);
    const Evidence& line = moment.evidence;
    std::string place = describe_place(line) + (line.group ? ", group " + *line.group : "");
    if (moment.count > 1) {
      place += fmt::format("; {} lines{}", moment.count,
                           moment.until ? " until " + moment.until->substr(moment.until->find(' ') + 1) : "");
    }
    rows.push_back({{(moment.time_is_inferred ? "~" : " ") + moment.time.value_or("no time"),
                     name_writer(moment) + (mark.empty() ? "" : fmt::format(" ({})", mark)), spaced(moment.kind),
                     fmt::format("{} ({})", quote(line), place)},
                    mark.empty() ? Style::plain : Style::alert});
  }
  return rows;
}

void write_story(Page& page, const Diagnosis& diagnosis, const RankStory& story) {
  const RankStatus& status = diagnosis.ranks.at(story.rank);
  page.headline(story.verdict);
  page.paragraph("The job: ", diagnosis.summary);
  std::vector<TableRow> rows;
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) {
      rows.push_back({{name, value}});
    }
  };
  add("host",
      status.host.value_or("") + (status.node && status.node != status.host ? ", on node " + *status.node : ""));
  add("position", describe_position(status.local_rank, status.coordinates));
  add("pid", status.pid ? std::to_string(*status.pid) : "");
  add("GPU", status.gpu.value_or(""));
  add("state", describe_state(status));
  if (const LastProgress& progress = status.progress; progress.step) {
    add("last step",
        fmt::format("{}{}{}", *progress.step, progress.time ? " at " + *progress.time : "",
                    progress.step_seconds ? fmt::format(", {:.3f} s a step", *progress.step_seconds) : ""));
  }
  page.blank();
  page.table(rows);
  if (!status.groups.empty()) {
    page.blank();
    page.table(table_of_groups(status));
  }
  if (!story.moments.empty()) {
    write_heading(page, "Its lines");
    rows = table_of_moments(story.moments, diagnosis);
    for (TableRow& row : rows) {
      row.cells.erase(row.cells.begin() + 1);
      row.style = Style::plain;
    }
    page.table(rows);
  }
}

void write_timeline_text(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& options) {
  constexpr std::size_t most_moments = 200;
  Page page(out, options.color);
  page.headline(diagnosis.summary);
  for (const Straggler& straggler : diagnosis.stragglers) {
    page.paragraph("Straggler: ", straggler.summary);
  }
  page.blank();
  std::vector<TableRow> rows = table_of_moments(diagnosis.moments, diagnosis);
  if (rows.size() > most_moments && !options.all_ranks) {
    const std::size_t left_out = rows.size() - most_moments;
    rows.resize(most_moments);
    rows.push_back({{fmt::format("and {} more; --all lists them", left_out)}, Style::faint});
  }
  page.table(rows);
  if (rows.empty()) {
    page.line("These files hold no step, error or exit to list.");
  } else if (std::ranges::any_of(diagnosis.moments, &Moment::time_is_inferred)) {
    page.blank();
    page.line("A time with ~ is that of a line nearby: the line itself has none.");
  }
}

}  // namespace culprit

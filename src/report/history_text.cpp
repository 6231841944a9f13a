#include <algorithm>

#include "culprit/history.hpp"
#include "report/history_tables.hpp"
#include "report/sections.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// Names each job by its id, or else by its path without the prefix and suffix that all the paths share.
std::vector<std::string> name_jobs(const std::vector<Incident>& incidents) {
  std::string_view head = incidents.front().job;
  std::string_view tail = head;
  for (const Incident& incident : incidents) {
    head = head.substr(0, std::ranges::mismatch(head, incident.job).in1 - head.begin());
    while (!incident.job.ends_with(tail)) {
      tail.remove_prefix(1);
    }
  }
  const bool is_one_job =
      std::ranges::all_of(incidents, [&](const Incident& incident) { return incident.job == head; });
  const std::size_t start = is_one_job ? 0 : head.rfind('/') + 1;
  tail = is_one_job ? "" : tail.substr(std::min(tail.find('/'), tail.size()));
  std::vector<std::string> names;
  for (const Incident& incident : incidents) {
    constexpr std::size_t longest_name = 40;
    const std::string whole =
        incident.job_id ? *incident.job_id
                        : incident.job.substr(0, std::max(start + 1, incident.job.size() - tail.size())).substr(start);
    const std::string name =
        whole.size() > longest_name ? "..." + whole.substr(whole.size() + 3 - longest_name) : whole;
    names.push_back(incident.attempt.attempt == 0 ? name : fmt::format("{} #{}", name, incident.attempt.attempt));
  }
  return names;
}

/// "12-25 06:00:53". A traceback has no time of its own, so the end of its run may stand in.
std::string describe_time(const Attempt& attempt) {
  const std::optional<std::string>& iso = attempt.times.noticed ? attempt.times.noticed : attempt.times.ended;
  constexpr std::size_t length = std::string_view("2026-12-25T06:00:53").size();
  if (attempt.noticed_at || !iso || iso->size() < length) {
    return attempt.noticed_at.value_or("-");
  }
  return iso->substr(5, 5) + " " + iso->substr(11, 8);
}

void write_incidents(Page& page, const std::vector<Incident>& incidents) {
  constexpr std::size_t most = 20;
  const std::size_t first = incidents.size() - std::min(incidents.size(), most);
  write_heading(page, first == 0 ? "Incidents" : fmt::format("The last {} of {} incidents", most, incidents.size()));
  const std::vector<std::string> names = name_jobs(incidents);
  std::vector<TableRow> rows = {{{"job", "when", "step", "reporter", "culprit", "cause"}, Style::faint}};
  for (std::size_t index = first; index < incidents.size(); ++index) {
    const Attempt& attempt = incidents[index].attempt;
    rows.push_back({{names[index], describe_time(attempt), attempt.last_step ? std::to_string(*attempt.last_step) : "-",
                     attempt.first_reporter ? fmt::format("rank {}", *attempt.first_reporter) : "-",
                     describe_culprits(attempt), spaced(to_string(attempt.cause))}});
  }
  page.table(rows);
}

void write_cost(Page& page, const History& history) {
  constexpr std::size_t most_causes = 16;
  constexpr std::size_t most = 8;
  page.blank();
  for (const std::string& sentence : describe_cost(history)) {
    page.paragraph("", sentence);
  }
  write_heading(page, "Cost by cause");
  page.table(table_of_causes(history.cost, most_causes));
  write_heading(page, "Cost by fingerprint");
  page.table(table_of_fingerprints(history.cost, most));
  write_heading(page, "Cost by node");
  page.table(table_of_nodes(history, most));
}

void write_recurring(Page& page, const History& history) {
  constexpr std::size_t most = 8;
  if (history.recurring.empty()) {
    return;
  }
  write_heading(page, "What recurs");
  std::vector<TableRow> rows;
  for (std::size_t index = 0; index < std::min(most, history.recurring.size()); ++index) {
    const Recurrence& item = history.recurring[index];
    const bool is_offender =
        item.kind == Recurrence::Kind::node &&
        std::ranges::find(history.offenders, item.value, &Offender::node) != history.offenders.end();
    rows.push_back({{fmt::format("{} of {}", item.incidents, history.incidents.size()),
                     std::string(to_string(item.kind)), item.value + (is_offender ? "  <- offender" : "")},
                    is_offender ? Style::alert : Style::plain});
  }
  page.table(rows);
}

}  // namespace

void write_text(std::ostream& out, const History& history, const TextOptions& options) {
  constexpr std::size_t most_skipped = 5;
  Page page(out, options.color);
  page.headline(history.summary);
  for (const std::string& note : history.notes) {
    page.paragraph("", note);
  }
  if (!history.incidents.empty()) {
    page.blank();
    page.table({{{"action", describe_plan(history.plan)}}});
    write_cost(page, history);
    write_incidents(page, history.incidents);
    write_recurring(page, history);
  }
  write_steps(page, history.next_steps, history.commands);
  page.blank();
  page.line(describe_reading(history));
  write_skipped(page, history.skipped, most_skipped);
}

}  // namespace culprit

#include <ostream>

#include "culprit/history.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// A spreadsheet runs a cell that begins with one of "=+-@" as a formula, even in quotes. In some locales it also
/// begins a new cell after each semicolon. A leading apostrophe makes the cell plain text.
std::string csv_cell(std::string_view text) {
  std::string cell;
  bool is_at_start = true;
  for (const char c : printable(text)) {
    if (is_at_start && (c == '=' || c == '+' || c == '-' || c == '@')) {
      cell += '\'';
    }
    cell += c == '"' ? std::string_view("\"\"") : std::string_view(&c, 1);
    is_at_start = c == ';' || c == '\t' || (is_at_start && (c == ' ' || c == '"'));
  }
  return cell.find_first_of(",;\" \t") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_number(std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; }

std::string csv_hours(std::optional<std::int64_t> seconds) {
  return seconds ? fmt::format("{:.4f}", static_cast<double>(*seconds) / 3600) : "";
}

std::vector<std::string> csv_row(const Incident& incident) {
  const Attempt& attempt = incident.attempt;
  std::vector<std::string> nodes;
  for (const Party& culprit : attempt.culprits) {
    if (culprit.node) {
      nodes.push_back(*culprit.node);
    }
  }
  sort_unique(nodes);
  // A spreadsheet would read the range "1-3" as a date.
  const std::vector<std::string> ranks =
      transformed(ranks_in(attempt.culprits), [](int rank) { return std::to_string(rank); });
  const Cost& cost = attempt.cost;
  return {incident.job_id.value_or(""),
          incident.job,
          std::to_string(attempt.attempt),
          attempt.test.value_or(""),
          attempt.times.started.value_or(""),
          attempt.times.stuck.value_or(""),
          attempt.times.noticed.value_or(""),
          attempt.times.ended.value_or(""),
          std::string(to_string(attempt.failure)),
          std::string(to_string(attempt.cause)),
          std::string(to_string(attempt.confidence)),
          std::string(to_string(attempt.plan.action)),
          join(ranks, " "),
          join(nodes, " "),
          csv_number(attempt.last_step),
          csv_number(cost.gpus),
          cost.is_lower_bound ? "true" : "false",
          csv_hours(cost.lost_gpu_seconds),
          csv_hours(cost.idle_gpu_seconds),
          csv_hours(cost.unsaved_gpu_seconds),
          attempt.fingerprint.value_or(""),
          attempt.summary};
}

}  // namespace

void write_csv(std::ostream& out, const History& history) {
  out << "job_id,job,attempt,test,started,stuck,noticed,ended,failure,cause,confidence,action,culprit_ranks,"
         "culprit_nodes,last_step,gpus,is_lower_bound,lost_gpu_hours,idle_gpu_hours,unsaved_gpu_hours,fingerprint,"
         "summary\n";
  for (const Incident& incident : history.incidents) {
    out << join(transformed(csv_row(incident), csv_cell), ",") << '\n';
  }
}

}  // namespace culprit

// What recurs across incidents. docs/json.md describes each field. Later releases may append fields.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "culprit/report.hpp"

namespace culprit {

/// One run that failed.
struct Incident {
  std::string job;  ///< The path that it was read from.
  Attempt attempt;
  std::optional<std::string> job_id;
};

/// A node that is blamed more often than chance explains.
struct Offender {
  std::string host;  ///< As it was last logged.
  std::string node;
  int incidents = 0;
  int runs = 0;       ///< The incidents that it took part in.
  double chance = 0;  ///< An upper bound on the probability that random blame hits any node this often.
};

/// Something that two or more incidents share.
struct Recurrence {
  enum class Kind : std::uint8_t { node, gpu, rank, fingerprint };

  Kind kind = Kind::node;
  std::string value;
  int incidents = 0;
};

std::string_view to_string(Recurrence::Kind kind);

/// Sums over some incidents. A sum is empty where there are incidents and none of them has that figure.
struct Tally {
  int jobs = 0;
  int incidents = 0;
  std::optional<std::int64_t> lost_gpu_seconds;
  std::optional<std::int64_t> idle_gpu_seconds;
  std::optional<std::int64_t> unsaved_gpu_seconds;
  int without_lost = 0;  ///< Incidents that have no such figure.
  int without_unsaved = 0;
  int lower_bounds = 0;  ///< Incidents whose lost time counts only the ranks that were seen.
};

/// The incidents of one cause, or of one fingerprint.
struct CostGroup {
  std::optional<std::string> name;
  Tally tally;
};

/// The incidents that one node was blamed for. One that blames several nodes is shared equally among them.
struct NodeCost {
  std::optional<std::string> node;  ///< Empty for the incidents that blame no node.
  Tally tally;
  int runs = 0;            ///< The runs that it took part in, healthy ones too.
  double blame_share = 0;  ///< This node's share of all blame on nodes.
  double run_share = 0;    ///< This node's share of all nodes' runs.
};

/// Each list has the costliest first, and its costs add up to the total.
struct CostSummary {
  Tally total;
  std::vector<CostGroup> by_cause;
  std::vector<CostGroup> by_fingerprint;
  std::vector<NodeCost> by_node;
  std::optional<std::int64_t> mtbf_seconds;      ///< Running time divided by the number of incidents.
  std::optional<std::int64_t> mean_gap_seconds;  ///< From one incident to the next, by the calendar.
};

struct History {
  std::string summary;
  std::vector<std::string> notes;
  std::vector<Incident> incidents;  ///< The oldest first: as given, or by time if a path holds several jobs.
  std::vector<Offender> offenders;
  std::vector<Recurrence> recurring;
  Plan plan;
  std::vector<std::string> next_steps;
  std::vector<Command> commands;
  int jobs = 0;  ///< How many were read, healthy ones too.
  std::vector<Skipped> skipped;
  CostSummary cost;
  int jobs_outside_period = 0;  ///< These jobs are left out of every other figure.
};

/// Each path is a folder of jobs, or one job: a folder, an archive, a digest, a log, or a saved JSON report. A job that
/// cannot be read is listed in `History::skipped`. `Options::period` picks whole runs, and cuts no log. Throws
/// InputError where no job can be read.
History read_history(const std::vector<std::filesystem::path>& jobs, const Options& options = {});

void write_text(std::ostream& out, const History& history, const TextOptions& options = {});
void write_json(std::ostream& out, const History& history);

/// A row for each incident. No cell can be taken for a spreadsheet's formula.
void write_csv(std::ostream& out, const History& history);

/// One page that needs no network and no script.
void write_html(std::ostream& out, const History& history);

}  // namespace culprit

// A saved NCCL RAS report shows a process that does not answer, or has launched less than the rest.

#include <set>
#include <tuple>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

struct Outlier {
  Rank rank = 0;
  const Report* report = nullptr;
  bool is_by_position = false;  ///< Identified by its rank. That is surer than a pid, which can repeat across nodes.
};

struct Outliers {
  std::vector<Outlier> missing;
  std::vector<Outlier> lagging;
  bool stood_still = false;  ///< Two reports give the same counts.
};

/// RAS gives ranks within a communicator. They are global only if it spans the job; otherwise a known pid is needed.
std::optional<Outlier> identify(const Job& job, const Report& report, const RasLine* majority) {
  const auto& line = report.as<RasLine>();
  const bool spans_job = line.size ? line.size == job.size() : majority != nullptr && majority->count == job.size() - 1;
  if (line.rank && job.world_size_stated && spans_job && index_of(*line.rank) < job.size()) {
    return Outlier{index_of(*line.rank), &report, true};
  }
  return line.pid && report.source.rank ? std::optional(Outlier{*report.source.rank, &report}) : std::nullopt;
}

Outliers find_outliers(const Job& job) {
  Outliers outliers;
  std::set<std::tuple<std::string_view, Rank, std::int64_t>> seen;
  const RasLine* majority = nullptr;
  job.for_each<RasLine>([&](std::optional<Rank>, const Report& report) {
    const auto& line = report.as<RasLine>();
    majority = line.count ? &line : majority;
    const std::optional<Outlier> outlier = identify(job, report, line.launched ? majority : nullptr);
    if (outlier && !line.launched) {
      outliers.missing.push_back(*outlier);
    } else if (outlier && majority != nullptr && line.launched < majority->launched) {
      outliers.lagging.push_back(*outlier);
      const bool is_repeat = !seen.emplace(line.topic, outlier->rank, line.launched.value_or(0)).second;
      outliers.stood_still = outliers.stood_still || (is_repeat && !line.topic.empty());
    }
  });
  return outliers;
}

}  // namespace

Outcome<Finding> check_ras_report(const Analysis& analysis) {
  const Job& job = analysis.job;
  const Outliers outliers = find_outliers(job);
  // A process that is gone or frozen holds the others up, and so explains any lag.
  const std::vector<Outlier>& found = outliers.missing.empty() ? outliers.lagging : outliers.missing;
  const bool has_positions = std::ranges::any_of(found, &Outlier::is_by_position);
  Finding finding{.basis = Basis::witness, .indirect = true};
  std::vector<Rank> ranks;
  std::set<std::string_view> topics;
  for (const Outlier& outlier : found) {
    if (outlier.is_by_position == has_positions && analysis.fates[outlier.rank] != Fate::waiting) {
      ranks.push_back(outlier.rank);
      topics.insert(outlier.report->as<RasLine>().topic);
      finding.evidence.push_back(outlier.report->source);
    }
  }
  sort_unique(ranks);
  if (ranks.empty()) {
    return Declined{"no RAS report shows a rank that lags"};
  }
  const bool are_missing = !outliers.missing.empty();
  // Counts differ a little in any running job, and a rank that lags in one communicator may wait in another.
  finding.shows_hang = analysis.alarms.timer_fired || analysis.motion.silence || are_missing || outliers.stood_still;
  const bool stand_alone =
      ranks.size() == 1 || are_missing || (topics.size() == 1 && has_positions && !job.has_subgroups);
  const std::string_view what = are_missing ? "did not answer NCCL's RAS check"
                                            : "had launched fewer operations than the rest, by NCCL's RAS report";
  if (finding.shows_hang && stand_alone && 2 * std::ssize(ranks) <= job.size()) {
    finding.culprits = ranks;
    finding.cause = are_missing ? std::optional(Cause::process_stall) : std::nullopt;
    finding.summary = fmt::format("{} {}", who(job, ranks), what);
  } else {
    finding.basis = Basis::none;
    finding.suspects = ranks;
    finding.cause = Cause::unknown;
    finding.summary = fmt::format("cannot tell who held the job up; {} {}", who(job, ranks), what);
  }
  return finding;
}

}  // namespace culprit

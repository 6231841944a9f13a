// A saved NCCL RAS report shows a process that does not answer, or has launched less than the rest.

#include <algorithm>

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {

Outcome<Finding> check_ras_report(const Analysis& analysis) {
  const Job& job = analysis.job;
  std::vector<Alarm> lines;
  job.for_each<RasLine>([&](std::optional<Rank> rank, const Report& report) { lines.push_back({rank, &report}); });
  std::ranges::sort(lines, {},
                    [](const Alarm& line) { return std::pair(line.report->source.file, line.report->source.line); });
  Finding finding{.basis = Basis::witness, .indirect = true};
  std::vector<Rank> ranks;
  const RasLine* majority = nullptr;
  for (const Alarm& alarm : lines) {
    const auto& line = alarm.report->as<RasLine>();
    majority = line.count ? &line : majority;
    const bool lags = line.rank && majority != nullptr && line.launched < majority->launched;
    // RAS counts within a communicator. Without a pid that we know, only one that spans the job gives a global rank.
    const bool spans_job = lags && job.world_size_stated && majority->count == job.size() - 1;
    const std::optional<Rank> rank = !alarm.rank && spans_job ? std::optional(index_of(*line.rank)) : alarm.rank;
    if ((lags || !line.launched) && rank && *rank < job.size() && analysis.fates[*rank] != Fate::waiting) {
      ranks.push_back(*rank);
      finding.evidence.push_back(alarm.report->source);
      finding.cause = line.launched ? finding.cause : Cause::process_stall;
    }
  }
  sort_unique(ranks);
  if (ranks.empty()) {
    return Declined{"no RAS report shows a rank that lags"};
  }
  // Counts differ a little in any running job, and a rank that lags in one communicator may wait in another.
  const bool is_stuck = analysis.alarms.timer_fired || analysis.motion.silence || finding.cause == Cause::process_stall;
  finding.shows_hang = is_stuck;
  const std::string_view what = finding.cause ? "did not answer NCCL's RAS check"
                                              : "had launched fewer operations than the rest, by NCCL's RAS report";
  if (is_stuck && ranks.size() == 1) {
    finding.culprits = ranks;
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

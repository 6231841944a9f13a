// Every other rank saw its connection close, and one rank said nothing at all.

#include "rules/common/finding.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"

namespace culprit {

Outcome<Finding> check_vanished_rank(const Analysis& analysis) {
  const Job& job = analysis.job;
  const std::vector<Rank>& ends = analysis.graph.ends;
  if (!analysis.alarms.comm_error_first || analysis.alarms.timer_fired || !job.world_size_stated || ends.size() != 1) {
    return Declined{"no connection closed first, or not just one rank of a known number is unaccounted for"};
  }
  const Rank rank = ends.front();
  // A launcher that stopped the rank had found it alive.
  if (analysis.fates[rank] != Fate::silent || job.ranks[rank].exit) {
    return Declined{"the remaining rank's output is missing, or its end is known"};
  }
  for (Rank other = 0; other < job.size(); ++other) {
    const Report* error = first_report<CommError>(job.ranks[other].reports);
    if (other != rank && (error == nullptr || !error->as<CommError>().peer_closed)) {
      return Declined{"some rank did not see a connection close"};
    }
  }
  return Finding{.basis = Basis::elimination,
                 .culprits = {rank},
                 .cause = Cause::killed,
                 .indirect = true,
                 .summary = fmt::format("{} vanished without a word, and every other rank saw a connection close",
                                        who(job, {rank})),
                 .notes = {"SIGKILL, as from the OOM killer, leaves a process no time to speak."},
                 .evidence = {analysis.alarms.comm_errors.front().report->source}};
}

}  // namespace culprit

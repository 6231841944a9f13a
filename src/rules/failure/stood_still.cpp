// No timer fired, but stacks, dumps or a long silence show that the job was stuck.

#include <algorithm>

#include "rules/common/finding.hpp"

namespace culprit {
namespace {

// Evaluation and checkpoints are silent too, so without dumps a silence must be long.
constexpr Duration silence_of_a_hang = std::chrono::minutes(10);

bool dumps_show_hang(const Analysis& analysis, const Finding* finding) {
  if (!analysis.stuck || analysis.graph.stalls.empty()) {
    return false;
  }
  if (analysis.motion.seen_standing ||
      (finding != nullptr && (!finding->culprits.empty() || finding->basis == Basis::disagreement))) {
    return true;
  }
  for (Rank rank = 0; rank < analysis.job.size(); ++rank) {
    const auto& dump = analysis.job.ranks[rank].dump;
    if (dump && (dump->traits.mid_step || analysis.fates[rank] != Fate::waiting)) {
      return false;
    }
  }
  return true;
}

}  // namespace

Outcome<FailureFinding> check_stood_still(const Analysis& analysis, const Finding* culprit) {
  if (culprit != nullptr && culprit->shows_hang) {
    return FailureFinding{Failure::hang, "stacks, a RAS report or a host file show the job stuck"};
  }
  if (dumps_show_hang(analysis, culprit)) {
    return FailureFinding{Failure::hang, "operations stay open that cannot finish"};
  }
  if (analysis.motion.silence >= silence_of_a_hang) {
    return FailureFinding{Failure::hang, "the steps had ceased long before the job was stopped"};
  }
  return Declined{"no stack, dump or long silence shows the job stuck"};
}

}  // namespace culprit

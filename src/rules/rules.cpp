#include "rules/rules.hpp"

#include <array>

#include "util/ranges.hpp"

namespace culprit {

std::span<const Rule> all_rules() {
  static constexpr std::array rules = {
      Rule{"gpu-error", check_gpu_error},
      Rule{"own-failure", check_own_failure},
      Rule{"shared-failure", check_shared_failure},
      Rule{"collective-mismatch", check_collective_mismatch},
      Rule{"reported-mismatch", check_reported_mismatch},
      Rule{"wait-cycle", check_wait_cycle},
      Rule{"lone-collective", check_lone_collective},
      Rule{"absent-rank", check_absent_rank},
      Rule{"late-rank", check_late_rank},
      Rule{"early-exit", check_early_exit},
      Rule{"gpu-never-started", check_gpu_never_started},
      Rule{"left-behind", check_left_behind},
      Rule{"stuck-watchdog", check_stuck_watchdog},
      Rule{"lost-node", check_lost_node},
      Rule{"node-failure", check_node_failure},
      Rule{"named-by-peer", check_named_by_peer},
      Rule{"odd-stack", check_odd_stack},
      Rule{"ras-report", check_ras_report},
      Rule{"desync-report", check_desync_report},
      Rule{"link-down", check_link_down},
      Rule{"transport-error", check_transport_error},
      Rule{"silent-rank", check_silent_rank},
      Rule{"all-joined", check_all_joined},
  };
  return rules;
}

std::vector<Finding> run_rules(const Analysis& analysis) {
  std::vector<Finding> findings;
  for (const Rule& rule : all_rules()) {
    if (std::optional<Finding> finding = rule.check(analysis)) {
      finding->rule = rule.name;
      sort_unique(finding->culprits);
      sort_unique(finding->suspects);
      findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace culprit

// One rule a file, with a page in docs/rules/. A rule reads the Analysis, and does not see the other rules.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rules/finding.hpp"

namespace culprit {

struct Rule {
  std::string_view name;
  std::optional<Finding> (*check)(const Analysis&);
};

/// Where two findings have the same basis, the earlier rule tells the story.
std::span<const Rule> all_rules();

std::vector<Finding> run_rules(const Analysis& analysis);

std::optional<Finding> check_gpu_error(const Analysis& analysis);
std::optional<Finding> check_own_failure(const Analysis& analysis);
std::optional<Finding> check_shared_failure(const Analysis& analysis);
std::optional<Finding> check_collective_mismatch(const Analysis& analysis);
std::optional<Finding> check_reported_mismatch(const Analysis& analysis);
std::optional<Finding> check_wait_cycle(const Analysis& analysis);
std::optional<Finding> check_lone_collective(const Analysis& analysis);
std::optional<Finding> check_absent_rank(const Analysis& analysis);
std::optional<Finding> check_late_rank(const Analysis& analysis);
std::optional<Finding> check_early_exit(const Analysis& analysis);
std::optional<Finding> check_gpu_never_started(const Analysis& analysis);
std::optional<Finding> check_left_behind(const Analysis& analysis);
std::optional<Finding> check_stuck_watchdog(const Analysis& analysis);
std::optional<Finding> check_lost_node(const Analysis& analysis);
std::optional<Finding> check_node_failure(const Analysis& analysis);
std::optional<Finding> check_named_by_peer(const Analysis& analysis);
std::optional<Finding> check_odd_stack(const Analysis& analysis);
std::optional<Finding> check_ras_report(const Analysis& analysis);
std::optional<Finding> check_desync_report(const Analysis& analysis);
std::optional<Finding> check_link_down(const Analysis& analysis);
std::optional<Finding> check_transport_error(const Analysis& analysis);
std::optional<Finding> check_silent_rank(const Analysis& analysis);
std::optional<Finding> check_all_joined(const Analysis& analysis);

}  // namespace culprit

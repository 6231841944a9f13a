#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "assemble/merge/groups.hpp"
#include "assemble/merge/reports.hpp"

namespace culprit {

/// An operation that a rank's log says did not finish, pieced together from the lines about it.
struct LoggedWork {
  Work work;
  std::optional<GroupId> group;
  std::optional<GroupRank> printed_rank;
  std::optional<Counters> counters;
  std::optional<LogTime> issued;
  SharedText site;
  std::uint32_t report = 0;
  bool timed_out = false;
};

/// For each rank, the work of the first wave of failures. Also records the counters of the log lines, and the ranks
/// that arrived late. Every prefix must have been added to `groups`.
std::vector<std::vector<LoggedWork>> read_logged_work(const ReportGroups& prefixes, const GroupRegistry& groups,
                                                      Job& job, unsigned threads);

}  // namespace culprit

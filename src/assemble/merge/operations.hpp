// Merges what the dumps and the logs say of each rank's operations.
#pragma once

#include <map>
#include <vector>

#include "assemble/merge/logged_work.hpp"
#include "assemble/select/dump_files.hpp"

namespace culprit {

class CallTable {
 public:
  explicit CallTable(Job& job) : job_(job) {}

  CallId intern(const Call& call);

 private:
  Job& job_;
  std::map<Call, CallId> ids_;
};

/// Moves a dump's operations and counters to its rank.
void add_dump(const DumpFile& file, GroupRegistry& groups, CallTable& calls, Job& job);

/// Gives each logged operation its group, drops the dumps that the logs show to be stale, and marks or adds the
/// operations that failed.
void add_logged_work(std::vector<std::vector<LoggedWork>> logged, GroupRegistry& groups, CallTable& calls, Job& job);

/// Adds the unfinished operations known only from counters: overwritten in the ring buffer, or on a rank with no dump.
void add_implied_operations(CallTable& calls, Job& job);

}  // namespace culprit

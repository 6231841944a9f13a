#pragma once

#include <vector>

#include "assemble/select/dump_files.hpp"
#include "model/attributed_log.hpp"

namespace culprit {

/// A rank whose own lines name no host gets the one that its files were said to come from, if they all agree.
void apply_given_hosts(const AttemptLogs& logs, const std::vector<DumpFile>& dumps, Job& job);

}  // namespace culprit

#pragma once

#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

/// For each rank, the group prefix of each of its reports, where it has one.
using ReportGroups = std::vector<std::vector<const GroupRef*>>;

/// Files each line under its rank, only once even if --tee wrote it twice. Also records hosts and their addresses.
ReportGroups collect_reports(const AttemptLogs& logs, Job& job, unsigned threads);

}  // namespace culprit

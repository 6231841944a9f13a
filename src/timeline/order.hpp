#pragma once

// The order of events. Rules call these functions, and never compare times or line numbers themselves.

#include "model/job.hpp"
#include "timeline/alarms.hpp"

namespace culprit {

/// Whether the line is dated after the first timeout, in any file, and by too little for a time zone to explain it.
bool soon_follows_timeout(const Alarms& alarms, const Source& source, Duration at_least = Duration::zero());

/// Whether the rank's application wrote a line well after the first timeout, and so was alive and not waiting.
bool spoke_after_timeouts(const Alarms& alarms, const RankRecord& rank);

/// Whether the line is dated before the first timeout.
bool is_dated_before_timeout(const Alarms& alarms, const Source& source);

/// The rank's first report that it had finished, if that came before it learned of any timeout.
const Report* finished_in_time(const RankRecord& rank);

/// A step that the rank made after it was told to dump.
const Report* step_after_signal(const RankRecord& rank);

/// The last error of a process's own, before its first alarm and the job's teardown.
const Report* last_own_error(const std::vector<Report>& reports);

}  // namespace culprit

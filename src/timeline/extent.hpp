#pragma once

// The time that a log, or a line of it, covers.

#include <optional>

#include "model/attributed_log.hpp"

namespace culprit {

/// When a stretch of steps began; for any other line, its own time.
std::optional<LogTime> start_of(const Observation& observation);

/// Sets the log's first and last stamp. Call it whenever the log has been given its lines.
void measure_extent(AttributedLog& log);

/// The stamps and checkpoints of one attempt's logs.
RunSpan find_span(const AttemptLogs& logs, std::optional<std::chrono::sys_seconds> written_at);

/// For the original line of a timeout, when its collective was issued. Nothing for any other line.
std::optional<LogTime> issued_at(const Observation& observation);

/// The longest that anything in these logs waited before it timed out.
Duration longest_timeout(const AttemptLogs& logs);

}  // namespace culprit

#include "timeline/extent.hpp"

#include <algorithm>

namespace culprit {

std::optional<LogTime> start_of(const Observation& observation) {
  const auto* progress = observation.event.get<Progress>();
  return observation.time && progress != nullptr && progress->span ? *observation.time - *progress->span
                                                                   : observation.time;
}

void measure_extent(AttributedLog& log) {
  std::optional<LogTime> first;
  std::optional<LogTime> last;
  bool has_own_clock = false;
  for (const AttributedLine& line : log.lines) {
    first = earlier_of(first, start_of(*line.observation));
    last = later_of(last, line.observation->time);
    // Step lines do not count: their timestamps may come from a log collector, which may have read an old file.
    has_own_clock = has_own_clock || (line.observation->time && !is_any<Progress>(line.kind()));
  }
  log.first_stamp = has_own_clock ? first : std::nullopt;
  log.last_stamp = has_own_clock ? last : std::nullopt;
}

RunSpan find_span(const AttemptLogs& logs, std::optional<std::chrono::sys_seconds> written_at) {
  RunSpan span{.written_at = written_at ? std::optional(LogTime::from_utc(*written_at)) : std::nullopt};
  for (const AttributedLog& log : logs) {
    span.first_stamp = earlier_of(span.first_stamp, log.first_stamp);
    span.last_stamp = later_of(span.last_stamp, log.last_stamp);
    const bool is_only_attempt = log.lines.size() == log.content->observations.size();
    for (const CheckpointLine& checkpoint : log.content->checkpoints) {
      if (is_only_attempt || (!log.lines.empty() && checkpoint.line >= log.lines.front().observation->line &&
                              checkpoint.line <= log.lines.back().observation->line)) {
        span.checkpoints.emplace_back(log.file, checkpoint);
      }
    }
  }
  return span;
}

std::optional<LogTime> issued_at(const Observation& observation) {
  const auto* timeout = observation.event.get<Timeout>();
  const bool is_known = timeout != nullptr && timeout->ran_for && !timeout->repeated && observation.time;
  return is_known ? std::optional(*observation.time - *timeout->ran_for) : std::nullopt;
}

Duration longest_timeout(const AttemptLogs& logs) {
  Duration longest{};
  for_each_line_of<Timeout>(logs, [&](const AttributedLog&, const AttributedLine&, const Timeout& timeout) {
    longest = std::max(longest, timeout.ran_for.value_or(longest));
  });
  return longest;
}

}  // namespace culprit

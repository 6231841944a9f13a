#include "timeline/extent.hpp"

#include <algorithm>

namespace culprit {
namespace {

/// Step lines do not count: their timestamps may come from a log collector, which may have read an old file.
bool has_own_clock(const AttributedLog& log) {
  return std::ranges::any_of(
      log.lines, [](const AttributedLine& line) { return line.observation->time && !is_any<Progress>(line.kind()); });
}

}  // namespace

std::optional<LogTime> start_of(const Observation& observation) {
  const auto* progress = observation.event.get<Progress>();
  return observation.time && progress != nullptr && progress->span ? *observation.time - *progress->span
                                                                   : observation.time;
}

std::optional<LogTime> first_stamp(const AttributedLog& log) {
  std::optional<LogTime> first;
  for (const AttributedLine& line : log.lines) {
    first = earlier_of(first, start_of(*line.observation));
  }
  return has_own_clock(log) ? first : std::nullopt;
}

std::optional<LogTime> last_stamp(const AttributedLog& log) {
  std::optional<LogTime> last;
  for (const AttributedLine& line : log.lines) {
    last = later_of(last, line.observation->time);
  }
  return has_own_clock(log) ? last : std::nullopt;
}

RunSpan find_span(const AttemptLogs& logs, std::optional<std::chrono::sys_seconds> written_at) {
  RunSpan span{.written_at = written_at ? std::optional(LogTime::from_utc(*written_at)) : std::nullopt};
  for (const AttributedLog& log : logs) {
    span.first_stamp = earlier_of(span.first_stamp, first_stamp(log));
    span.last_stamp = later_of(span.last_stamp, last_stamp(log));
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

#include "timeline/snapshots.hpp"

namespace culprit {
namespace {

std::optional<LogTime> snapshot_time(const AttributedLine& line) {
  const auto* stack = line.get<Stack>();
  return stack != nullptr ? stack->periodic_at : std::nullopt;
}

}  // namespace

void leave_snapshots_behind(AttemptLogs& logs) {
  if (!may_have_kind(logs, is_any<Stack>)) {
    return;
  }
  std::vector<AttributedLine*> stacks;
  std::optional<LogTime> last_step;
  std::optional<LogTime> end;
  bool succeeded = false;
  for (AttributedLog& log : logs) {
    for (AttributedLine& line : log.lines) {
      if (snapshot_time(line)) {
        stacks.push_back(&line);
      } else if (is_any<Progress>(line.kind())) {
        last_step = later_of(last_step, line.observation->time);
      } else if (is_alarm(line.kind()) || is_launcher_ending(line.kind())) {
        end = earlier_of(end, line.observation->time);
      }
      succeeded = succeeded || shows_success(line.event());
    }
  }
  const auto latest_before = [&](std::optional<LogTime> bound) {
    std::optional<LogTime> latest;
    for (const AttributedLine* line : stacks) {
      const std::optional<LogTime> time = snapshot_time(*line);
      latest = (!bound || is_later(bound, time)) && !is_later(last_step, time) ? later_of(latest, time) : latest;
    }
    return latest;
  };
  const std::optional<LogTime> last = succeeded && !end ? std::nullopt : latest_before(end);
  const std::optional<LogTime> before_last = last ? latest_before(last) : std::nullopt;
  for (AttributedLine* line : stacks) {
    if (const std::optional<LogTime> time = snapshot_time(*line); time != last && time != before_last) {
      line->phase = Phase::survived;
    }
  }
}

}  // namespace culprit

#include "timeline/last_step.hpp"

#include <set>

namespace culprit {

void place_remarks(Job& job) {
  std::set<FileId> with_steps;
  std::optional<LogTime> last_step;
  Duration pace{};
  job.for_each<Progress>([&](std::optional<Rank>, const Report& report) {
    if (is_training_step(report.event)) {
      with_steps.insert(report.source.file);
      // The earliest of the ranks' last steps, since one rank may run on alone.
      last_step = earlier_of(last_step, report.source.time);
      pace = std::max(pace, report.as<Progress>().interval.value_or(pace));
    }
  });
  for (Remark& remark : job.remarks) {
    if (!with_steps.empty() && !with_steps.contains(remark.source.file)) {
      const std::optional<LogTime> time = remark.source.time;
      remark.follows_last_step = time && last_step && !is_later(last_step, time);
      remark.is_odd = remark.is_odd && !(time && is_later(last_step, *time + pace));
    }
  }
  std::erase_if(job.remarks, [](const Remark& remark) { return !remark.is_odd && !remark.follows_last_step; });
}

}  // namespace culprit

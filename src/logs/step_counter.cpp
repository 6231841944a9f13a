#include "logs/step_counter.hpp"

#include <utility>

namespace culprit {

void StepCounter::add(const Progress& progress, std::uint32_t writer) {
  // A sentence that mentions a step must not hide lower real steps, so only a number that keeps rising sets `highest_`.
  constexpr int rises_of_training = 2;
  if (progress.is_bar && has_step_lines_) {
    return;
  }
  if (!progress.is_bar && !std::exchange(has_step_lines_, true)) {
    writers_.clear();
    highest_ = -1;
  }
  Writer& own = writers_.try_emplace(writer, Writer{progress.step}).first->second;
  if (progress.step < own.step) {
    highest_ = -1;
    own.rises = 0;
  }
  own.rises += progress.step > own.step ? 1 : 0;
  own.step = progress.step;
  if (progress.step > highest_ && progress.step != last_counted_) {
    ++count_;
    last_counted_ = progress.step;
  }
  if (own.rises >= rises_of_training && progress.step > highest_) {
    highest_ = progress.step;
  }
}

}  // namespace culprit

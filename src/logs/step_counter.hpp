#pragma once

#include <cstdint>
#include <map>

#include "model/event.hpp"

namespace culprit {

/// Counts how often training advances in one file, however many ranks print each step. The count orders a log's lines
/// by the job's own progress, which needs no clock.
class StepCounter {
 public:
  void add(const Progress& progress, std::uint32_t writer);

  /// Progress bars count only in a file that has no step lines.
  std::uint32_t count() const { return count_; }

 private:
  struct Writer {
    std::int64_t step = 0;
    int rises = 0;
  };

  std::map<std::uint32_t, Writer> writers_;
  std::uint32_t count_ = 0;
  std::int64_t last_counted_ = -1;
  std::int64_t highest_ = -1;
  bool has_step_lines_ = false;
};

}  // namespace culprit

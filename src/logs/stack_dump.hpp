#pragma once

#include <optional>
#include <string_view>

#include "model/event.hpp"

namespace culprit {

/// Follows the stacks that py-spy and faulthandler print, innermost frame first:
///   Process 1234: python train.py                    Thread 0x7f0a (most recent call first):
///   Thread 1234 (idle): "MainThread"                   File "train.py", line 68 in save
///       save (train.py:68)                             File "train.py", line 112 in <module>
///       <module> (train.py:112)
class StackReader {
 public:
  static constexpr std::string_view faulthandler_header = " (most recent call first):";
  static constexpr std::string_view main_thread = "\"MainThread\"";

  struct Result {
    Stack stack;
    std::optional<Pid> pid;
  };

  /// The main thread's stack, which py-spy names and faulthandler gives away by its outermost frame.
  std::optional<Result> read(std::string_view body);

 private:
  std::optional<Pid> pid_;
  std::optional<Stack> open_;
  bool is_main_ = false;
};

}  // namespace culprit

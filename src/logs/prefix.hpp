// Peels what launchers and loggers put in front of a message, by its shape and in any order:
//   3: [default2]:[rank26]:[E105 10:00:00.123456789 ProcessGroupNCCL.cpp:632] message
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/facts.hpp"

namespace culprit {

/// The logger whose own prefix came last.
enum class Frame : std::uint8_t { none, torch_cpp, torch_python, nccl };

struct Line {
  Origin origin;
  std::optional<LogTime> time;
  std::optional<LogTime> wrapper_time;  ///< When a container runtime, CI system or journal read the line; often UTC.
  Frame frame = Frame::none;
  bool frame_has_time = false;  ///< PyTorch's C++ lines have one from 2.4 on.
  bool is_error = false;        ///< The C++ frame gives the level of an error, or worse.
  bool by_hook = false;  ///< A space follows the rank's label, as PyTorch's hook for uncaught exceptions writes it.
  bool is_unfinished = false;  ///< The file ends in this line, with no line end.
  std::string_view body;
  std::string_view rest;  ///< Another message that was glued to this one.
};

Line peel(std::string_view text);

/// The message in `line.rest`, which keeps the outer labels of `line`.
Line peel_rest(const Line& line);

/// SGLang's "TP3" or vLLM's "Worker_TP3". It is the global rank only where no other parallelism is named.
std::optional<Rank> tensor_parallel_rank(std::string_view label);

}  // namespace culprit

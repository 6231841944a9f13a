#pragma once

#include <csignal>
#include <optional>

namespace culprit {

/// The signal behind an exit code, as Python reports it (-15) or as a shell does (143).
constexpr std::optional<int> signal_of(std::optional<int> exit_code) {
  constexpr int shell_offset = 128;
  constexpr int last_signal = 31;
  const int code = exit_code.value_or(0);
  if (code > shell_offset && code <= shell_offset + last_signal) {
    return code - shell_offset;
  }
  return code < 0 ? std::optional(-code) : std::nullopt;
}

}  // namespace culprit

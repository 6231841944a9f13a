#pragma once

#include <string>

#include "culprit/analyze.hpp"

namespace culprit::command {

/// Each is empty where the flag was not given.
struct PeriodFlags {
  std::string since;
  std::string until;
  std::string zone;
};

/// Throws InputError. Sets the process's time zone, so call it before any thread starts.
Period parse_period(const PeriodFlags& flags);

}  // namespace culprit::command

#pragma once

#include <thread>

#include "culprit/analyze.hpp"
#include "input/file.hpp"

namespace culprit {

/// Tells `Options::on_activity` what the meter shows, for as long as it lives.
class ActivityTicker {
 public:
  explicit ActivityTicker(const Options& options);

  ReadMeter& meter() { return meter_; }

 private:
  ReadMeter meter_;
  std::jthread thread_;
};

}  // namespace culprit

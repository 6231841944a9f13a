// Shared by the steps that tie lines to ranks.
#pragma once

#include <optional>

#include "assemble/attribution.hpp"

namespace culprit {

/// A value that all who state one must agree on.
template <typename T>
class Unanimous {
 public:
  void state(const T& value) {
    disputed_ = disputed_ || (value_ && *value_ != value);
    value_ = value;
  }
  bool stated() const { return value_.has_value(); }
  bool disputed() const { return disputed_; }
  std::optional<T> value() const { return disputed_ ? std::nullopt : value_; }

 private:
  std::optional<T> value_;
  bool disputed_ = false;
};

inline bool is_workers(const Sighting& sighting) { return !is_from_launcher(sighting.event()); }

template <typename Visitor>
void for_each_worker_line(AttemptLogs& logs, Visitor visit) {
  for (LogView& log : logs) {
    for (Sighting& sighting : log.sightings) {
      if (is_workers(sighting)) {
        visit(log, sighting);
      }
    }
  }
}

}  // namespace culprit

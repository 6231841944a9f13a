#pragma once

#include <optional>

namespace culprit {

/// Collects statements of a value, and gives the value only if they all agree.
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

}  // namespace culprit

#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

namespace culprit {

/// Numbers distinct values in the order in which they first come. A value needs `==` and `hash()`.
template <typename Value>
class Interner {
 public:
  std::uint32_t intern(const Value& value) {
    // Most values are the same as the one before.
    if (values_.empty() || values_[last_] != value) {
      last_ = find_or_add(value);
    }
    return last_;
  }

  const Value& operator[](std::uint32_t id) const { return values_[id]; }
  std::size_t size() const { return values_.size(); }

  std::vector<Value> take_values() && {
    values_.shrink_to_fit();
    return std::move(values_);
  }

 private:
  std::uint32_t find_or_add(const Value& value) {
    constexpr std::size_t usual_count = 16;
    if (values_.empty()) {
      values_.reserve(usual_count);
      ids_by_hash_.reserve(usual_count);
    }
    const std::size_t hash = value.hash();
    for (auto [place, end] = ids_by_hash_.equal_range(hash); place != end; ++place) {
      if (values_[place->second] == value) {
        return place->second;
      }
    }
    values_.push_back(value);
    return ids_by_hash_.emplace(hash, static_cast<std::uint32_t>(values_.size() - 1))->second;
  }

  std::vector<Value> values_;
  std::unordered_multimap<std::size_t, std::uint32_t> ids_by_hash_;
  std::uint32_t last_ = 0;
};

}  // namespace culprit

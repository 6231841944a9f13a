#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

/// Keeps the two lines on each side of every line that may be cited, so that no file is read twice.
class ContextKeeper {
 public:
  /// Call for each line, once it is known whether it may be cited.
  void read(std::string_view text, std::uint64_t number, bool may_be_cited);

  /// Whether it has grown enough since keep_around() to be worth another call.
  bool is_crowded() const { return kept_.size() > crowded_at_; }

  /// Forgets the neighbours of lines that can no longer be cited.
  void keep_around(std::vector<std::uint64_t> cited);

  std::vector<NumberedLine> finish() && { return std::move(kept_); }

 private:
  std::array<NumberedLine, 2> before_;
  std::uint64_t keep_until_ = 0;
  std::size_t crowded_at_ = 0;
  std::vector<NumberedLine> kept_;
};

}  // namespace culprit

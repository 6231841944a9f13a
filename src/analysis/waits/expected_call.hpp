#pragma once

#include <cstdint>
#include <vector>

#include "model/job.hpp"

namespace culprit {

/// Training repeats, so a rank's own earlier order says what it should have issued next.
struct ExpectedCall {
  enum class Kind : std::uint8_t { unknown, kept, broken };

  Kind kind = Kind::unknown;
  const Operation* expected = nullptr;  ///< If broken: what the rank issued at this point of an earlier round.
  bool swapped = false;                 ///< If broken: the rank issued the two usual operations in reverse order.
};

/// `operation` is one of the rank's own.
ExpectedCall find_expected_call(const Job& job, const RankRecord& rank, const Operation& operation);

}  // namespace culprit

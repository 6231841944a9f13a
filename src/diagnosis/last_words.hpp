#pragma once

#include <optional>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// Nothing where there is no culprit, or the files hold nothing of it.
std::optional<LastWords> find_last_words(const Job& job, const Finding& finding);

/// The familiar stories that fit. The diagnosis must have its last words and calls.
std::vector<Circumstance> find_circumstances(const Analysis& analysis, const Diagnosis& diagnosis);

}  // namespace culprit

#pragma once

#include <optional>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// Nothing where there is no culprit, or the files hold nothing of it.
std::optional<LastWords> find_last_words(const Job& job, const Finding& finding);

/// The common scenarios that fit the evidence. The diagnosis must already have its `last_words` and `calls`.
std::vector<Circumstance> find_circumstances(const Analysis& analysis, const Diagnosis& diagnosis);

}  // namespace culprit

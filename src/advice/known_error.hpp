#pragma once

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

/// The culprit's death (with no culprit, the first death), unless the process printed an error that explains it.
const OwnFailure* find_silent_death(const Analysis& analysis, const std::vector<Rank>& culprits);

struct FoundError {
  KnownError error;
  std::optional<Source> line;  ///< The matching line, which the verdict may not have cited.
};

/// The signature that says most about this failure: that of the error which gave the cause, or else that of a timeout
/// or a communication error. Its fix names the settings of the job's framework.
std::optional<FoundError> find_known_error(const Analysis& analysis, const Finding& finding, Failure failure);

}  // namespace culprit

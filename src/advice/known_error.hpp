#pragma once

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"
#include "rules/common/finding.hpp"

namespace culprit {

/// The death that the verdict tells of, where no error of the process's own explains it.
const OwnFailure* find_silent_death(const Analysis& analysis, const std::vector<Rank>& culprits);

struct FoundError {
  KnownError error;
  std::optional<Source> line;  ///< Where the verdict may not have cited it.
};

/// The signature that says most about this failure: that of the error which gave the cause or, where no rank's own
/// error did, that of a wait. Its fix is in the words of the job's framework.
std::optional<FoundError> find_known_error(const Analysis& analysis, const Finding& finding, Failure failure);

}  // namespace culprit

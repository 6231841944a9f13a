// What the rules about ranks' own failures share.
#pragma once

#include <string>
#include <vector>

#include "rules/common/finding.hpp"

namespace culprit {

/// A failure whose error says nothing against the rank that printed it.
const OwnFailure* find_failure_of_whole_job(const Analysis& analysis);

/// The failures that set their ranks apart from the rest: none, if most of the job failed alike.
std::vector<OwnFailure> distinctive_failures(const Analysis& analysis);

/// "raised KeyError: 'x'", "was killed by SIGKILL".
std::string describe_failure(const OwnFailure& failure);

/// The cause that a caught error gives. `subject` is who raised it, as in "Before that, it raised ...".
CauseFinding from_error(const Report& error, std::string_view subject);

void cite_failure(const OwnFailure& failure, Finding& finding);

}  // namespace culprit

#pragma once

#include "culprit/diagnosis.hpp"
#include "model/job.hpp"

namespace culprit {

/// Throws InputError if the job has no such rank.
RankStory tell_story(const Job& job, const Diagnosis& diagnosis, Rank rank);

}  // namespace culprit

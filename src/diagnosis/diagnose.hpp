#pragma once

#include "culprit/diagnosis.hpp"
#include "model/job.hpp"

namespace culprit {

Diagnosis diagnose(const Job& job, unsigned threads = 1);

}  // namespace culprit

#pragma once

#include <vector>

#include "culprit/history.hpp"

namespace culprit {

bool is_incident(const Attempt& attempt);

struct Judgement {
  History history;
  bool repeats = false;  ///< A recurring pattern decided the plan. Otherwise it is the last incident's plan.
};

Judgement judge_incidents(std::vector<Incident> incidents, Scheduler scheduler);

}  // namespace culprit

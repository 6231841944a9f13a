#pragma once

#include <vector>

#include "culprit/history.hpp"

namespace culprit {

bool is_incident(const Attempt& attempt);

struct Judgement {
  History history;
  bool repeats = false;  ///< What recurs decided the plan. Else it is the last incident's own.
};

Judgement judge_incidents(std::vector<Incident> incidents, Scheduler scheduler);

}  // namespace culprit

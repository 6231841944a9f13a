// What an expert would point to where the files prove nothing more. A lead never names a culprit.
#pragma once

#include "analysis/analysis.hpp"
#include "culprit/diagnosis.hpp"

namespace culprit {

struct FoundLead {
  Lead::Kind kind = Lead::Kind::last_activity;
  std::string text;
  std::vector<Rank> ranks;
  std::vector<Source> evidence;
  std::string step;  ///< What to do about it, if anything.
};

/// The best first. The diagnosis must have its verdict.
std::vector<FoundLead> find_leads(const Analysis& analysis, const Diagnosis& diagnosis);

/// The lines that only one rank or one host printed; with a culprit, only its own.
std::vector<FoundLead> find_odd_lines(const Job& job, const Diagnosis& diagnosis);

/// "raise the timeout with the Trainer's --ddp_timeout, in seconds".
std::string raise_the_timeout(const Job& job);

/// NCCL runs a barrier as an all_reduce of one element.
bool may_be_barrier(const Call& call);

}  // namespace culprit

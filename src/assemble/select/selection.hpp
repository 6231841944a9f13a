// Cuts what was read down to one incident.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "culprit/analyze.hpp"
#include "model/facts.hpp"

namespace culprit {

/// The message of the InputError for a period that leaves no line of the job.
constexpr std::string_view nothing_in_period =
    "nothing in these files lies between --since and --until; if the logs are in another zone, give --tz";

/// Keeps what lies in the period. A line without a time goes with the line before it.
void select_period(std::vector<FileFacts>& files, const Period& period);

/// The logs state several scheduler jobs, and nothing picks one.
class SeveralJobsError : public InputError {
 public:
  using InputError::InputError;
};

/// Keeps the lines of one scheduler job, and returns its id if the logs state one. Throws SeveralJobsError, or
/// InputError if no log states `job`.
std::optional<std::string> select_job(std::vector<FileFacts>& files, const std::optional<std::string>& job,
                                      unsigned threads);

}  // namespace culprit

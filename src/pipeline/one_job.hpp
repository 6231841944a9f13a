#pragma once

#include <filesystem>
#include <vector>

#include "pipeline/job_reader.hpp"

namespace culprit {

/// The attempts of the only job under the paths, or of the one that the options pick. Throws InputError, which lists
/// the jobs where there are several.
std::vector<Job> read_one_job(const std::vector<std::filesystem::path>& paths, const JobReader& reader,
                              ReadMeter& meter);

}  // namespace culprit

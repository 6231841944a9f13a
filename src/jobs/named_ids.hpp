#pragma once

#include <string>
#include <vector>

#include "jobs/find_jobs.hpp"

namespace culprit {

/// The job's id for each file, or an empty text, by the numbers in its path.
std::vector<std::string> find_named_ids(const std::vector<std::string>& names, const FileProbe& probe);

/// The writers of the first few logs and dumps among the files.
Writers sample_writers(const std::vector<std::size_t>& files, const std::vector<std::string>& names,
                       const FileProbe& probe);

/// A few evenly spaced indexes below `count`: a sample large enough to tell what a naming scheme means.
std::vector<std::size_t> sample_indexes(std::size_t count);

}  // namespace culprit

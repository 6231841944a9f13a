#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"

namespace culprit {

/// Reduces files to one small file that analyze() reads in their place; docs/cluster.md says what for. `output` is
/// written atomically, and "-" is standard output. `host`, unless empty, is where all the files come from. Only the
/// options about reading apply. Returns the skipped files, which the digest also records. Throws InputError if nothing
/// could be read, or if `output` cannot be written, is an input, or is another kind of file.
std::vector<Skipped> write_digest(const std::vector<std::filesystem::path>& paths, const std::filesystem::path& output,
                                  const std::string& host = "", const Options& options = {});

}  // namespace culprit

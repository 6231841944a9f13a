#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

struct InputFile {
  std::filesystem::path path;
  std::string name;  ///< Relative to the folder given; a file given directly keeps its path.
};

struct Discovery {
  std::vector<InputFile> files;  ///< Sorted by name, each regular file once.
  std::vector<Skipped> skipped;
};

/// Lists the files under the paths, following links. Opens none of them: a recorder's pipe would block.
/// Throws InputError if a path that was given does not exist.
Discovery discover(const std::vector<std::filesystem::path>& paths);

}  // namespace culprit

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"

namespace culprit {

struct InputFile {
  std::string path;
  std::string name;  ///< Relative to the folder given; a file given directly keeps its path.
};

struct Discovery {
  std::vector<InputFile> files;  ///< Sorted by name, each regular file once.
  std::vector<Skipped> skipped;
};

/// Applies only --exclude, since --include does not apply to an archive as a whole.
bool is_excluded(const std::string& name, const Options& options);

/// By --include and --exclude.
bool is_selected(const std::string& name, const Options& options);

/// Lists the files under the paths, following links except those to a folder above. Opens no file: a flight recorder's
/// pipe would block. A path that does not exist may be a prefix of dump names, as for torchfrtrace. Throws InputError
/// if it is not.
Discovery discover(const std::vector<std::filesystem::path>& paths);

}  // namespace culprit

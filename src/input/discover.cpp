#include "input/discover.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <set>
#include <system_error>
#include <utility>

#include "input/stream.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

/// A pattern may match the whole name, the end of it from any folder on, or a folder above it.
bool matches_any(const std::string& name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string glob = pattern.ends_with('/') ? pattern.substr(0, pattern.size() - 1) : pattern;
    return ::fnmatch(glob.c_str(), name.c_str(), FNM_LEADING_DIR) == 0 ||
           ::fnmatch(("*/" + glob).c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
  });
}

class Walk {
 public:
  void add_root(const fs::path& path, bool is_only_root) {
    if (is_given_pipe(path)) {
      found_.files.push_back({path, path.string()});
      return;
    }
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) {
      throw InputError(fmt::format("{}: {}", printable(path.string()), error.message()));
    }
    // With several folders, names relative to each could collide.
    const bool is_base = is_only_root && fs::is_directory(status);
    pending_.push_back({path, is_base ? "" : path.string()});
  }

  Discovery run() && {
    while (!pending_.empty()) {
      const InputFile entry = std::move(pending_.front());
      pending_.pop_front();
      visit(entry);
    }
    std::ranges::sort(found_.files, {}, &InputFile::name);
    return std::move(found_);
  }

 private:
  void visit(const InputFile& entry) {
    struct stat status{};
    if (::stat(entry.path.c_str(), &status) != 0) {
      skip(entry, "cannot be read: " + std::generic_category().message(errno));
    } else if (!seen_.emplace(status.st_dev, status.st_ino).second) {
      return;
    } else if (S_ISDIR(status.st_mode)) {
      list(entry);
    } else if (S_ISREG(status.st_mode)) {
      found_.files.push_back(entry);
    } else {
      skip(entry, S_ISFIFO(status.st_mode) ? "is a pipe, and was not opened" : "is not a regular file");
    }
  }

  void list(const InputFile& folder) {
    std::error_code error;
    // Links go last, so that a file is known by its own name; the order is fixed, so that the output is.
    std::vector<std::pair<bool, fs::path>> children;
    for (fs::directory_iterator child(folder.path, error); !error && child != fs::directory_iterator();
         child.increment(error)) {
      std::error_code ignored;
      children.emplace_back(child->is_symlink(ignored), child->path());
    }
    if (error) {
      skip(folder, "cannot be listed: " + error.message());
    }
    std::ranges::sort(children);
    for (const auto& [is_link, path] : children) {
      if (path.filename() != ".git") {
        pending_.push_back({path, (fs::path(folder.name) / path.filename()).string()});
      }
    }
  }

  void skip(const InputFile& entry, std::string reason) {
    found_.skipped.push_back({entry.name.empty() ? entry.path.string() : entry.name, std::move(reason)});
  }

  std::deque<InputFile> pending_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  Discovery found_;
};

}  // namespace

bool is_excluded(const std::string& name, const Options& options) { return matches_any(name, options.exclude); }

bool is_selected(const std::string& name, const Options& options) {
  return !is_excluded(name, options) && (options.include.empty() || matches_any(name, options.include));
}

Discovery discover(const std::vector<fs::path>& paths) {
  std::vector<fs::path> roots = paths;
  sort_unique(roots);
  Walk walk;
  for (const fs::path& root : roots) {
    walk.add_root(root, roots.size() == 1);
  }
  return std::move(walk).run();
}

}  // namespace culprit

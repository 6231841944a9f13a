#include "input/discover.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <set>
#include <system_error>
#include <utility>

#include "culprit/analyze.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

class Walk {
 public:
  void add_root(const fs::path& path, bool is_only_root) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) {
      throw InputError(fmt::format("{}: {}", path.string(), error.message()));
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

Discovery discover(const std::vector<fs::path>& paths) {
  std::vector<fs::path> roots = paths;
  std::ranges::sort(roots);
  Walk walk;
  for (const fs::path& root : roots) {
    walk.add_root(root, roots.size() == 1);
  }
  return std::move(walk).run();
}

}  // namespace culprit

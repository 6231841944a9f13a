#include "input/discover.hpp"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <memory>
#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include "input/file.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

// The inode number that FUSE lists if the file system has none.
constexpr ino_t unknown_inode = 0xFFFFFFFF;

/// A pattern may match the whole name, the end of it from any folder on, or a folder above it.
bool matches_any(const std::string& name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const std::string glob = pattern.ends_with('/') ? pattern.substr(0, pattern.size() - 1) : pattern;
    return ::fnmatch(glob.c_str(), name.c_str(), FNM_LEADING_DIR) == 0 ||
           ::fnmatch(("*/" + glob).c_str(), name.c_str(), FNM_LEADING_DIR) == 0;
  });
}

struct Entry {
  InputFile file;
  std::optional<mode_t> type;  ///< Nothing until it has been looked up, or where that failed.
  std::pair<dev_t, ino_t> identity;
  std::string problem;
  bool may_be_link = false;
};

void look_up(Entry& entry) {
  if (struct stat status{}; ::stat(entry.file.path.c_str(), &status) == 0) {
    entry.type = status.st_mode & S_IFMT;
    entry.identity = {status.st_dev, status.st_ino};
  } else {
    entry.problem = std::generic_category().message(errno);
  }
}

/// The listing already says which entries are regular files, so those need no stat() call.
std::vector<Entry> list(Entry& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.file.path.c_str()), ::closedir);
  // Links go last, so that a file is known by its own name. Sorting also makes the output deterministic.
  std::vector<std::tuple<bool, std::string, unsigned char, ino_t>> found;
  while (listing) {
    errno = 0;
    const dirent* const child = ::readdir(listing.get());
    if (child == nullptr) {
      break;
    }
    if (const std::string_view name = child->d_name; name != "." && name != ".." && name != ".git") {
      found.emplace_back(child->d_type == DT_LNK, name, child->d_type, child->d_ino);
    }
  }
  if (errno != 0) {
    folder.problem = std::generic_category().message(errno);
  }
  std::ranges::sort(found);
  const std::string& above = folder.file.name;
  std::vector<Entry> children;
  children.reserve(found.size());
  for (const auto& [is_link, name, type, inode] : found) {
    children.push_back({.file = {(fs::path(folder.file.path) / name).string(),
                                 fmt::format("{}{}{}", above, above.empty() || above.ends_with('/') ? "" : "/", name)},
                        .type = type == DT_REG ? std::optional<mode_t>(S_IFREG) : std::nullopt,
                        .identity = {folder.identity.first, inode},
                        .may_be_link = is_link || type == DT_UNKNOWN});
  }
  // Some network and FUSE file systems list every file under one made-up inode number.
  std::map<ino_t, int> uses;
  for (const Entry& child : children) {
    ++uses[child.identity.second];
  }
  for (Entry& child : children) {
    const bool is_trusted = uses[child.identity.second] == 1 && child.identity.second != unknown_inode;
    child.type = is_trusted ? child.type : std::nullopt;
  }
  return children;
}

/// Whether both paths exist, and the first leads to a folder that holds the second.
bool lies_above(const fs::path& upper, const fs::path& lower) {
  std::error_code ignored;
  const fs::path outer = fs::canonical(upper, ignored);
  const fs::path inner = fs::canonical(lower, ignored);
  return !outer.empty() && outer != inner && std::ranges::mismatch(outer, inner).in1 == outer.end();
}

/// The files that PyTorch writes under a prefix: the rank follows it, and then perhaps an extension.
std::vector<Entry> list_dumps_at(const fs::path& prefix) {
  Entry folder{.file = {prefix.has_parent_path() ? prefix.parent_path().string() : ".", prefix.parent_path().string()}};
  const std::string start = prefix.filename().string();
  std::vector<Entry> dumps = list(folder);
  std::erase_if(dumps, [&](const Entry& entry) {
    const std::string_view name = base_name(entry.file.name);
    const std::string_view rest = name.starts_with(start) ? name.substr(start.size()) : "";
    return rest.empty() || !is_digit(rest.front()) || rest.substr(0, rest.find('.')) != trailing_number(rest) ||
           contains_any(rest, {".log", ".out", ".err", ".pipe"});
  });
  for (Entry& dump : dumps) {
    dump.type.reset();
    look_up(dump);
  }
  std::erase_if(dumps, [](const Entry& entry) { return entry.type != S_IFREG; });
  return dumps;
}

/// Walks the folders one level at a time, issuing each level's requests in parallel.
class Walk {
 public:
  Discovery run(std::vector<Entry> level) && {
    for (const Entry& entry : level) {
      if (entry.type == S_IFDIR) {
        roots_.emplace_back(entry.file.path);
      }
    }
    while (!level.empty()) {
      std::vector<Entry> folders;
      for (Entry& entry : level) {
        visit(entry, folders);
      }
      level = descend(folders);
    }
    std::ranges::sort(found_.files, {}, &InputFile::name);
    return std::move(found_);
  }

  static void look_up_all(std::vector<Entry>& entries) {
    std::vector<Entry*> unknown;
    for (Entry& entry : entries) {
      if (!entry.type) {
        unknown.push_back(&entry);
      }
    }
    parallel_for(unknown.size(), requests_in_flight, [&](std::size_t index) { look_up(*unknown[index]); });
  }

 private:
  /// A link to a folder above is not followed, because that folder holds other jobs.
  bool leads_up(const Entry& entry) const {
    const fs::path link(entry.file.path);
    const auto is_below = [&](const fs::path& folder) { return lies_above(link, folder); };
    return entry.may_be_link && (is_below(link.parent_path()) || std::ranges::any_of(roots_, is_below));
  }

  void visit(Entry& entry, std::vector<Entry>& folders) {
    if (!entry.type) {
      skip(entry, "cannot be read: " + entry.problem);
    } else if (!is_given_pipe(entry.file.path) && !seen_.insert(entry.identity).second) {
      return;
    } else if (entry.type == S_IFDIR && leads_up(entry)) {
      skip(entry, "is not a regular file but a link to a folder above, and was not followed");
    } else if (entry.type == S_IFDIR) {
      folders.push_back(std::move(entry));
    } else if (entry.type == S_IFREG) {
      found_.files.push_back(std::move(entry.file));
    } else {
      skip(entry, entry.type == S_IFIFO ? "is a pipe, and was not opened" : "is not a regular file");
    }
  }

  std::vector<Entry> descend(std::vector<Entry>& folders) {
    std::vector<std::vector<Entry>> children(folders.size());
    parallel_for(folders.size(), requests_in_flight,
                 [&](std::size_t index) { children[index] = list(folders[index]); });
    std::vector<Entry> level;
    for (std::size_t index = 0; index < folders.size(); ++index) {
      if (!folders[index].problem.empty()) {
        skip(folders[index], "cannot be listed: " + folders[index].problem);
      }
      std::ranges::move(children[index], std::back_inserter(level));
    }
    look_up_all(level);
    return level;
  }

  void skip(const Entry& entry, std::string reason) {
    found_.skipped.push_back({entry.file.name.empty() ? entry.file.path : entry.file.name, std::move(reason)});
  }

  std::vector<fs::path> roots_;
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
  std::vector<Entry> entries;
  entries.reserve(roots.size());
  for (const fs::path& root : roots) {
    entries.push_back({.file = {root.string(), root.string()},
                       .type = is_given_pipe(root) ? std::optional<mode_t>(S_IFREG) : std::nullopt});
  }
  Walk::look_up_all(entries);
  std::vector<Entry> dumps;
  for (const Entry& entry : entries) {
    if (!entry.type) {
      const std::vector<Entry> found = list_dumps_at(entry.file.path);
      if (found.empty()) {
        throw InputError(fmt::format("{}: {}", printable(entry.file.path), entry.problem));
      }
      append(dumps, found);
    }
  }
  std::erase_if(entries, [](const Entry& entry) { return !entry.type; });
  append(entries, dumps);
  // With several folders, names relative to each could collide.
  if (entries.size() == 1 && entries.front().type == S_IFDIR) {
    entries.front().file.name.clear();
  }
  return Walk().run(std::move(entries));
}

}  // namespace culprit

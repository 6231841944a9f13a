#include "pipeline/digest_names.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "digest/records.hpp"

namespace culprit {
namespace {

std::string content_of(FileFacts facts) {
  facts.host.clear();
  facts.name.clear();
  facts.context.clear();
  return encode_records(facts);
}

bool are_one_file(const std::vector<FileFacts*>& namesakes) {
  std::set<std::string_view> hosts;
  for (const FileFacts* facts : namesakes) {
    if (!facts->host.empty() && hosts.insert(facts->host).second && hosts.size() > 1) {
      return false;
    }
  }
  const std::string first = content_of(*namesakes.front());
  return std::all_of(namesakes.begin() + 1, namesakes.end(),
                     [&](const FileFacts* facts) { return content_of(*facts) == first; });
}

/// A folder is renamed as a whole, since the files under it belong together.
std::pair<std::string, std::string> top_folder_of(const FileFacts& facts) {
  return {facts.digest, facts.name.substr(0, facts.name.find('/'))};
}

std::vector<std::vector<FileFacts*>> find_namesakes(std::vector<FileFacts>& files) {
  std::map<std::string_view, std::vector<FileFacts*>> by_name;
  for (FileFacts& facts : files) {
    by_name[facts.name].push_back(&facts);
  }
  std::vector<std::vector<FileFacts*>> found;
  for (auto& [name, namesakes] : by_name) {
    if (namesakes.size() > 1) {
      found.push_back(std::move(namesakes));
    }
  }
  return found;
}

void tell_apart(std::vector<FileFacts>& files, bool by_host) {
  std::set<std::pair<std::string, std::string>> clashing;
  for (const std::vector<FileFacts*>& namesakes : find_namesakes(files)) {
    if (!are_one_file(namesakes)) {
      for (const FileFacts* facts : namesakes) {
        clashing.insert(top_folder_of(*facts));
      }
    }
  }
  for (FileFacts& facts : files) {
    const std::string& folder = by_host ? facts.host : facts.digest;
    if (!facts.digest.empty() && !folder.empty() && clashing.contains(top_folder_of(facts))) {
      const auto move = [&](std::string& name) { name.insert(0, name.starts_with('/') ? folder : folder + "/"); };
      move(facts.name);
      for (FilePiece& piece : facts.pieces) {
        move(piece.name);
      }
    }
  }
}

/// When several paths are given, a folder's files have the folder in their names, but their digested copies do not.
void drop_raw_twins(std::vector<FileFacts>& files) {
  std::multimap<std::string_view, const FileFacts*> digested;
  for (const FileFacts& facts : files) {
    if (!facts.digest.empty()) {
      digested.emplace(facts.name, &facts);
    }
  }
  for (FileFacts& facts : files) {
    bool is_twin = false;
    for (std::size_t slash = facts.name.find('/'); facts.digest.empty() && slash != std::string::npos;
         slash = facts.name.find('/', slash + 1)) {
      const auto [first, last] = digested.equal_range(std::string_view(facts.name).substr(slash + 1));
      is_twin = is_twin || std::any_of(first, last,
                                       [&](const auto& twin) { return content_of(*twin.second) == content_of(facts); });
    }
    if (is_twin) {
      facts.name.clear();
    }
  }
  std::erase_if(files, [](const FileFacts& facts) { return facts.name.empty(); });
}

}  // namespace

void settle_digest_names(std::vector<FileFacts>& files) {
  if (std::ranges::all_of(files, [](const FileFacts& facts) { return facts.digest.empty(); })) {
    return;
  }
  drop_raw_twins(files);
  tell_apart(files, true);
  tell_apart(files, false);
  for (const std::vector<FileFacts*>& namesakes : find_namesakes(files)) {
    if (are_one_file(namesakes)) {
      FileFacts& kept = **std::ranges::max_element(namesakes, {}, &FileFacts::host);
      for (FileFacts* facts : namesakes) {
        if (facts != &kept) {
          facts->name.clear();
        }
      }
    }
  }
  std::erase_if(files, [](const FileFacts& facts) { return facts.name.empty(); });
}

}  // namespace culprit

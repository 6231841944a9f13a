#include "assemble/select/copied_folders.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "model/path_hints.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

class ContentHash {
 public:
  explicit ContentHash(const FileFacts& facts) {
    mix(base_name(facts.name), 0, std::nullopt);
    mix(facts.host, 0, std::nullopt);
    for (std::size_t index = 0; facts.log && index < facts.log->observations.size(); ++index) {
      const Observation& line = facts.log->observations[index];
      const Origin& origin = facts.log->origins[line.origin];
      mix("", line.text.hash(), std::nullopt);
      mix("", line.line, line.time);
      mix(origin.host, origin.pid.value_or(0), std::nullopt);
      mix(origin.stream, origin.rank.value_or(-1), std::nullopt);
      mix("", origin.task.value_or(-1), std::nullopt);
    }
    if (facts.dump) {
      mix("", facts.dump->traits.newest.value_or(EpochTime()).time_since_epoch().count(), std::nullopt);
    }
    for (const HostFacts& host : facts.hosts) {
      mix(host.name, 0, std::nullopt);
      std::ranges::for_each(host.gpus, [&](const GpuName& gpu) { mix(gpu.uuid, 0, std::nullopt); });
      std::ranges::for_each(host.events, [&](const KernelEvent& event) { mix(event.text, event.line, event.time); });
      std::ranges::for_each(host.readings, [&](const Reading& one) { mix(one.text, one.value, one.time); });
    }
  }

  std::size_t value() const { return hash_; }

 private:
  void mix(std::string_view text, std::uint64_t number, std::optional<LogTime> time) {
    for (const std::size_t part : {std::hash<std::string_view>()(text), number,
                                   static_cast<std::size_t>(time ? time->seconds_into_year() : 0)}) {
      hash_ = (hash_ * 1'000'003) ^ part;
    }
  }

  std::size_t hash_ = 0;
};

bool has_content(const FileFacts& facts) {
  return facts.dump || !facts.hosts.empty() || (facts.log && !facts.log->observations.empty());
}

/// Two folders, each empty or with its closing slash.
struct Pair {
  std::string_view original;
  std::string_view copy;

  auto operator<=>(const Pair&) const = default;
};

std::string_view folder_above(std::string_view path) {
  return path.substr(0, path.size() > 1 ? path.rfind('/', path.size() - 2) + 1 : 0);
}

/// The two paths without their common trailing components.
Pair differing_folders(Pair paths) {
  const auto last_part = [](std::string_view path) { return path.substr(folder_above(path).size()); };
  while (!paths.copy.empty() && last_part(paths.original) == last_part(paths.copy)) {
    paths = {folder_above(paths.original), folder_above(paths.copy)};
  }
  return paths;
}

bool is_named_for_node_or_rank(std::string_view folder) {
  constexpr std::size_t longest_index = 3;
  const std::string name = lower_case(folder.substr(folder_above(folder).size()));
  return contains_any(name, {"node", "host", "gpu", "worker", "pod", "rank"}) ||
         (without_numbers(name) == "#/" && name.size() <= longest_index + 1);
}

class CopyFinder {
 public:
  explicit CopyFinder(std::vector<FileFacts>& files) : files_(files) {
    for (const FileFacts& facts : files) {
      if (has_content(facts)) {
        // An archive may hold one name twice.
        hashes_[facts.name] += ContentHash(facts).value();
      }
    }
  }

  void run() {
    for (const Pair& pair : find_candidates()) {
      if (repeats(pair)) {
        drop(pair);
      }
    }
  }

 private:
  std::set<Pair> find_candidates() const {
    std::map<std::size_t, std::vector<const FileFacts*>> alike;
    for (const FileFacts& facts : files_) {
      if (has_content(facts)) {
        alike[hashes_.at(facts.name)].push_back(&facts);
      }
    }
    // Two nodes may write identical logs, down to time and pid. But if every file is there twice, they are copies.
    const bool is_all_twice = std::ranges::all_of(alike, [](const auto& item) { return item.second.size() > 1; });
    std::set<Pair> pairs;
    for (const auto& [hash, copies] : alike) {
      const FileFacts& first = **std::ranges::min_element(copies, {}, [](const auto* one) { return one->name.size(); });
      for (const FileFacts* other : copies) {
        const Pair pair = differing_folders({first.name, other->name});
        // A worker that fails the same way in each attempt writes an identical file each time.
        if (pair.original == pair.copy || contains(pair.copy, "attempt_")) {
          continue;
        }
        if ((first.dump && first.dump->traits.newest) || (first.log && names_a_rank(*first.log)) ||
            (is_all_twice && is_at_top(pair.copy) && !is_named_for_node_or_rank(pair.copy))) {
          pairs.insert(pair);
        }
      }
    }
    return pairs;
  }

  bool is_at_top(std::string_view folder) const {
    const std::string_view above = folder_above(folder);
    return hashes_.begin()->first.starts_with(above) && hashes_.rbegin()->first.starts_with(above);
  }

  std::span<FileFacts> files_in(std::string_view folder) const {
    const auto begin = std::ranges::lower_bound(files_, folder, std::less<>(), &FileFacts::name);
    return {begin, std::partition_point(begin, files_.end(),
                                        [&](const FileFacts& facts) { return facts.name.starts_with(folder); })};
  }

  static std::string original_of(const FileFacts& facts, const Pair& pair) {
    return std::string(pair.original) + facts.name.substr(pair.copy.size());
  }

  bool repeats(const Pair& pair) const {
    return std::ranges::all_of(files_in(pair.copy), [&](const FileFacts& facts) {
      const auto own = hashes_.find(facts.name);
      const auto original = hashes_.find(original_of(facts, pair));
      return own == hashes_.end() || (original != hashes_.end() && original->second == own->second);
    });
  }

  void drop(const Pair& pair) {
    for (FileFacts& facts : files_in(pair.copy)) {
      if (std::ranges::binary_search(files_, original_of(facts, pair), {}, &FileFacts::name)) {
        hashes_.erase(facts.name);
        facts.log.reset();
        facts.dump.reset();
        facts.hosts.clear();
        facts.problems.clear();
      }
    }
  }

  std::vector<FileFacts>& files_;
  std::map<std::string_view, std::size_t> hashes_;  ///< By name, of the files that still have content.
};

}  // namespace

bool names_a_rank(const Log& log) {
  return std::ranges::any_of(log.observations, [&](const Observation& observation) {
    const auto* exit = observation.event.get<WorkerExit>();
    return !is_any<Seen, Progress, Launched>(observation.event) &&
           (log.origins[observation.origin].rank || observation.group || (exit != nullptr && exit->rank));
  });
}

void drop_copied_folders(std::vector<FileFacts>& files) {
  // Only files of one name can be copies, and most jobs have none.
  std::set<std::string_view> names;
  if (!std::ranges::all_of(files, [&](const FileFacts& facts) { return names.insert(base_name(facts.name)).second; })) {
    CopyFinder(files).run();
  }
}

}  // namespace culprit

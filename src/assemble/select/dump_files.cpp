#include "assemble/select/dump_files.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "timeline/extent.hpp"
#include "timeline/zones.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// Hosts' clocks may disagree by this much.
constexpr Duration clock_allowance = std::chrono::minutes(10);

/// The rank in a dump's name after `skip` digits, if the dump's own groups hold it.
std::optional<Rank> rank_in_name(const FileFacts& facts, std::size_t skip) {
  const std::string_view digits = trailing_number(facts.name).value_or("");
  const std::optional<Rank> rank = skip < digits.size() ? as_rank(parse_integer(digits.substr(skip))) : std::nullopt;
  const bool is_member = rank && std::ranges::all_of(facts.dump->groups, [&](const DumpGroup& group) {
                           return !group.members || group.members->empty() || group.members->contains(*rank);
                         });
  return is_member ? rank : std::nullopt;
}

/// How many digits in the dumps' names belong to the prefix. PyTorch appends the rank with no separator, so a prefix
/// that ends in a job id runs into it.
std::size_t digits_of_prefix(const std::vector<FileFacts>& files, int limit) {
  std::optional<std::string_view> common;
  for (const FileFacts& facts : files) {
    if (facts.dump) {
      const std::string_view digits = trailing_number(facts.name).value_or("");
      const std::string_view before = common.value_or(digits);
      common = digits.substr(0, std::ranges::mismatch(digits, before).in1 - digits.begin());
    }
  }
  const auto placed = [&](std::size_t skip) {
    return std::ranges::count_if(
        files, [&](const FileFacts& facts) { return facts.dump && rank_in_name(facts, skip).value_or(limit) < limit; });
  };
  const std::size_t length = common.value_or("").size();
  return length > 0 && placed(length) > placed(0) ? length : 0;
}

template <typename Reason>
void drop_where(std::vector<DumpFile>& dumps, std::vector<Skipped>& skipped, Reason reason_against) {
  std::erase_if(dumps, [&](const DumpFile& file) {
    std::optional<std::string> reason = reason_against(file);
    if (reason && !reason->empty()) {
      skipped.push_back({std::string(file.name), std::move(*reason)});
    }
    return reason.has_value();
  });
}

void drop_second_copies(std::vector<DumpFile>& dumps, std::vector<Skipped>& skipped) {
  const auto worth = [](const DumpFile& file) {
    return std::tuple(!file.dump->traits.cut, !file.dump->traits.gloo, file.dump->traits.newest,
                      file.dump->calls.size());
  };
  std::ranges::stable_sort(dumps, [&](const DumpFile& a, const DumpFile& b) {
    return a.rank != b.rank ? a.rank < b.rank : worth(a) > worth(b);
  });
  std::optional<DumpFile> best;
  drop_where(dumps, skipped, [&](const DumpFile& file) -> std::optional<std::string> {
    if (best && best->rank == file.rank) {
      // An identical copy is dropped without a message.
      if (file.dump->traits == best->dump->traits) {
        return "";
      }
      return fmt::format("is a second dump of rank {}; {} was used", file.rank, best->name);
    }
    best = file;
    return std::nullopt;
  });
}

/// When the newest dumps issued each collective that they hold.
class RecentHistory {
 public:
  void add(const Dump& dump) {
    for (const Operation& operation : dump.operations) {
      if (operation.seq && operation.created) {
        created_.try_emplace(key_of(dump, operation), *operation.created);
      }
    }
  }

  /// An old dump is still of this run if its rank was merely idle: it issued its last collectives when its peers did.
  bool is_shared_by(const Dump& dump) const {
    return std::ranges::any_of(dump.operations, [&](const Operation& operation) {
      const auto found = operation.seq && operation.created ? created_.find(key_of(dump, operation)) : created_.end();
      return found != created_.end() && std::chrono::abs(found->second - *operation.created) < clock_allowance;
    });
  }

 private:
  using Key = std::tuple<std::optional<std::string>, std::optional<MemberList>, std::optional<std::int64_t>>;

  static Key key_of(const Dump& dump, const Operation& operation) {
    const DumpGroup& group = dump.groups[operation.group];
    return {group.name, group.name ? std::nullopt : group.members, operation.seq};
  }

  std::map<Key, EpochTime> created_;
};

/// When the logs say that the job ran, and when the collectives that timed out in it were issued.
struct LoggedTimes {
  std::optional<LogTime> first;
  std::optional<LogTime> last;
  bool ended = false;
  std::map<std::optional<std::int64_t>, LogTime> timeouts;  ///< By sequence number.

  explicit LoggedTimes(const std::vector<AttemptLogs>& attempts) {
    for (const AttributedLog& log : attempts | std::views::join) {
      first = earlier_of(first, log.first_stamp);
      last = later_of(last, log.last_stamp);
      for (const AttributedLine& line : log.lines) {
        ended = ended || (line.observation->time && (is_alarm(line.kind()) || is_launcher_ending(line.kind())));
        if (const std::optional<LogTime> issued = issued_at(*line.observation)) {
          timeouts.insert_or_assign(line.get<Timeout>()->work.seq, *issued);
        }
      }
    }
  }

  bool is_shown_by(const Dump& dump) const {
    return std::ranges::any_of(dump.operations, [&](const Operation& operation) {
      const auto logged = operation.finished() || !operation.created ? timeouts.end() : timeouts.find(operation.seq);
      const Duration lead =
          logged != timeouts.end() ? logged->second - LogTime::from_utc(*operation.created) : widest_zone;
      return std::chrono::abs(lead) < widest_zone && std::chrono::abs(without_zone(lead)) < std::chrono::minutes(1);
    });
  }
};

/// The newest dumps are not always this run's: a later run writes over some of them.
void drop_dumps_of_other_times(std::vector<DumpFile>& dumps, const std::vector<AttemptLogs>& attempts,
                               std::vector<Skipped>& skipped) {
  if (dumps.empty()) {
    return;
  }
  const LoggedTimes logged(attempts);
  std::optional<EpochTime> newest_shown;
  for (const DumpFile& file : dumps) {
    newest_shown = logged.is_shown_by(*file.dump) ? std::max(newest_shown, file.dump->traits.newest) : newest_shown;
  }
  drop_where(dumps, skipped, [&](const DumpFile& file) -> std::optional<std::string> {
    const DumpTraits& traits = file.dump->traits;
    if (!traits.newest || !logged.first || !logged.last) {
      return std::nullopt;
    }
    const LogTime time = LogTime::from_utc(*traits.newest);
    const Duration reach = clock_allowance + (2 * traits.timeout.value_or(clock_allowance));
    if (newest_shown ? *traits.newest - *newest_shown > reach
                     : logged.ended && time - *logged.last > widest_zone + reach) {
      return "is from a later run than the logs";
    }
    // A job that hangs with no timeout can be stuck for a day before anything is logged.
    if (!newest_shown && *logged.first - time > widest_zone + reach + std::chrono::hours(24)) {
      return "is from an earlier run than the logs";
    }
    return std::nullopt;
  });
}

void drop_old_dumps(std::vector<DumpFile>& dumps, std::vector<Skipped>& skipped) {
  std::optional<EpochTime> newest;
  for (const DumpFile& file : dumps) {
    newest = std::max(newest, file.dump->traits.newest);
  }
  const auto is_old = [&](const DumpFile& file) {
    const std::optional<EpochTime> time = file.dump->traits.newest;
    // A late rank can be a whole timeout, or two, ahead of those that waited for it.
    return time && *newest - *time > clock_allowance + (2 * file.dump->traits.timeout.value_or(clock_allowance));
  };
  if (std::ranges::none_of(dumps, is_old)) {
    return;
  }
  RecentHistory history;
  for (const DumpFile& file : dumps) {
    if (!is_old(file)) {
      history.add(*file.dump);
    }
  }
  drop_where(dumps, skipped, [&](const DumpFile& file) -> std::optional<std::string> {
    if (!is_old(file) || history.is_shared_by(*file.dump)) {
      return std::nullopt;
    }
    const auto age = std::chrono::floor<Duration>(*newest - *file.dump->traits.newest);
    return fmt::format("is from an earlier run: it is {} older than the newest dump", describe(age));
  });
}

/// A dump that begins with an unfinished entry was filtered, or its ring buffer overflowed. After an overflow, it has
/// as many entries as any other rank's dump.
void tell_overflow_from_filter(const std::vector<DumpFile>& dumps) {
  std::size_t longest = 0;
  bool any_filtered = false;
  for (const DumpFile& file : dumps) {
    longest = std::max(longest, file.dump->traits.entry_count);
    any_filtered = any_filtered || file.dump->traits.filtered;
  }
  for (const DumpFile& file : dumps) {
    DumpTraits& traits = file.dump->traits;
    const std::vector<Operation>& operations = file.dump->operations;
    if (traits.wrapped && !operations.empty() && !operations.front().finished()) {
      const bool only_unfinished = std::ranges::none_of(operations, &Operation::finished);
      traits.filtered = traits.filtered || (only_unfinished && (any_filtered || traits.entry_count < longest));
      traits.overflowed = !traits.filtered;
    }
  }
}

}  // namespace

std::optional<int> stated_world_size(const Dump& dump) {
  for (const DumpGroup& group : dump.groups) {
    const bool is_default = group.name ? group.name == "0" : group.local_id == 0;
    if (is_default && group.members && !group.members->empty()) {
      const auto size = static_cast<int>(group.members->size());
      return group.members->highest() == size - 1 ? std::optional(size) : std::nullopt;
    }
  }
  return std::nullopt;
}

std::string past_world_limit(int limit) {
  return fmt::format("tells of more than {} ranks; --limit world-size=N raises that limit", limit);
}

Rank highest_rank_in(const DumpFile& file) {
  Rank highest = std::max(file.rank, file.dump->least_world_size - 1);
  for (const DumpGroup& group : file.dump->groups) {
    highest = std::max(highest, group.members ? group.members->highest().value_or(0) : 0);
  }
  return highest;
}

int world_size_limit(const Options& options) {
  return static_cast<int>(std::min<std::uint64_t>(options.limits.world_size, max_world_size));
}

std::vector<DumpFile> select_dumps(std::vector<FileFacts>& files, const std::vector<AttemptLogs>& attempts,
                                   const Options& options, std::vector<Skipped>& skipped) {
  const int limit = world_size_limit(options);
  const std::size_t skip = digits_of_prefix(files, limit);
  std::vector<DumpFile> dumps;
  for (FileId id = 0; id < files.size(); ++id) {
    FileFacts& facts = files[id];
    if (!facts.dump) {
      continue;
    }
    if (facts.dump->is_blank()) {
      skipped.push_back({facts.name, "holds no entries: the flight recorder was off, or no collective was reached"});
    } else if (const std::optional<Rank> rank = rank_in_name(facts, skip)) {
      dumps.push_back({id, facts.name, *rank, &*facts.dump, facts.host});
    } else {
      skipped.push_back({facts.name, "has a number in its name that is no rank of its own groups"});
    }
  }
  drop_where(dumps, skipped, [&](const DumpFile& file) {
    return highest_rank_in(file) < limit ? std::nullopt : std::optional(past_world_limit(limit));
  });
  drop_dumps_of_other_times(dumps, attempts, skipped);
  drop_second_copies(dumps, skipped);
  drop_old_dumps(dumps, skipped);
  tell_overflow_from_filter(dumps);
  return dumps;
}

}  // namespace culprit

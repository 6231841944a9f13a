// What `ncclras` prints for a live job, as text or as JSON. An "OK" does not prove a rank healthy, so only outliers are
// kept: for each count on which the ranks differ, the majority's value and then the other ranks' values.
#include <map>

#include "logs/pattern.hpp"

namespace culprit {
namespace {

// The report may be inside a job's log, so reading stops after this many unrelated lines.
constexpr int most_other_lines = 200;

class TextReader : public Follower {
 public:
  bool read(std::string_view body, const Sink& sink) override {
    other_lines_ = read_heading(body) || read_ranks(body, sink) || read_tables(body, sink) ? 0 : other_lines_ + 1;
    return other_lines_ < most_other_lines;
  }

 private:
  /// "#0-0 (5be1c7a90d34f268) MISMATCH", and under it what is wrong.
  bool read_heading(std::string_view body) {
    static const Regex communicator(R"(#(\d+)-\d+ \((\w+)\) )");
    static const Regex fault(R"(ranks have different (\w+)|Missing communicator data|Asynchronous error)");
    if (const auto heading = communicator.find(body)) {
      size_ = sizes_[parse_integer((*heading)[1]).value_or(0)];
      communicator_ = clip((*heading)[2], 20);
    } else if (const auto groups = fault.find(body)) {
      operation_ = clip((*groups)[1], 20);
      lists_missing_ = contains(body, "Missing");
      launched_.reset();
    } else {
      return false;
    }
    return true;
  }

  bool read_ranks(std::string_view body, const Sink& sink) {
    static const Regex count(
        R"((?:(\d+) ranks have|Rank \d+ has) (?:launched up to operation (\d+)|not launched any))");
    static const Regex member(R"(Rank (\d+)\b.* -- (?:.*by process (\d+))?)");
    static const Regex missing(R"(The missing ranks?: ([\d,-]+))");
    static const Regex process(R"(Process (\d+) on node \S+ managing)");
    const auto counted = count.find(body);
    if (counted) {
      const bool is_commonest = !launched_;
      launched_ = parse_integer((*counted)[2]).value_or(0);
      if (is_commonest) {
        sink({about({.count = as_size(parse_integer((*counted)[1]).value_or(1)), .launched = launched_})});
      }
    }
    const auto one = member.find(body);
    if (one && (launched_ || lists_missing_)) {
      sink({about({.rank = as_rank<GroupRank>(parse_integer((*one)[1])),
                   .pid = parse_integer((*one)[2]),
                   .launched = launched_})});
    } else if (const auto list = missing.find(body)) {
      for (const Rank rank : parse_rank_ranges((*list)[1]).expand()) {
        sink({about({.rank = static_cast<GroupRank>(rank)})});
      }
    } else if (const auto silent = process.find(body)) {
      sink({RasLine{.pid = parse_integer((*silent)[1])}});
    } else {
      return counted || one;
    }
    return true;
  }

  /// The row of the job's summary, and those of the groups of like communicators.
  bool read_tables(std::string_view body, const Sink& sink) {
    static const Regex job(R"((?:^|\D )  +\d+  +\d+  +1 +\d+ +(\d+)$)");
    static const Regex group(R"((\d+)  +\d+  +\d+  +[\d-]+  +(\d+)  +\d+ +[A-Z]+)");
    if (const auto row = group.find(body)) {
      sizes_[parse_integer((*row)[1]).value_or(0)] = as_size(parse_integer((*row)[2]));
      return true;
    }
    const auto row = job.find(body);
    if (row) {
      sink({Identity{.world_size = as_size(parse_integer((*row)[1]))}});
    }
    return row.has_value();
  }

  RasLine about(RasLine line) const {
    line.size = size_;
    line.topic = communicator_ + operation_;
    return line;
  }

  std::map<std::int64_t, std::optional<int>> sizes_;  ///< By the group's number.
  std::optional<int> size_;
  std::string communicator_;
  std::string operation_;
  std::optional<std::int64_t> launched_;  ///< The count of the ranks that are listed next.
  bool lists_missing_ = false;
  int other_lines_ = 0;
};

/// The JSON has one key to a line. It is read by its lines because people save it among other output.
class JsonReader : public Follower {
 public:
  bool read(std::string_view body, const Sink& sink) override {
    Cursor at(trim(body));
    const std::optional<std::string_view> key = at.skip("\"") ? at.take_until("\":", 40) : std::nullopt;
    if (!key) {
      return ++other_lines_ < most_other_lines;
    }
    other_lines_ = 0;
    at.skip_spaces();
    if (key == "hash" || key == "missing_ranks" || key == "ras") {
      compare_counts(sink);
      lists_missing_ = key == "missing_ranks";
    }
    if (key == "hash") {
      communicator_ = clip(at.rest(), 24);
    } else if (key == "size") {
      size_ = as_size(at.number());
    } else if (key == "rank") {
      rank_ = as_rank<GroupRank>(at.number());
    } else if (key == "pid") {
      pid_ = at.number();
    } else if (key == "unresponsive" && lists_missing_) {
      sink({RasLine{.rank = rank_, .pid = pid_, .size = size_, .topic = communicator_}});
    } else if (const auto count = at.number(); count && key->size() > 1 && key->front() >= 'A' && key->front() <= 'Z') {
      counts_[std::string(*key)][*count].push_back({.rank = rank_, .pid = pid_, .launched = count, .size = size_});
    }
    return true;
  }

 private:
  void compare_counts(const Sink& sink) {
    for (auto& [operation, by_count] : std::exchange(counts_, {})) {
      if (by_count.size() < 2) {
        continue;
      }
      // The most common count; in a tie, the higher.
      const auto most = std::ranges::max_element(
          by_count, {}, [](const auto& entry) { return std::pair(entry.second.size(), entry.first); });
      const std::string topic = communicator_ + operation;
      sink({RasLine{
          .count = static_cast<int>(most->second.size()), .launched = most->first, .size = size_, .topic = topic}});
      by_count.erase(most);
      for (auto& [count, lines] : by_count) {
        for (RasLine& line : lines) {
          line.topic = topic;
          sink({line});
        }
      }
    }
  }

  std::string communicator_;
  std::optional<int> size_;
  std::optional<GroupRank> rank_;
  std::optional<Pid> pid_;
  std::map<std::string, std::map<std::int64_t, std::vector<RasLine>>> counts_;  ///< By operation, and by count.
  bool lists_missing_ = false;
  int other_lines_ = 0;
};

}  // namespace

std::vector<Pattern> ras_patterns() {
  // Any line of the text report starts the reader, since people paste only parts of it.
  constexpr OpenFollower* text = follow_with<TextReader>;
  return {
      {.id = "ras-summary",
       .needle = "per node  per process",
       .follow = text,
       .samples = {"(total)   per node  per process    (total)  (total)"}},
      {.id = "ras-mismatch",
       .needle = "Communicator ranks have different ",
       .follow = text,
       .samples = {"  Communicator ranks have different AllReduce operation counts"}},
      {.id = "ras-count",
       .needle = " launched up to operation ",
       .follow = text,
       .samples = {"  7 ranks have launched up to operation 6650"}},
      {.id = "ras-incomplete",
       .needle = "Missing communicator data from ",
       .follow = text,
       .samples = {"  Missing communicator data from 1 rank"}},
      {.id = "ras-unresponsive",
       .needle = " managing GPU",
       .follow = text,
       .samples = {"  Process 3487984 on node 10.1.0.7 managing GPU 5"}},
      {.id = "ras-json",
       .needle = R"("communicators_count":)",
       .follow = follow_with<JsonReader>,
       .rare_forms = {R"("collective_counts":)", R"("considered_dead":)"},
       .samples = {R"(  "communicators_count": 1,)"}},
  };
}

}  // namespace culprit

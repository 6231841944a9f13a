#include "model/path_hints.hpp"

#include "util/cursor.hpp"

namespace culprit {
namespace {

void read_attempt_folder(std::string_view name, PathHints& hints) {
  constexpr std::string_view marker = "attempt_";
  const std::size_t start = name.rfind(marker);
  if (start == std::string_view::npos || (start > 0 && name[start - 1] != '/')) {
    return;
  }
  Cursor at(name.substr(start + marker.size()));
  constexpr int most_attempts = 10'000;
  const std::optional<std::int64_t> attempt = at.number();
  if (!attempt || *attempt >= most_attempts || !at.skip("/")) {
    return;
  }
  hints.run_folder = name.substr(0, start + marker.size());
  hints.attempt = static_cast<int>(*attempt);
  if (const auto local = as_rank<LocalRank>(at.number()); local && at.skip("/")) {
    hints.local = local;
  }
}

/// Looks in the file's name and its own folder, but no higher, where a job's name may say "rank0".
std::optional<Rank> read_rank(std::string_view name) {
  const std::string lower = lower_case(name);
  const std::size_t word = lower.rfind("rank");
  if (word == std::string::npos) {
    return std::nullopt;
  }
  const std::string_view before = std::string_view(lower).substr(0, word);
  for (const std::string_view other : {"local", "local_", "local-", "node", "node_", "node-"}) {
    if (before.ends_with(other)) {
      return std::nullopt;
    }
  }
  Cursor at(std::string_view(lower).substr(word + 4));
  at.skip_one_of("_-.");
  const std::optional<Rank> rank = as_rank(at.number());
  const bool in_file_name = !contains(at.rest(), "/");
  const bool names_folder = at.skip("/") && !contains(at.rest(), "/");
  return in_file_name || names_folder ? rank : std::nullopt;
}

/// submitit writes "{job}_{task}_log.err", and an array's job is "{job}_{index}".
std::optional<Rank> read_task(std::string_view name, std::string_view kind) {
  if (!kind.starts_with("#_#_log.") && !kind.starts_with("#_#_#_log.")) {
    return std::nullopt;
  }
  const std::string_view numbers = name.substr(0, name.rfind("_log."));
  return as_rank(parse_integer(numbers.substr(numbers.rfind('_') + 1)));
}

}  // namespace

std::string without_numbers(std::string_view text) {
  std::string shape;
  for (const char c : text) {
    if (!is_digit(c)) {
      shape += c;
    } else if (!shape.ends_with('#')) {
      shape += '#';
    }
  }
  return shape;
}

PathHints read_path_hints(std::string_view name) {
  PathHints hints{.kind = without_numbers(base_name(name))};
  read_attempt_folder(name, hints);
  if (!hints.local) {
    hints.rank = read_task(name, hints.kind);
    hints.rank = hints.rank ? hints.rank : read_rank(name);
  }
  return hints;
}

}  // namespace culprit

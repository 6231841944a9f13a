#pragma once

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "logs/follower.hpp"
#include "logs/prefix.hpp"
#include "model/event.hpp"
#include "signatures/roles.hpp"
#include "util/cursor.hpp"
#include "util/regex.hpp"

namespace culprit {

/// A line that matched, with the groups that its pattern captured.
struct Match {
  const Line* line = nullptr;
  Regex::Groups groups;
  std::span<const Signature> known_errors;

  /// Counted from 1; empty where the group took no part.
  std::string_view operator[](std::size_t group) const { return groups.at(group); }
  std::optional<std::int64_t> number(std::size_t group) const { return parse_integer(groups.at(group)); }
  int exit_code(std::size_t group) const { return static_cast<int>(number(group).value_or(1)); }
};

enum class Frequency : std::uint8_t {
  rare,      ///< Every occurrence is found and kept.
  repeated,  ///< Every occurrence is found; only the first few from each origin are kept.
  routine,   ///< Healthy jobs print it all the time, so it is read only before the first step and near rare lines.
  step,      ///< Like routine, but the last ones before each rare line and the end of the file are also searched for.
  progress,  ///< Like step, for a sign of progress that is not a training step.
};

/// What a line says of those that come after it.
enum class Heralds : std::uint8_t {
  nothing,
  fatal_error,  ///< The writer's next traceback is of an error that ends the process.
  true_error,   ///< The next line is the library's own account of the error just raised.
  quoted_rank,  ///< Later unlabelled lines belong to the rank in the first capture; an empty capture ends that.
};

/// One message that an emitter prints. docs/contributing.md says how to add one.
struct Pattern {
  std::string_view id;
  std::string_view needle;                                ///< A line without this literal never reaches the regex.
  std::string_view regex;                                 ///< RE2, unanchored. Empty where the needle is enough.
  std::optional<Event> (*yield)(const Match&) = nullptr;  ///< Null where the line matters only for what follows it.
  Heralds heralds = Heralds::nothing;
  OpenFollower* follow = nullptr;
  Frequency frequency = Frequency::rare;
  std::vector<std::string_view> rare_forms;  ///< For a routine needle: longer literals that are found anywhere.
  std::vector<std::string_view> samples;     ///< Lines that this pattern, and no earlier one, must claim.
  std::vector<std::string_view> near_misses;
  std::string_view program;  ///< The catalog fills it in.
};

/// For a pattern whose event has no fields.
template <typename Kind>
std::optional<Event> yield_plain(const Match& /*match*/) {
  return Kind{};
}

/// For a pattern whose first group is an error that ends the process.
inline std::optional<Event> yield_fatal_error(const Match& match) {
  Raised raised = make_raised(match[1], match.known_errors);
  raised.fatal = true;
  return raised;
}

/// For a pattern whose first group is the error of a launcher, a driver or a server's front end.
inline std::optional<Event> yield_launcher_error(const Match& match) {
  return LauncherError{make_raised(match[1], match.known_errors)};
}

/// For a timeout that names no operation. The first group, if there is one, is its length in milliseconds.
inline std::optional<Event> yield_unnamed_timeout(const Match& match) {
  return Timeout{.ran_for = as_duration(match.number(1)), .unnamed = true};
}

/// For a pattern whose first group is a node that the scheduler lost.
inline std::optional<Event> yield_lost_node(const Match& match) { return NodeFailure{clip(match[1], 100)}; }

/// For a launcher other than torchrun, which names the worker whose exit made it give up.
inline std::optional<Event> first_worker_exit(std::optional<std::int64_t> local, int code,
                                              std::optional<Pid> pid = std::nullopt) {
  return WorkerExit{.notice = WorkerExit::Notice::first_on_node,
                    .code = code,
                    .pid = pid,
                    .local = as_rank<LocalRank>(local),
                    .by_torchrun = false};
}

/// A printed world or group size, if any job could have it.
inline std::optional<int> as_size(std::optional<std::int64_t> number) {
  return number > 0 && number <= max_world_size ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

/// "0, 1, 2".
inline std::vector<GroupRank> parse_group_ranks(std::string_view list) {
  std::vector<GroupRank> ranks;
  Cursor at(list);
  while (const auto rank = as_rank<GroupRank>(at.number())) {
    ranks.push_back(*rank);
    at.skip(", ");
  }
  return ranks;
}

/// "0-3,5".
inline MemberList parse_rank_ranges(std::string_view list) {
  constexpr int longest_range = 100'000;
  MemberList ranks;
  Cursor at(list);
  int count = 0;
  while (const std::optional<Rank> first = as_rank(at.number())) {
    const Rank last = at.skip("-") ? as_rank(at.number()).value_or(*first) : *first;
    for (Rank rank = *first; rank <= last && ++count < longest_range; ++rank) {
      ranks.push_back(rank);
    }
    at.skip(",");
  }
  return ranks;
}

/// The exit code, which is negative, for a signal named as "SIGKILL" or as strsignal() does.
inline std::optional<int> exit_code_of(std::string_view signal) {
  constexpr std::array<std::tuple<std::string_view, std::string_view, int>, 8> signals = {{
      {"SIGINT", "Interrupt", SIGINT},
      {"SIGILL", "Illegal instruction", SIGILL},
      {"SIGABRT", "Aborted", SIGABRT},
      {"SIGBUS", "Bus error", SIGBUS},
      {"SIGFPE", "Floating point", SIGFPE},
      {"SIGKILL", "Killed", SIGKILL},
      {"SIGSEGV", "Segmentation fault", SIGSEGV},
      {"SIGTERM", "Terminated", SIGTERM},
  }};
  for (const auto& [name, description, number] : signals) {
    if (signal == name || signal.starts_with(description)) {
      return -number;
    }
  }
  return std::nullopt;
}

}  // namespace culprit

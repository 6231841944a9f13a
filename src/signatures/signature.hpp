#pragma once

// Known errors, as data. The built-in table and a site's --patterns have one format; docs/messages.md describes it.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.hpp"
#include "util/regex.hpp"

namespace culprit {

struct Signature {
  std::string name;
  std::string program;                ///< As in logs/catalog/emitters.def, where only that program prints it.
  std::vector<std::string> literals;  ///< The text must hold one of them.
  std::optional<Regex> regex;
  bool only_in_exception = false;  ///< Else any line of a log may be this error.
  bool fatal = false;
  bool is_general = false;  ///< It fits so many errors that a report does not name it.
  std::optional<Cause> cause;
  ErrorKind kind;
  std::string meaning;
  std::string source;
  std::vector<std::string> samples;  ///< Errors that this row, and no earlier one, must claim.
  std::vector<std::string> near_misses;
};

/// Throws InputError, with `file` and what is wrong in it.
std::vector<Signature> parse_signatures(std::string_view json, const std::string& file);

/// The rows of signatures.json.
const std::vector<Signature>& built_in_signatures();

/// Null if there is none of that name.
const Signature* find_built_in(std::string_view name);

struct SignatureMatch {
  const Signature* signature = nullptr;
  std::size_t start = 0;     ///< Of its literal.
  std::optional<Rank> rank;  ///< Whose error it is, where the text says so.
};

/// The first row that fits. `is_exception` says that the text is known to be an error, and not just any line.
std::optional<SignatureMatch> find_signature(std::span<const Signature> rows, std::string_view text, bool is_exception);

std::string_view to_string(Role role);
std::string_view to_string(Outlook outlook);

}  // namespace culprit

#pragma once

#include <optional>
#include <vector>

#include "logs/needles.hpp"
#include "logs/pattern.hpp"
#include "model/facts.hpp"
#include "signatures/signature.hpp"
#include "util/literal_search.hpp"

namespace culprit {

/// Ray prints only one of many similar lines, and ends it with this mark.
constexpr DigitFreeLiteral folded_lines_mark = "x across cluster]";

struct Message {
  const Pattern* pattern = nullptr;
  Event event;  ///< Seen where the pattern yields none.
  std::optional<Rank> quoted_rank;
};

/// Every known message. Safe to share between threads.
class Catalog {
 public:
  /// `left_out` names a program whose patterns and signatures are treated as unknown, as a future version's would be.
  /// Lines like the `watched` ones are found anywhere in a log, and only their templates are recorded.
  explicit Catalog(std::vector<Signature> site = {}, std::string_view left_out = "",
                   std::vector<std::string> watched = {});
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;
  ~Catalog() = default;

  /// The first pattern, in the catalog's order, that yields an event for the line.
  std::optional<Message> match(const Line& line) const;

  /// Whether the text holds the needle of any pattern of this frequency.
  bool may_hold(std::string_view text, Frequency frequency) const;

  /// Whether the line, with its prefixes still on, is a message of this frequency.
  bool holds(std::string_view text, Frequency frequency) const;

  /// The literals whose surroundings are worth parsing.
  const NeedleSet& window_needles() const { return window_needles_; }
  /// The same as window_needles().any_in(), but quicker for a line of a known shape.
  bool has_window_needle(std::string_view text) const;
  /// The window needles, and the literals of lines about checkpoints, so that one scan finds both.
  const NeedleSet& scan_needles() const { return scan_needles_; }
  const std::vector<Signature>& site_patterns() const { return site_; }
  const std::vector<Signature>& known_errors() const { return known_errors_; }

  /// Tries the built-in signatures that any line may match.
  std::optional<SignatureMatch> find_known_error(std::string_view text) const;

  /// Ascending.
  std::span<const TemplateId> watched_templates() const { return watched_templates_; }

  const std::vector<Pattern>& patterns() const { return patterns_; }

 private:
  std::uint64_t id_;  ///< Tells a thread's cache which catalog it was filled by.
  std::string left_out_;
  std::vector<Signature> site_;
  std::vector<Signature> known_errors_;
  std::vector<Pattern> patterns_;
  std::vector<std::string> watched_;
  std::vector<TemplateId> watched_templates_;
  NeedleSet line_needles_;  ///< One for each pattern, and then the literals of the built-in signatures.
  NeedleSet window_needles_;
  NeedleSet window_needle_parts_;  ///< The longest part without digits of each window needle.
  NeedleSet scan_needles_;
};

}  // namespace culprit

#pragma once

#include <optional>
#include <vector>

#include "logs/needles.hpp"
#include "logs/pattern.hpp"
#include "logs/site_patterns.hpp"

namespace culprit {

/// Ray prints one of many like lines, and ends it so.
constexpr std::string_view folded_lines_mark = "x across cluster]";

struct Message {
  const Pattern* pattern = nullptr;
  Event event;
};

/// Every known message. Safe to share between threads.
class Catalog {
 public:
  explicit Catalog(std::vector<SitePattern> site = {});
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;
  ~Catalog() = default;

  /// The first pattern, in the catalog's order, that yields an event for the line.
  std::optional<Message> match(const Line& line) const;

  /// The literals whose surroundings are worth parsing.
  const NeedleSet& window_needles() const { return window_needles_; }
  const std::vector<SitePattern>& site_patterns() const { return site_; }
  const std::vector<Pattern>& patterns() const { return patterns_; }

 private:
  std::vector<SitePattern> site_;
  std::vector<Pattern> patterns_;
  NeedleSet line_needles_;
  NeedleSet window_needles_;
};

}  // namespace culprit

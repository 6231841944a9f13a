#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "logs/prefix.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Reduces unrecognised lines to templates, and keeps the text of the few from near the end of training.
class PlainLineKeeper {
 public:
  /// If any template is `watched`, it notes only those.
  explicit PlainLineKeeper(std::span<const TemplateId> watched) : watched_(watched) {}

  /// Returns whether the template is new. `in_teardown`, it updates only the templates seen since the last step.
  bool read(const Line& line, std::uint64_t number, std::uint32_t origin, bool in_teardown);

  void note_step() { ++steps_; }
  bool is_watching() const { return !watched_.empty(); }

  void finish(Log& log) &&;

 private:
  struct Occurrences {
    std::uint64_t line = 0;
    std::string text;
    std::optional<LogTime> time;
    std::vector<std::uint32_t> origins;
    bool has_many_origins = false;
    std::uint32_t steps_at_first = 0;
    std::uint32_t steps_at_last = 0;
  };

  std::vector<std::pair<TemplateId, Occurrences*>> newest_first();

  std::span<const TemplateId> watched_;
  std::unordered_map<TemplateId, Occurrences> templates_;
  std::uint32_t steps_ = 0;
};

}  // namespace culprit

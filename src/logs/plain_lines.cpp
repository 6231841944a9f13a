#include "logs/plain_lines.hpp"

#include <algorithm>

#include "model/line_template.hpp"
#include "util/shape_cache.hpp"
#include "util/text.hpp"

namespace culprit {

bool PlainLineKeeper::read(const Line& line, std::uint64_t number, std::uint32_t origin, bool in_teardown) {
  constexpr std::size_t most_templates = 2048;
  constexpr std::size_t longest_plain_line = 300;
  // No host has more ranks.
  constexpr std::size_t most_origins = 16;
  const std::optional<TemplateId> id = once_per_shape<template_of>(line.body);
  if (!id || (is_watching() && !std::ranges::binary_search(watched_, *id))) {
    return false;
  }
  if (const auto known = templates_.find(*id);
      in_teardown && !is_watching() && (known == templates_.end() || known->second.steps_at_last != steps_)) {
    return false;
  }
  if (templates_.size() >= most_templates && !is_watching()) {
    const std::uint64_t middle = newest_first()[most_templates / 2].second->line;
    std::erase_if(templates_, [&](const auto& entry) { return entry.second.line <= middle; });
  }
  const auto [place, is_new] = templates_.try_emplace(*id, Occurrences{.steps_at_first = steps_});
  Occurrences& seen = place->second;
  seen.line = number;
  seen.text = trim(line.body).substr(0, longest_plain_line);
  seen.text += trim(line.body).size() > longest_plain_line ? "..." : "";
  seen.time = line.time;
  seen.steps_at_last = steps_;
  if (!seen.has_many_origins) {
    std::erase(seen.origins, origin);
    seen.origins.push_back(origin);
    seen.has_many_origins = seen.origins.size() > most_origins;
  }
  return is_new;
}

std::vector<std::pair<TemplateId, PlainLineKeeper::Occurrences*>> PlainLineKeeper::newest_first() {
  std::vector<std::pair<TemplateId, Occurrences*>> order;
  order.reserve(templates_.size());
  for (auto& [id, seen] : templates_) {
    order.emplace_back(id, &seen);
  }
  std::ranges::sort(order, std::greater(),
                    [](const auto& entry) { return std::pair(entry.second->line, entry.first); });
  return order;
}

void PlainLineKeeper::finish(Log& log) && {
  // The limits are small because a job may have 100,000 logs. More templates are remembered than quoted, so that no
  // line seems odd only because the other logs have forgotten it.
  constexpr std::size_t most_quoted = 12;
  constexpr std::size_t most_remembered = 192;
  for (const auto& [id, seen] : newest_first()) {
    // One rank may fall a step behind the one that prints the steps.
    bool is_new = !seen->has_many_origins && seen->steps_at_first + 1 >= steps_;
    const bool follows_last_step = seen->steps_at_last == steps_;
    if ((is_new || follows_last_step) && log.plain_lines.size() < most_quoted && !is_watching()) {
      log.plain_lines.push_back({seen->line, seen->text, seen->time,
                                 seen->has_many_origins ? std::vector<std::uint32_t>() : std::move(seen->origins),
                                 is_new, follows_last_step});
    } else {
      is_new = false;
    }
    if (!is_new && (log.usual_templates.size() < most_remembered || is_watching())) {
      log.usual_templates.push_back(id);
    }
  }
}

}  // namespace culprit

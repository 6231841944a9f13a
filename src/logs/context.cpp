#include "logs/context.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {

void ContextKeeper::read(std::string_view text, std::uint64_t number, bool may_be_cited) {
  constexpr std::size_t longest_text = 320;
  const auto keep = [&](std::uint64_t line, std::string_view kept) {
    if (line > 0 && line + before_.size() >= number && (kept_.empty() || kept_.back().line < line)) {
      kept_.push_back({line, clip(kept, longest_text)});
    }
  };
  if (may_be_cited) {
    for (const NumberedLine& line : before_) {
      keep(line.line, line.text);
    }
    keep_until_ = number + before_.size();
  }
  if (number <= keep_until_) {
    keep(number, text);
  }
  std::ranges::rotate(before_, before_.begin() + 1);
  before_.back().line = number;
  before_.back().text = text.substr(0, longest_text + 1);
}

void ContextKeeper::keep_around(std::vector<std::uint64_t> cited) {
  constexpr std::size_t least_crowd = 8192;
  std::ranges::sort(cited);
  std::erase_if(kept_, [&](const NumberedLine& line) {
    const auto next = std::ranges::lower_bound(cited, line.line - std::min(line.line, before_.size()));
    return next == cited.end() || *next > line.line + before_.size();
  });
  crowded_at_ = least_crowd + (2 * kept_.size());
}

}  // namespace culprit

#include "util/literal_search.hpp"

#include <algorithm>

namespace culprit {

LiteralSearch::LiteralSearch(std::initializer_list<std::string_view> literals) : literals_(literals) {}

std::size_t LiteralSearch::find(std::string_view text) {
  return places_.find(CurrentLine::key_of(text), [this, text](std::size_t& first) {
    first = std::string_view::npos;
    for (const std::string_view literal : literals_) {
      first = std::min(first, find_text(text, literal));
    }
  });
}

}  // namespace culprit

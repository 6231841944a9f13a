#include "model/line_template.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {
namespace {

// Stored lines are clipped, so text beyond this length is not available.
constexpr std::size_t longest_template = 200;

/// Calls `visit(word, is_fixed)`. A word that the limit cuts is left out.
template <typename Visitor>
void for_each_word(std::string_view text, Visitor visit) {
  text = trim(text);
  text = text.size() > longest_template ? text.substr(0, text.rfind(' ', longest_template) + 1) : text;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    if (!word.empty()) {
      visit(word, std::ranges::none_of(word, [](char c) { return is_digit(c) || c == '/'; }));
    }
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
}

}  // namespace

std::optional<TemplateId> template_of(std::string_view text) {
  // FNV-1a.
  TemplateId hash = 2'166'136'261U;
  int words = 0;
  for_each_word(text, [&](std::string_view word, bool is_fixed) {
    if (is_fixed && std::ranges::any_of(word, is_letter)) {
      ++words;
      for (const char c : word) {
        hash = (hash ^ static_cast<unsigned char>(c)) * 16'777'619U;
      }
    }
  });
  return words > 0 ? std::optional(hash) : std::nullopt;
}

std::string_view fixed_part_of(std::string_view text) {
  std::string_view longest;
  std::string_view run;
  for_each_word(text, [&](std::string_view word, bool is_fixed) {
    run = is_fixed ? std::string_view(run.empty() ? word.begin() : run.begin(), word.end()) : std::string_view();
    longest = run.size() > longest.size() ? run : longest;
  });
  return longest;
}

}  // namespace culprit

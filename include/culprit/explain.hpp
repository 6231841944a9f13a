#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace culprit {

/// The manual's page on a word of a report or a known error; for an empty word, a list of them. Throws InputError, with
/// the nearest word, for any other.
std::string explain_word(std::string_view word);

/// Every word that has a page.
std::vector<std::string_view> explained_words();

}  // namespace culprit

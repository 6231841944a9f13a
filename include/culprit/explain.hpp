#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace culprit {

/// The manual's page for a term in a report or a known error. An empty word gives the list of terms. An unknown word
/// throws InputError, which suggests the nearest term.
std::string explain_word(std::string_view word);

/// Every word that has a page.
std::vector<std::string_view> explained_words();

}  // namespace culprit

#include "util/regex.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace culprit {
namespace {

RE2::Options quiet_latin1() {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  return options;
}

bool capture(const RE2& regex, std::string_view text, std::span<re2::StringPiece> pieces) {
  return regex.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, pieces.data(),
                     static_cast<int>(pieces.size()));
}

std::string_view as_view(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

}  // namespace

Regex::Regex(std::string_view pattern) : regex_(std::make_shared<RE2>(std::string(pattern), quiet_latin1())) {
  if (!regex_->ok()) {
    throw std::invalid_argument(regex_->error());
  }
}

std::optional<Regex::Groups> Regex::find(std::string_view text) const {
  std::array<re2::StringPiece, std::tuple_size_v<Groups>> pieces;
  const std::size_t count = regex_->NumberOfCapturingGroups() + 1;
  if (count > pieces.size()) {
    throw std::logic_error("too many groups in " + regex_->pattern());
  }
  if (!capture(*regex_, text, std::span(pieces).first(count))) {
    return std::nullopt;
  }
  Groups groups;
  std::ranges::transform(pieces, groups.begin(), as_view);
  return groups;
}

std::optional<std::string_view> Regex::find_group(std::string_view text, std::string_view name) const {
  const auto& names = regex_->NamedCapturingGroups();
  const auto group = names.find(std::string(name));
  std::vector<re2::StringPiece> pieces(group != names.end() ? group->second + 1 : 0);
  if (!capture(*regex_, text, pieces)) {
    return std::nullopt;
  }
  return pieces.empty() ? "" : as_view(pieces.back());
}

}  // namespace culprit

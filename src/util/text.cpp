#include "util/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <numeric>

namespace culprit {
namespace {

constexpr bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

struct Character {
  std::optional<char32_t> code;  ///< Nothing for a byte that is not UTF-8.
  std::size_t length = 1;
};

Character first_character(std::string_view text) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return length > 0 ? Character{static_cast<char32_t>(code), static_cast<std::size_t>(length)} : Character{};
}

bool steers_terminal(char32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code <= 0x9F);
  const bool direction = code == 0x061C || code == 0x200E || code == 0x200F || (code >= 0x2028 && code <= 0x202E) ||
                         (code >= 0x2066 && code <= 0x2069);
  return control || direction;
}

// GCC and Clang turn these into SSE2 or NEON, which every 64-bit processor of either family has.
using Lanes = char __attribute__((vector_size(16)));
using LaneHalves = std::uint64_t __attribute__((vector_size(16)));

Lanes load_lanes(const char* bytes) {
  Lanes lanes;
  std::memcpy(&lanes, bytes, sizeof lanes);
  return lanes;
}

}  // namespace

std::size_t find_text(std::string_view text, std::string_view part) {
  if (part.size() < 2 || text.size() < part.size() + sizeof(Lanes)) {
    return text.find(part);
  }
  const std::size_t last_block = text.size() - part.size() + 1 - sizeof(Lanes);
  for (std::size_t at = 0;; at = std::min(at + sizeof(Lanes), last_block)) {
    const auto ends_match =
        (load_lanes(&text[at]) == part.front()) & (load_lanes(&text[at + part.size() - 1]) == part.back());
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(ends_match);
    for (std::size_t half = 0; (halves[0] | halves[1]) != 0 && half < halves.size(); ++half) {
      for (std::uint64_t bits = halves[half] & 0x0101010101010101U; bits != 0; bits &= bits - 1) {
        const std::size_t start = at + (8 * half) + (std::countr_zero(bits) / 8);
        if (text[start + 1] == part[1] && std::memcmp(&text[start], part.data(), part.size()) == 0) {
          return start;
        }
      }
    }
    if (at == last_block) {
      return std::string_view::npos;
    }
  }
}

bool is_plain_ascii(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~'; };
  if (text.size() < sizeof(Lanes)) {
    return std::ranges::all_of(text, is_plain);
  }
  const auto odd_bytes = [&](std::size_t at) { return (load_lanes(&text[at]) < ' ') | (load_lanes(&text[at]) > '~'); };
  auto odd = odd_bytes(text.size() - sizeof(Lanes));
  for (std::size_t at = 0; at + sizeof(Lanes) < text.size(); at += sizeof(Lanes)) {
    odd |= odd_bytes(at);
  }
  const auto halves = reinterpret_cast<LaneHalves>(odd);
  return (halves[0] | halves[1]) == 0;
}

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((target_clones("avx2", "default")))
#endif
std::uint32_t
count_byte(std::string_view text, char byte) {
  // Each lane counts in one byte, so the lanes are added up before one can overflow.
  constexpr std::size_t lanes = 32;
  std::uint32_t total = 0;
  while (text.size() >= lanes) {
    const std::size_t length = std::min<std::size_t>(text.size() / lanes, UINT8_MAX) * lanes;
    std::array<std::uint8_t, lanes> counts{};
    for (std::size_t at = 0; at < length; at += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        counts[lane] = static_cast<std::uint8_t>(counts[lane] + (text[at + lane] == byte ? 1 : 0));
      }
    }
    total = std::accumulate(counts.begin(), counts.end(), total);
    text.remove_prefix(length);
  }
  return total + static_cast<std::uint32_t>(std::ranges::count(text, byte));
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto result = std::from_chars(begin, end, value);
  if (result.ec != std::errc{} || result.ptr != end) {
    return std::nullopt;
  }
  return value;
}

std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) {
    text.remove_prefix(1);
  }
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

std::string_view with_plain_spaces(std::string_view text, std::string& buffer) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  std::size_t at = text.find(no_break_space);
  if (at == std::string_view::npos) {
    return text;
  }
  buffer.clear();
  for (; at != std::string_view::npos; at = text.find(no_break_space)) {
    buffer.append(text.substr(0, at)) += ' ';
    text.remove_prefix(at + no_break_space.size());
  }
  return buffer.append(text);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') {
      c = static_cast<char>(c - 'A' + 'a');
    }
  }
  return lower;
}

std::string capitalised(std::string text) {
  if (!text.empty() && text.front() >= 'a' && text.front() <= 'z') {
    text.front() = static_cast<char>(text.front() - 'a' + 'A');
  }
  return text;
}

std::string spaced(std::string_view word) {
  std::string text(word);
  std::ranges::replace(text, '_', ' ');
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, start);
    parts.push_back(trim(text.substr(start, end - start)));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view without_domain(std::string_view host) {
  const bool is_address = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_address ? host : host.substr(0, host.find('.'));
}

std::optional<std::string_view> trailing_number(std::string_view name) {
  name = base_name(name);
  name.remove_suffix(name.ends_with(".bz2") ? 4 : 0);
  while (!name.empty() && !is_digit(name.back())) {
    const std::size_t dot = name.rfind('.');
    if (dot == std::string_view::npos) {
      return std::nullopt;
    }
    name = name.substr(0, dot);
  }
  if (name.empty()) {
    return std::nullopt;
  }
  return name.substr(name.find_last_not_of("0123456789") + 1);
}

std::string clip(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) {
    return std::string(text);
  }
  std::size_t end = limit > 3 ? limit - 3 : 0;
  while (end > 0 && is_continuation(text[end])) {
    --end;
  }
  std::string clipped;
  clipped.reserve(end + 3);
  return std::move(clipped.append(text.substr(0, end)).append("..."));
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) {
    return std::string(text);
  }
  std::string safe;
  safe.reserve(text.size());
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    if (text.front() == '\t') {
      safe += ' ';
    } else if (!code || steers_terminal(*code)) {
      safe += "\xEF\xBF\xBD";
    } else {
      safe += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return safe;
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) {
    return text.size();
  }
  std::size_t width = 0;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    width += code && !steers_terminal(*code) ? utf8proc_charwidth(static_cast<utf8proc_int32_t>(*code)) : 1;
    text.remove_prefix(length);
  }
  return width;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace culprit

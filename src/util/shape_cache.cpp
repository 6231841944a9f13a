#include "util/shape_cache.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "util/text.hpp"

namespace culprit {

bool differ_only_in_digits(std::string_view a, std::string_view b) {
  using Bytes = unsigned char __attribute__((vector_size(16)));
  if (a.size() != b.size() || a.size() < sizeof(Bytes)) {
    return std::ranges::equal(a, b, [](char x, char y) { return x == y || (is_digit(x) && is_digit(y)); });
  }
  const std::size_t last = a.size() - sizeof(Bytes);
  for (std::size_t at = 0;; at = std::min(at + sizeof(Bytes), last)) {
    Bytes x;
    Bytes y;
    std::memcpy(&x, &a[at], sizeof x);
    std::memcpy(&y, &b[at], sizeof y);
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>((x != y) & ((x - '0' > 9) | (y - '0' > 9)));
    if ((halves[0] | halves[1]) != 0) {
      return false;
    }
    if (at == last) {
      return true;
    }
  }
}

}  // namespace culprit

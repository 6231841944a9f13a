#include "input/encoding.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <locale>
#include <optional>

#include "util/text.hpp"

namespace culprit {
namespace {

constexpr char16_t byte_order_mark = 0xFEFF;
constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// Which byte of each UTF-16 unit is the low one. Without a byte-order mark, this relies on logs being mostly ASCII.
std::optional<std::size_t> low_byte_of_utf16(std::string_view head) {
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    return head.front() == '\xFF' ? 0 : 1;
  }
  // A quick rejection: in UTF-16 ASCII, nine units in ten have a zero byte.
  if (std::size_t{3} * count_byte(head, '\0') < head.size()) {
    return std::nullopt;
  }
  constexpr std::size_t fewest_units = 16;
  const std::size_t units = head.size() / 2;
  for (const std::size_t low : {0, 1}) {
    std::size_t ascii = 0;
    for (std::size_t unit = 0; unit < units; ++unit) {
      const char c = head[2 * unit + low];
      ascii += head[2 * unit + 1 - low] == '\0' && (c >= ' ' || c == '\n' || c == '\r') ? 1 : 0;
    }
    if (units >= fewest_units && ascii * 10 > units * 9) {
      return low;
    }
  }
  return std::nullopt;
}

// iconv would do this, but glibc loads its converters at run time, which a static binary cannot.
class Utf16Reader {
 public:
  Utf16Reader(Stream& source, std::size_t low) : source_(&source), low_(low) {}

  std::size_t operator()(std::span<char> buffer) {
    while (ready_.empty() && refill()) {
    }
    const std::size_t count = ready_.copy(buffer.data(), buffer.size());
    ready_.erase(0, count);
    return count;
  }

 private:
  bool refill() {
    std::array<char, 8192> bytes{};
    const std::size_t count = source_->read(bytes);
    for (std::size_t at = 0; at + 1 < count; at += 2) {
      units_ += static_cast<char16_t>(static_cast<std::uint8_t>(bytes.at(at + low_)) +
                                      (256U * static_cast<std::uint8_t>(bytes.at(at + 1 - low_))));
    }
    std::erase(units_, byte_order_mark);

    const auto& converter = std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
    std::u8string text(3 * units_.size(), u8'\0');
    const char16_t* next = units_.data();
    const char16_t* const end = next + units_.size();
    char8_t* written = text.data();
    std::mbstate_t state{};
    // A lone surrogate is dropped, but one at the end of the buffer is kept until its other half arrives.
    while (converter.out(state, next, end, next, written, text.data() + text.size(), written) ==
           std::codecvt_base::error) {
      ++next;
    }
    ready_.append(text.data(), written);
    units_.erase(0, next - units_.data());
    return count > 0;
  }

  Stream* source_;
  std::size_t low_;
  std::u16string units_;
  std::string ready_;
};

}  // namespace

bool needs_transcoding(std::string_view head) { return head.starts_with(utf8_mark) || low_byte_of_utf16(head); }

Stream transcode(Stream& source) {
  if (const std::optional<std::size_t> low = low_byte_of_utf16(source.peek(4096))) {
    return Stream(Utf16Reader(source, *low));
  }
  std::array<char, utf8_mark.size()> mark{};
  source.read(mark);
  return Stream([&source](std::span<char> buffer) { return source.read(buffer); });
}

}  // namespace culprit

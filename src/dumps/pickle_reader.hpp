#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "dumps/value.hpp"

namespace culprit {

/// The opcodes that build plain data, by their names in Python's pickletools.
enum class Opcode : std::uint8_t {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  dup = '2',
  binbytes = 'B',
  short_binbytes = 'C',
  text_float = 'F',
  binfloat = 'G',
  text_int = 'I',
  binint = 'J',
  binint1 = 'K',
  text_long = 'L',
  binint2 = 'M',
  none = 'N',
  text_string = 'S',
  binstring = 'T',
  short_binstring = 'U',
  text_unicode = 'V',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  dict = 'd',
  appends = 'e',
  get = 'g',
  binget = 'h',
  long_binget = 'j',
  list = 'l',
  put = 'p',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = 0x80,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  long4 = 0x8b,
  short_binunicode = 0x8c,
  binunicode8 = 0x8d,
  binbytes8 = 0x8e,
  empty_set = 0x8f,
  additems = 0x90,
  frozenset = 0x91,
  memoize = 0x94,
  frame = 0x95,
  bytearray8 = 0x96,
};

/// A BINFLOAT's operand is the one big-endian number in a pickle.
inline Value real_of(std::uint64_t operand) {
  return Value::of_real(std::bit_cast<double>(__builtin_bswap64(operand)));
}

/// Reads a pickle's opcodes and operands, and never past its end.
class PickleReader {
 public:
  explicit PickleReader(std::string_view bytes) : bytes_(bytes) {}

  Opcode opcode() { return static_cast<Opcode>(number<std::uint8_t>()); }

  /// Little-endian, as every platform that runs PyTorch is.
  template <typename Number>
  Number number() {
    if (bytes_.size() - at_ < sizeof(Number)) {
      throw BrokenOff("is cut short");
    }
    Number value{};
    std::memcpy(&value, &bytes_[at_], sizeof value);
    at_ += sizeof value;
    return value;
  }

  /// A length of the given width, and that many bytes.
  template <typename Length>
  std::string_view counted() {
    const auto length = number<Length>();
    if (length > bytes_.size() - at_) {
      throw BrokenOff("is cut short, or declares more bytes than it has");
    }
    at_ += length;
    return bytes_.substr(at_ - length, length);
  }

  std::string_view line() {
    const std::size_t end = bytes_.find('\n', at_);
    if (end == std::string_view::npos) {
      throw BrokenOff("is cut short");
    }
    const std::string_view text = bytes_.substr(at_, end - at_);
    at_ = end + 1;
    return text;
  }

  std::size_t position() const { return at_; }
  void move_to(std::size_t position) { at_ = position; }

 private:
  std::string_view bytes_;
  std::size_t at_ = 0;
};

}  // namespace culprit

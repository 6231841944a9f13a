#include "input/gzip.hpp"

#ifdef CULPRIT_WITH_ISAL
#include <isa-l/igzip_lib.h>

#include <array>
#include <cstdint>
#include <memory>
#endif

namespace culprit {

#ifdef CULPRIT_WITH_ISAL
namespace {

class Inflater {
 public:
  Inflater(Stream& packed, ExpansionGuard& guard) : packed_(packed), guard_(guard) {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
  }

  std::size_t read(std::span<char> buffer) {
    state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
    state_.avail_out = static_cast<std::uint32_t>(std::min<std::size_t>(buffer.size(), input_.size()));
    const std::uint32_t room = state_.avail_out;
    while (state_.avail_out == room) {
      if (is_damaged_) {
        throw ReadError("cannot be unpacked: its gzip data is damaged");
      }
      if (state_.block_state == ISAL_BLOCK_FINISH && !begin_next_member()) {
        return 0;
      }
      const bool has_input = state_.avail_in > 0 || refill();
      is_damaged_ = isal_inflate(&state_) != ISAL_DECOMP_OK;
      if (!has_input && state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH) {
        throw ReadError("is cut short");
      }
    }
    guard_.count_output(room - state_.avail_out);
    return room - state_.avail_out;
  }

 private:
  bool refill() {
    state_.next_in = reinterpret_cast<std::uint8_t*>(input_.data());
    state_.avail_in = static_cast<std::uint32_t>(packed_.read(input_));
    return state_.avail_in > 0;
  }

  /// Gzip files that were joined with cat are one file. Anything else after the end is padding, as gzip takes it.
  bool begin_next_member() {
    if ((state_.avail_in == 0 && !refill()) || *state_.next_in != 0x1f) {
      return false;
    }
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP;
    return true;
  }

  Stream& packed_;
  ExpansionGuard& guard_;
  inflate_state state_{};
  std::array<char, std::size_t{256} << 10U> input_{};
  bool is_damaged_ = false;  ///< Reported only after the bytes before the damage were returned.
};

}  // namespace

std::optional<Stream> inflate_gzip(Stream& packed, ExpansionGuard& guard) {
  return Stream([inflater = std::make_shared<Inflater>(packed, guard)](std::span<char> buffer) {
    return inflater->read(buffer);
  });
}
#else
std::optional<Stream> inflate_gzip(Stream& /*packed*/, ExpansionGuard& /*guard*/) { return std::nullopt; }
#endif

}  // namespace culprit

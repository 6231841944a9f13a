#include "logs/frame_skipper.hpp"

#include "util/cursor.hpp"

namespace culprit {

bool FrameSkipper::skips(std::string_view text) {
  Cursor at(text);
  if (!next_frame_ || !at.skip(lead_) || at.number() != next_frame_ || cached_contains<"[">(at.rest()) ||
      catalog_.has_window_needle(at.rest())) {
    next_frame_.reset();
    return false;
  }
  ++*next_frame_;
  return true;
}

void FrameSkipper::note(std::string_view text, const Line& line, bool gave_event) {
  Cursor at(line.body);
  if (line.frame != Frame::none || !line.rest.empty() || !(at.skip("frame #") || (gave_event && at.skip("#")))) {
    return;
  }
  lead_ = text.substr(0, text.size() - at.rest().size());
  constexpr std::int64_t deepest = 100'000;
  const std::optional<std::int64_t> frame = at.number();
  next_frame_ = frame && *frame < deepest ? std::optional(*frame + 1) : std::nullopt;
}

}  // namespace culprit

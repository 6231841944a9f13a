#include "model/event.hpp"

#include <array>
#include <bit>
#include <stdexcept>

namespace culprit {

void Event::release() noexcept {
  static constexpr auto deleters = []<typename... Kinds>(KindList<Kinds...>) {
    return std::array{+[](Header* node) { delete static_cast<Node<Kinds>*>(node); }...};
  }(AllEventKinds());
  if (--node_->owners == 0) {
    deleters[static_cast<std::size_t>(kind_)](node_);
  }
}

void Event::throw_wrong_kind() { throw std::logic_error("an event is not of the expected kind"); }

bool EventKinds::any_of(bool (*holds)(EventKind)) const {
  for (std::uint64_t rest = bits_; rest != 0; rest &= rest - 1) {
    if (holds(static_cast<EventKind>(std::countr_zero(rest)))) {
      return true;
    }
  }
  return false;
}

}  // namespace culprit

#include "model/attributed_log.hpp"

#include <utility>

namespace culprit {

const std::array<Event, std::variant_size_v<Event>> blank_events =
    []<std::size_t... Index>(std::index_sequence<Index...>) {
      return std::array{Event(std::in_place_index<Index>)...};
    }(std::make_index_sequence<std::variant_size_v<Event>>());

}  // namespace culprit

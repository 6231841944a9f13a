#include "model/operation.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// Whether every member must pass the same number of elements.
bool sizes_must_agree(std::string_view name) {
  constexpr std::array<std::string_view, 7> names = {"all_reduce", "all_gather", "reduce_scatter", "broadcast",
                                                     "reduce",     "gather",     "coalesced"};
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::string canonical_name(std::string_view printed) {
  printed = printed.substr(printed.find(':') + 1);
  const std::string lower = lower_case(printed.substr(0, printed.find(' ')));
  std::string letters = lower;
  std::erase(letters, '_');
  // In this order, because "allreducebarrier" and "reducescatter" hold other names.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 12> names = {{
      {"barrier", "barrier"},
      {"coalesced", "coalesced"},
      {"reducescatter", "reduce_scatter"},
      {"allreduce", "all_reduce"},
      {"allgather", "all_gather"},
      {"alltoall", "all_to_all"},
      {"broadcast", "broadcast"},
      {"reduce", "reduce"},
      {"gather", "gather"},
      {"scatter", "scatter"},
      {"send", "send"},
      {"recv", "recv"},
  }};
  for (const auto& [part, name] : names) {
    if (contains(letters, part)) {
      return std::string(name);
    }
  }
  return letters == "unknown" ? "" : clip(lower, 40);
}

bool can_finish_alone(std::string_view name) {
  constexpr std::array<std::string_view, 5> names = {"all_reduce", "all_gather", "reduce_scatter", "barrier",
                                                     "all_to_all"};
  return std::ranges::find(names, name) == names.end();
}

Call as_the_library_sees(const Call& call) {
  if (call.name == "barrier" && call.input_elements == 1) {
    return {.name = "all_reduce", .input_elements = 1};
  }
  const bool is_transfer = call.name == "send" || call.name == "recv";
  return {.name = is_transfer ? "send" : call.name,
          .input_elements = is_transfer || sizes_must_agree(call.name) ? call.input_elements : std::nullopt,
          .dtype = call.name == "scatter" ? "" : call.dtype};
}

std::string format_site(std::string_view file, std::int64_t line, std::string_view function) {
  return clip(base_name(file), 60).append(":").append(std::to_string(line)).append(" ").append(clip(function, 60));
}

bool is_library_frame(std::string_view file) {
  return !file.ends_with(".py") || file.starts_with("torch/") || contains(file, "/torch/") ||
         (contains(file, "/lib/python3") && !contains(file, "-packages/"));
}

std::optional<Counters> make_counters(std::optional<std::int64_t> enqueued, std::optional<std::int64_t> completed) {
  const auto normal = [](std::optional<std::int64_t> number) { return number == -1 ? 0 : as_sequence_number(number); };
  const std::optional<std::int64_t> last_enqueued = normal(enqueued);
  const std::optional<std::int64_t> last_completed = normal(completed);
  if (!last_enqueued || !last_completed) {
    return std::nullopt;
  }
  return Counters{*last_enqueued, *last_completed};
}

}  // namespace culprit

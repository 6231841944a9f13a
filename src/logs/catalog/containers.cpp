// Kubernetes and Docker. Their runtimes' own log formats are taken off by Unwrapper.
#include "logs/pattern.hpp"

namespace culprit {

/// "[pod/worker-0/pytorch] " from kubectl, "worker-1  | " from docker compose, or GitHub's "##[error]".
bool read_container_label(Cursor& at, Line& line) {
  if (at.skip("##[")) {
    return at.take_until("]", 12).has_value();
  }
  std::optional<std::string_view> name;
  if (at.skip("[pod/")) {
    name = at.take_until("]", 200);
  } else {
    const std::string_view word = at.take_while(is_host_character);
    at.skip_spaces();
    const bool is_replica = word.size() > 2 && is_letter(word.front()) && is_digit(word.back()) && contains(word, "-");
    name = is_replica && at.skip("|") ? std::optional(word) : std::nullopt;
  }
  if (!name) {
    return false;
  }
  at.skip(" ");
  line.origin.stream = SharedText::of_name(*name);
  return true;
}

std::vector<Pattern> container_patterns() {
  return {
      {.id = "pod-out-of-memory",
       .needle = " OOMKilled",
       .regex = R"(Reason: +OOMKilled)",
       .yield = [](const Match&) -> std::optional<Event> { return ProcessExit{.out_of_memory = true}; },
       .frequency = Frequency::routine,
       .samples = {"      Reason:       OOMKilled"}},
      {.id = "pod-evicted",
       .needle = " Evicted",
       .regex = R"(Reason: +Evicted)",
       .yield = [](const Match&) -> std::optional<Event> { return Cancelled{.reason = "eviction"}; },
       .frequency = Frequency::routine,
       .samples = {"Reason:           Evicted"}},
  };
}

}  // namespace culprit

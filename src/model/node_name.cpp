#include "model/node_name.hpp"

#include <algorithm>
#include <string>

#include "util/text.hpp"

namespace culprit {
namespace {

bool consists_of(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

}  // namespace

bool is_plain_host_name(std::string_view name) {
  const std::string lower = lower_case(without_domain(name));
  return !name.empty() && is_word(name.front()) && lower != "all" && lower != "default" && lower != "localhost" &&
         std::ranges::all_of(name, is_host_character);
}

bool looks_like_container(std::string_view name) {
  constexpr std::size_t docker_id_length = 12;
  constexpr std::size_t random_suffix_length = 5;
  const std::string host = lower_case(without_domain(name));
  if (contains(name, ".svc") || consists_of(host, "0123456789.") ||
      (host.size() >= docker_id_length && consists_of(host, "0123456789abcdef"))) {
    return true;
  }
  const std::size_t dash = host.rfind('-');
  if (dash == std::string::npos) {
    return false;
  }
  const std::string suffix = host.substr(dash + 1);
  if (suffix.size() == random_suffix_length && consists_of(suffix, "bcdfghjklmnpqrstvwxz2456789") &&
      !consists_of(suffix, "0123456789")) {
    return true;
  }
  // A replica's number has no leading zero. Machines are often numbered the same way, but named for their hardware.
  const bool has_ordinal = consists_of(suffix, "0123456789") && (suffix.size() == 1 || suffix.front() != '0');
  const bool has_role = contains_any(host, {"worker", "master", "launcher", "train", "job", "pod", "replica", "chief"});
  const bool names_machine =
      host.starts_with("ip-") || contains_any(host, {"node", "gpu", "host", "compute", "server", "dgx", "hgx", "rack",
                                                     "a100", "h100", "h200", "b200", "mi250", "mi300"});
  // A JobSet numbers its pods twice, as in "llama-node-0-1".
  const bool has_two_ordinals =
      dash >= 2 && host[dash - 2] == '-' && is_digit(host[dash - 1]) && !host.starts_with("ip-");
  return host.ends_with("-launcher") || (has_ordinal && has_two_ordinals) ||
         (has_ordinal && (has_role || !names_machine));
}

}  // namespace culprit

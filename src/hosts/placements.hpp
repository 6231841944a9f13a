// Which node each pod ran on.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/host_facts.hpp"

namespace culprit {

/// Whether a file is the output of `kubectl get pods`, with `-o json` or `-o wide`.
bool is_pod_list(std::string_view head);

/// Nothing if its JSON is damaged.
std::optional<std::vector<Placement>> read_pod_list(std::string_view text);

/// A pod list, a JSON object of names, or a line "HOST NODE" for each. Throws InputError, which names `file`.
std::vector<Placement> read_host_map(std::string_view text, std::string_view file);

}  // namespace culprit

#include "hosts/placements.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "culprit/analyze.hpp"
#include "hosts/scan.hpp"
#include "util/format.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;

void place(std::string_view pod, std::string_view node, std::vector<Placement>& placements) {
  // Kubernetes cuts a pod's name to this for its host name.
  constexpr std::size_t longest_host = 63;
  if (!pod.empty() && !node.empty() && node != "<none>") {
    placements.push_back({std::string(pod.substr(0, longest_host)), clip(node, 253), true});
  }
}

std::string_view text_at(const Json& pod, const char* section, const char* key) {
  const auto outer = pod.find(section);
  if (outer == pod.end()) {
    return "";
  }
  const auto inner = outer->find(key);
  return inner != outer->end() && inner->is_string() ? std::string_view(inner->get_ref<const std::string&>()) : "";
}

std::optional<std::vector<Placement>> read_json(std::string_view text) {
  const Json root = parse_shallow<Json>(text, false);
  if (!root.is_object()) {
    return std::nullopt;
  }
  std::vector<Placement> placements;
  const auto read_pod = [&](const Json& pod) {
    const std::string_view node = text_at(pod, "spec", "nodeName");
    place(text_at(pod, "metadata", "name"), node, placements);
    place(text_at(pod, "spec", "hostname"), node, placements);
    place(text_at(pod, "status", "podIP"), node, placements);
  };
  read_pod(root);
  if (const auto items = root.find("items"); items != root.end()) {
    std::ranges::for_each(*items, read_pod);
  }
  return placements;
}

/// RESTARTS may read "2 (5m ago)", so the node is found as the word after the address, or by its column.
std::vector<Placement> read_table(std::string_view text) {
  static const Regex address(R"(\s(\d+\.\d+\.\d+\.\d+|[0-9a-f]*:[0-9a-f:]+|<none>)\s+(\S+))");
  std::vector<Placement> placements;
  std::size_t name_column = 0;
  for (const std::string_view line : split(text, "\n")) {
    const std::vector<std::string_view> words = split(line, " \t");
    if (line.starts_with("NAME")) {
      name_column = line.starts_with("NAMESPACE") ? 1 : 0;
    } else if (const auto groups = address.find(line); groups && words.size() > name_column) {
      place(words[name_column], (*groups)[2], placements);
    }
  }
  return placements;
}

}  // namespace

bool is_pod_list(std::string_view head) {
  static const Regex header(R"(^(?:\$ kubectl.*\n)?(?:NAMESPACE\s+)?NAME\s+READY\s+STATUS .*\sNODE\b)");
  const std::string_view text = trim(head);
  return text.starts_with('{') ? contains(text, R"("apiVersion")") && contains_any(text, {R"("items")", R"("Pod")"})
                               : contains(text.substr(0, 400), "READY") && header.find(text);
}

std::optional<std::vector<Placement>> read_pod_list(std::string_view text) {
  return trim(text).starts_with('{') ? read_json(text) : read_table(text);
}

std::vector<Placement> read_host_map(std::string_view text, std::string_view file) {
  const auto refusal = [&](std::string_view reason) {
    return InputError(printable(fmt::format("{} is no host map: {}", file, reason)));
  };
  std::vector<Placement> placements;
  if (is_pod_list(text)) {
    placements = read_pod_list(text).value_or(placements);
  } else if (trim(text).starts_with('{')) {
    const Json names = parse_shallow<Json>(text, false);
    for (auto name = names.begin(); names.is_object() && name != names.end(); ++name) {
      if (!name->is_string()) {
        throw refusal(fmt::format("the node of {} is not a string", name.key()));
      }
      placements.push_back({name.key(), name->get<std::string>()});
    }
  } else {
    for (const std::string_view line : split(text, "\n")) {
      const std::vector<std::string_view> words = split(line.substr(0, line.find('#')), " \t,=:");
      if (words.size() == 2) {
        placements.push_back({std::string(words[0]), std::string(words[1])});
      } else if (!words.empty()) {
        throw refusal(fmt::format("\"{}\" is not a host and its node", clip(line, 80)));
      }
    }
  }
  if (placements.empty()) {
    throw refusal("it places no host on a node");
  }
  return placements;
}

}  // namespace culprit

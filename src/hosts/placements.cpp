#include "hosts/placements.hpp"

#include <algorithm>
#include <map>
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

std::vector<Placement> read_names(const Json& names, std::string_view text) {
  const std::map<std::string, std::size_t> lines = lines_of_keys(text);
  std::vector<Placement> placements;
  for (const auto& [host, node] : names.items()) {
    const std::size_t line = lines.at(host);
    if (!node.is_string()) {
      throw InputError(fmt::format("line {}: the node of {} is not a string", line, host));
    }
    placements.push_back({.host = host, .node = node.get<std::string>(), .line = line});
  }
  return placements;
}

std::vector<Placement> read_pairs(std::string_view text) {
  std::vector<Placement> placements;
  Cursor at(text);
  for (std::uint64_t number = 1; !at.done(); ++number) {
    const std::string_view line = at.take_while([](char c) { return c != '\n' && c != '\r'; });
    at.skip("\r");
    at.skip("\n");
    const bool has_semicolons = contains(line.substr(0, line.find_first_of(" \t,")), ";");
    const std::vector<std::string_view> words =
        split(line.substr(0, line.find('#')), has_semicolons ? " \t;\"" : " \t,=:\"");
    if (words.empty()) {
      continue;
    }
    if (words.size() != 2) {
      throw InputError(fmt::format("line {}: \"{}\" is not a host and its node", number, clip(line, 80)));
    }
    const std::string second = lower_case(words[1]);
    if (placements.empty() && lower_case(words[0]) == "node" &&
        (second == "host" || second == "pod" || second == "name")) {
      throw InputError(
          fmt::format("line {}: its columns are swapped; the host comes first, and then its node", number));
    }
    placements.push_back({.host = std::string(words[0]), .node = std::string(words[1]), .line = number});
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
  try {
    const bool is_json = trim(text).starts_with('{');
    // Parsed first, so that a damaged list of pods gets its line too.
    const Json json = is_json ? parse_shallow<Json>(text) : Json();
    std::vector<Placement> placements;
    if (is_pod_list(text)) {
      placements = read_pod_list(text).value_or(placements);
    } else {
      placements = is_json ? read_names(json, text) : read_pairs(text);
    }
    if (placements.empty()) {
      throw InputError("it places no host on a node");
    }
    return placements;
  } catch (const Json::parse_error& error) {
    throw InputError(
        printable(fmt::format("{} is no host map: {}", file, describe_syntax_error(text, error.byte, error.what()))));
  } catch (const Json::exception& error) {
    throw InputError(printable(fmt::format("{} is no host map: {}", file, error.what())));
  } catch (const InputError& error) {
    throw InputError(printable(fmt::format("{} is no host map: {}", file, error.what())));
  }
}

}  // namespace culprit

#include "util/json.hpp"

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <sstream>

#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;

/// Gives each of the parser's events with its line. The library keeps no positions, so the stream is asked for them.
void walk(std::string_view text, const std::function<void(int, Event, const Json&, std::size_t)>& visit) {
  std::istringstream stream{std::string(text)};
  std::size_t counted = 0;
  std::size_t line = 1;
  const auto on_event = [&](int depth, Event event, const Json& parsed) {
    // The parser sees that a number has ended by the byte after it, which may end the line.
    const std::size_t position =
        static_cast<std::size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in)) - 1;
    line += std::ranges::count(text.substr(counted, position - counted), '\n');
    counted = position;
    visit(depth, event, parsed, line);
    // Keeping the items would take time quadratic in their number.
    return depth < 2;
  };
  [[maybe_unused]] const Json outline = Json::parse(stream, on_event, false);
}

}  // namespace

bool is_shallow_json(std::string_view text) {
  constexpr int deepest = 64;
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size() && depth <= deepest; ++at) {
    const char c = text[at];
    if (in_string) {
      at += c == '\\' ? 1 : 0;
      in_string = c != '"';
    } else {
      in_string = c == '"';
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
  }
  return depth <= deepest;
}

std::string describe_syntax_error(std::string_view text, std::size_t byte, std::string_view message) {
  if (!is_shallow_json(text)) {
    return "it is nested too deeply";
  }
  if (trim(text).empty()) {
    return "it is empty";
  }
  const auto line_of = [&](std::size_t at) { return 1 + std::ranges::count(text.substr(0, at), '\n'); };
  if (byte > text.size()) {
    return fmt::format("it ends on line {} before its last bracket", line_of(text.find_last_not_of(" \t\r\n")));
  }
  const std::size_t at = std::max<std::size_t>(byte, 1) - 1;
  const std::size_t before = text.substr(0, at).find_last_not_of(" \t\r\n");
  if (before != std::string_view::npos && text[before] == ',' && (text[at] == ']' || text[at] == '}')) {
    return fmt::format("line {} has a trailing comma, which JSON does not allow before {}", line_of(before), text[at]);
  }
  // What the library says after its own code and position.
  const std::size_t reason = message.find(" - ");
  return fmt::format("line {}: {}", line_of(at),
                     clip(reason != std::string_view::npos ? message.substr(reason + 3) : message, 200));
}

std::vector<std::size_t> lines_of_items(std::string_view text, std::string_view key) {
  std::vector<std::size_t> lines;
  bool is_under_key = false;
  walk(text, [&](int depth, Event event, const Json& parsed, std::size_t line) {
    if (depth == 1 && event == Event::key) {
      is_under_key = parsed.get_ref<const std::string&>() == key;
    } else if (depth == 2 && is_under_key &&
               (event == Event::object_start || event == Event::array_start || event == Event::value)) {
      lines.push_back(line);
    }
  });
  return lines;
}

std::map<std::string, std::size_t> lines_of_keys(std::string_view text) {
  std::map<std::string, std::size_t> lines;
  walk(text, [&](int depth, Event event, const Json& parsed, std::size_t line) {
    if (depth == 1 && event == Event::key) {
      lines[parsed.get<std::string>()] = line;
    }
  });
  return lines;
}

}  // namespace culprit

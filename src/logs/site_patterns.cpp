#include "logs/site_patterns.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "culprit/analyze.hpp"
#include "model/vocabulary.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;

Cause parse_cause(const std::string& word) {
  const std::optional<Cause> cause = parse_word(word, last_cause);
  if (!cause || cause == Cause::none) {
    const std::vector<std::string_view> words = words_up_to(last_cause);
    throw InputError(fmt::format("its cause \"{}\" is none of: {}", word, join({words.begin() + 1, words.end()}, " ")));
  }
  return *cause;
}

std::string required(const Json& entry, const char* key) {
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_string() || found->get_ref<const std::string&>().empty()) {
    throw InputError(fmt::format("it needs a \"{}\" that is text", key));
  }
  return *found;
}

SitePattern parse_pattern(const Json& entry) {
  SitePattern pattern{.name = required(entry, "name"),
                      .literal = required(entry, "contains"),
                      .cause = parse_cause(required(entry, "cause"))};
  for (const auto& [key, value] : entry.items()) {
    if (key == "regex") {
      try {
        pattern.regex.emplace(required(entry, "regex"));
      } catch (const std::invalid_argument& error) {
        throw InputError(fmt::format("its regex does not compile: {}", error.what()));
      }
    } else if (key == "fatal" && value.is_boolean()) {
      pattern.fatal = value;
    } else if (key != "name" && key != "contains" && key != "cause") {
      throw InputError(
          fmt::format(R"("{}" is not "name", "contains", "cause", "regex", or "fatal" with true or false)", key));
    }
  }
  return pattern;
}

}  // namespace

std::vector<SitePattern> parse_site_patterns(std::string_view json, const std::string& file) {
  std::vector<SitePattern> patterns;
  Json document;
  try {
    document = Json::parse(json);
  } catch (const Json::exception& error) {
    throw InputError(printable(fmt::format("{} is not JSON: {}", file, error.what())));
  }
  if (!document.is_object() || !document["patterns"].is_array()) {
    throw InputError(printable(
        fmt::format(R"({} must hold {{"patterns": [{{"name": ..., "contains": ..., "cause": ...}}]}})", file)));
  }
  try {
    for (const Json& entry : document["patterns"]) {
      patterns.push_back(parse_pattern(entry));
    }
  } catch (const InputError& error) {
    throw InputError(printable(fmt::format("{}, pattern {}: {}", file, patterns.size() + 1, error.what())));
  }
  return patterns;
}

std::optional<SiteMatch> match_site_pattern(const std::vector<SitePattern>& patterns, std::string_view body) {
  for (const SitePattern& pattern : patterns) {
    if (!contains(body, pattern.literal)) {
      continue;
    }
    if (const std::optional<std::string_view> rank = pattern.regex ? pattern.regex->find_group(body, "rank") : "") {
      return SiteMatch{
          {.text = clip(trim(body), 200), .cause = pattern.cause, .fatal = pattern.fatal, .pattern = pattern.name},
          as_rank(parse_integer(*rank))};
    }
  }
  return std::nullopt;
}

}  // namespace culprit

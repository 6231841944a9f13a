#include "logs/site_patterns.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "culprit/analyze.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;

Cause parse_cause(const std::string& word) {
  std::string words;
  for (auto cause = static_cast<int>(Cause::unknown); cause <= static_cast<int>(Cause::fabric); ++cause) {
    if (to_string(static_cast<Cause>(cause)) == word) {
      return static_cast<Cause>(cause);
    }
    words += fmt::format(" {}", to_string(static_cast<Cause>(cause)));
  }
  throw InputError(fmt::format("its cause \"{}\" is none of:{}", word, words));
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
      RE2::Options options(RE2::Latin1);
      options.set_log_errors(false);
      pattern.regex = std::make_shared<const RE2>(required(entry, "regex"), options);
      if (!pattern.regex->ok()) {
        throw InputError("its regex does not compile: " + pattern.regex->error());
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
    SiteMatch match{
        {.text = clip(trim(body), 200), .cause = pattern.cause, .fatal = pattern.fatal, .pattern = pattern.name}};
    if (pattern.regex) {
      std::vector<re2::StringPiece> groups(pattern.regex->NumberOfCapturingGroups() + 1);
      if (!pattern.regex->Match({body.data(), body.size()}, 0, body.size(), RE2::UNANCHORED, groups.data(),
                                static_cast<int>(groups.size()))) {
        continue;
      }
      const auto& names = pattern.regex->NamedCapturingGroups();
      if (const auto rank = names.find("rank"); rank != names.end()) {
        match.rank = as_rank(parse_integer({groups[rank->second].data(), groups[rank->second].size()}));
      }
    }
    return match;
  }
  return std::nullopt;
}

}  // namespace culprit

#include "culprit/explain.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "culprit/analyze.hpp"
#include "signatures/signature.hpp"
#include "util/format.hpp"
#include "util/nearest.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

struct Topic {
  std::string_view kind;
  std::string_view word;
  std::string text;
};

std::string describe_signature(const Signature& row) {
  std::string text = fmt::format("\n\n{}\n\n**Fix.** {}\n\n**Role.** `{}`", row.meaning, row.kind.fix.view(),
                                 to_string(row.kind.role));
  if (row.cause) {
    text += fmt::format(", with the cause `{}`", to_string(*row.cause));
  }
  constexpr std::array outlooks = {"That depends on what failed first", "No: the job would fail the same way", "It may",
                                   "Yes, as a rule", "Only on other hosts"};
  if (row.kind.role != Role::harmless) {
    text += fmt::format(".\n\n**Does a retry help?** {}", outlooks.at(static_cast<std::size_t>(row.kind.retry)));
  }
  return text + fmt::format(".\n\n**Example.** `{}`\n\n**Source.** {}\n", row.samples.at(0), row.source);
}

/// A rule has a file of its own. Any other word has a section, whose heading lists its spellings.
std::vector<Topic> find_topics() {
  const std::vector<std::pair<std::string_view, std::string_view>> pages = {
#include <manual.inc>
  };
  constexpr std::string_view heading = "\n## ";
  std::vector<Topic> topics;
  for (const auto& [name, text] : pages) {
    if (name != "failures" && name != "causes" && name != "words") {
      topics.push_back({"rule", name, std::string(text.substr(text.find('\n')))});
      continue;
    }
    for (std::size_t start = text.find(heading); start != std::string_view::npos;) {
      const std::size_t word = start + heading.size();
      const std::size_t body = text.find('\n', word);
      start = text.find(heading, body);
      for (const std::string_view spelling : split(text.substr(word, body - word), ",")) {
        topics.push_back({name.substr(0, name.size() - 1), spelling, std::string(text.substr(body, start - body))});
      }
    }
  }
  for (const Signature& row : built_in_signatures()) {
    topics.push_back({"signature", row.name, describe_signature(row)});
  }
  return topics;
}

std::string with_underscores(std::string_view word) {
  std::string text = lower_case(word);
  std::ranges::replace_if(text, [](char c) { return c == '-' || c == ' '; }, '_');
  return text;
}

std::string list_topics(const std::vector<Topic>& topics) {
  constexpr std::size_t width = 100;
  std::string text;
  for (const std::string_view kind : {"failure", "cause", "word", "rule", "signature"}) {
    std::string line = fmt::format("{:<10}", std::string(kind) + "s");
    for (const Topic& topic : topics) {
      if (topic.kind == kind && line.size() + topic.word.size() > width) {
        text += std::exchange(line, std::string(10, ' ')) + '\n';
      }
      line += topic.kind == kind ? fmt::format(" {}", topic.word) : "";
    }
    text += line + '\n';
  }
  return text;
}

}  // namespace

std::vector<std::string_view> explained_words() { return transformed(find_topics(), &Topic::word); }

std::string explain_word(std::string_view word) {
  const std::vector<Topic> topics = find_topics();
  if (word.empty()) {
    return list_topics(topics);
  }
  std::string text;
  for (const Topic& topic : topics) {
    if (with_underscores(topic.word) == with_underscores(word)) {
      text += fmt::format("{}# {}, a {}{}", text.empty() ? "" : "\n", topic.word, topic.kind, topic.text);
    }
  }
  if (text.empty()) {
    throw InputError(printable(fmt::format("\"{}\" is no word of a report; did you mean {}? culprit explain lists them",
                                           word, nearest_word(lower_case(word), explained_words()).word)));
  }
  return text;
}

}  // namespace culprit

#include "logs/catalog.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <stdexcept>
#include <utility>

#include "hosts/kernel_log.hpp"
#include "logs/stack_dump.hpp"
#include "logs/traceback.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

std::vector<Pattern> all_patterns() {
  std::vector<Pattern> patterns;
  // The application's come last: they are the loosest.
  for (const auto list :
       {process_group_patterns, gloo_patterns, store_patterns, nccl_patterns, ras_patterns, torchrun_patterns,
        launcher_patterns, scheduler_patterns, pytest_patterns, runtime_patterns, application_patterns}) {
    append(patterns, list());
  }
  return patterns;
}

std::vector<std::string_view> needles_of(const std::vector<Pattern>& patterns) {
  std::vector<std::string_view> needles;
  needles.reserve(patterns.size());
  for (const Pattern& pattern : patterns) {
    needles.push_back(pattern.needle);
  }
  return needles;
}

std::vector<std::string_view> window_needles_of(const std::vector<Pattern>& patterns,
                                                const std::vector<SitePattern>& site) {
  std::vector<std::string_view> needles =
      needles_of(filtered(patterns, [](const Pattern& pattern) { return pattern.frequency != Frequency::routine; }));
  needles.push_back(traceback_header);
  // The fields of torchrun's summary, which for a large job runs on for many windows.
  needles.emplace_back("(local_rank: ");
  needles.push_back(StackReader::faulthandler_header);
  needles.push_back(StackReader::main_thread);
  needles.push_back(folded_lines_mark);
  append(needles, KernelLogReader::needles());
  for (const SitePattern& pattern : site) {
    needles.push_back(pattern.literal);
  }
  return needles;
}

std::unique_ptr<RE2> compile(const Pattern& pattern) {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);  // So that "." passes over invalid UTF-8.
  options.set_log_errors(false);
  auto regex = std::make_unique<RE2>(std::string(pattern.regex), options);
  if (!regex->ok() || std::cmp_greater(regex->NumberOfCapturingGroups(), Match::most_groups)) {
    throw std::logic_error(fmt::format("pattern {} does not compile: {}", pattern.id, regex->error()));
  }
  return regex;
}

/// Threads that share an RE2 contend for its lock at every match, so each compiles the few that it needs.
const RE2& regex_of(const std::vector<Pattern>& patterns, std::size_t index) {
  thread_local std::vector<std::unique_ptr<RE2>> compiled(patterns.size());
  if (!compiled[index]) {
    compiled[index] = compile(patterns[index]);
  }
  return *compiled[index];
}

bool capture(const RE2& regex, std::string_view text, Match& match) {
  std::array<re2::StringPiece, Match::most_groups + 1> pieces;
  const int count = regex.NumberOfCapturingGroups() + 1;
  if (!regex.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, pieces.data(), count)) {
    return false;
  }
  for (int i = 0; i < count; ++i) {
    match.groups.at(i) = {pieces.at(i).data(), pieces.at(i).size()};
  }
  return true;
}

}  // namespace

Catalog::Catalog(std::vector<SitePattern> site)
    : site_(std::move(site)),
      patterns_(all_patterns()),
      line_needles_(needles_of(patterns_)),
      window_needles_(window_needles_of(patterns_, site_)) {}

std::optional<Message> Catalog::match(const Line& line) const {
  thread_local std::vector<std::size_t> candidates;
  line_needles_.find_all(line.body, candidates);
  for (const std::size_t index : candidates) {
    Match match{.line = &line};
    if (!patterns_[index].regex.empty() && !capture(regex_of(patterns_, index), line.body, match)) {
      continue;
    }
    if (std::optional<Event> event = patterns_[index].yield(match)) {
      return Message{&patterns_[index], std::move(*event)};
    }
  }
  return std::nullopt;
}

}  // namespace culprit

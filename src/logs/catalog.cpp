#include "logs/catalog.hpp"

#include <atomic>
#include <utility>

#include "hosts/kernel_log.hpp"
#include "logs/checkpoints.hpp"
#include "logs/stack_dump.hpp"
#include "logs/traceback.hpp"
#include "model/line_template.hpp"
#include "util/ranges.hpp"
#include "util/regex_cache.hpp"
#include "util/shape_cache.hpp"

namespace culprit {

#define MESSAGES(program) std::vector<Pattern> program##_patterns();
#define LABEL(reader)
#include "logs/catalog/emitters.def"

namespace {

std::vector<Pattern> all_patterns() {
  std::vector<Pattern> patterns;
  const auto add = [&](std::string_view program, std::vector<Pattern> more) {
    for (Pattern& pattern : more) {
      pattern.program = program;
      patterns.push_back(std::move(pattern));
    }
  };
#define MESSAGES(program) add(#program, program##_patterns());
#define LABEL(reader)
#include "logs/catalog/emitters.def"
  return patterns;
}

/// The needle's longest part without digits. If one line holds it, so does every line that differs only in digits.
std::string_view without_digits(std::string_view needle) {
  std::string_view longest;
  for (Cursor at(needle.substr(0, NeedleSet::longest_needle)); !at.done(); at.digits()) {
    const std::string_view part = at.take_while([](char c) { return !is_digit(c); });
    longest = part.size() > longest.size() ? part : longest;
  }
  return longest;
}

std::vector<std::string_view> needles_of(const std::vector<Pattern>& patterns) {
  return transformed(patterns, &Pattern::needle);
}

/// The indexes of the needles that may be in the line. Every catalog has the same `needles`, so they share the cache.
const std::vector<std::size_t>& candidates_for(std::string_view text, const NeedleSet& needles) {
  thread_local ShapeCache<std::vector<std::size_t>> candidates;
  return candidates.find(shape_key_of(text), [&](std::vector<std::size_t>& found) { needles.find_all(text, found); });
}

/// The literals of the signatures that any line may match, not only an exception.
std::vector<std::string_view> literals_of(const std::vector<Signature>& rows) {
  std::vector<std::string_view> literals;
  for (const Signature& row : rows) {
    if (!row.only_in_exception) {
      literals.insert(literals.end(), row.literals.begin(), row.literals.end());
    }
  }
  return literals;
}

std::vector<std::string_view> line_needles_of(const std::vector<Pattern>& patterns) {
  std::vector<std::string_view> needles = needles_of(patterns);
  append(needles, literals_of(built_in_signatures()));
  return transformed(needles, without_digits);
}

std::vector<std::string_view> window_needles_of(const std::vector<Pattern>& patterns,
                                                const std::vector<Signature>& site,
                                                const std::vector<std::string>& watched) {
  std::vector<std::string_view> needles =
      needles_of(filtered(patterns, [](const Pattern& pattern) { return pattern.frequency < Frequency::routine; }));
  for (const Pattern& pattern : patterns) {
    append(needles, pattern.rare_forms);
  }
  needles.push_back(traceback_header.view());
  // The fields of torchrun's summary, which for a large job runs on for many windows.
  needles.emplace_back("(local_rank: ");
  needles.push_back(StackReader::faulthandler_header);
  needles.push_back(StackReader::main_thread);
  needles.push_back(folded_lines_mark.view());
  append(needles, KernelLogReader::needles());
  append(needles, literals_of(site));
  append(needles, literals_of(built_in_signatures()));
  for (const std::string& line : watched) {
    if (const std::string_view part = fixed_part_of(line); !part.empty()) {
      needles.push_back(part);
    }
  }
  return needles;
}

std::vector<std::string_view> with_checkpoint_needles(std::vector<std::string_view> needles) {
  append(needles, checkpoint_needles());
  return needles;
}

/// Threads that share an RE2 contend for its lock at every match, so each compiles the few that it needs.
CachedRegex& regex_of(const std::vector<Pattern>& patterns, std::size_t index) {
  thread_local std::vector<std::optional<CachedRegex>> compiled(patterns.size());
  std::optional<CachedRegex>& regex = compiled[index];
  return regex ? *regex : regex.emplace(patterns[index].regex);
}

std::uint64_t next_catalog_id() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

}  // namespace

Catalog::Catalog(std::vector<Signature> site, std::string_view left_out, std::vector<std::string> watched)
    : id_(next_catalog_id()),
      left_out_(left_out),
      site_(std::move(site)),
      known_errors_(filtered(built_in_signatures(),
                             [&](const Signature& row) { return left_out.empty() || row.program != left_out; })),
      patterns_(all_patterns()),
      watched_(std::move(watched)),
      line_needles_(line_needles_of(patterns_)),
      window_needles_(window_needles_of(patterns_, site_, watched_)),
      window_needle_parts_(transformed(window_needles_of(patterns_, site_, watched_), without_digits)),
      scan_needles_(with_checkpoint_needles(window_needles_of(patterns_, site_, watched_))) {
  for (const std::string& line : watched_) {
    watched_templates_.push_back(template_of(line).value_or(0));
  }
  sort_unique(watched_templates_);
}

std::optional<Message> Catalog::match(const Line& line) const {
  for (const std::size_t index : candidates_for(line.body, line_needles_)) {
    if (index >= patterns_.size()) {
      break;
    }
    const Pattern& pattern = patterns_[index];
    // If only a part of the needle was searched for, the rest may be missing.
    if (line_needles_.size_of(index) < pattern.needle.size() && !contains(line.body, pattern.needle)) {
      continue;
    }
    const std::optional<Regex::Groups> groups =
        pattern.regex.empty() ? Regex::Groups() : regex_of(patterns_, index).find(line.body);
    if (!groups || pattern.program == left_out_) {
      continue;
    }
    const Match match{&line, *groups, known_errors_};
    if (std::optional<Event> event = pattern.yield != nullptr ? pattern.yield(match) : Seen{}) {
      return Message{&pattern, std::move(*event),
                     pattern.heralds == Heralds::quoted_rank ? as_rank(match.number(1)) : std::nullopt};
    }
  }
  return std::nullopt;
}

std::optional<SignatureMatch> Catalog::find_known_error(std::string_view text) const {
  // One scan rules out most lines, whereas the table would need a scan for each literal.
  const std::vector<std::size_t>& found = candidates_for(text, line_needles_);
  return !found.empty() && found.back() >= patterns_.size() ? find_signature(known_errors_, text, false) : std::nullopt;
}

bool Catalog::has_window_needle(std::string_view text) const {
  thread_local std::uint64_t cached_catalog = id_;
  thread_local ShapeCache<bool> has_part;
  if (std::exchange(cached_catalog, id_) != id_) {
    has_part = {};
  }
  return has_part.find(shape_key_of(text), [&](bool& found) { found = window_needle_parts_.any_in(text); }) &&
         window_needles_.any_in(text);
}

bool Catalog::may_hold(std::string_view text, Frequency frequency) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return pattern.frequency == frequency && contains(text, pattern.needle);
  });
}

bool Catalog::holds(std::string_view text, Frequency frequency) const {
  if (!may_hold(text, frequency)) {
    return false;
  }
  const CurrentLine current(text);
  for (Line line = peel(text);; line = peel_rest(line)) {
    const std::optional<Message> message = match(line);
    const bool is_found = message && message->pattern->frequency == frequency;
    if (is_found || line.rest.empty()) {
      return is_found;
    }
  }
}

}  // namespace culprit

#include "signatures/signature.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "culprit/analyze.hpp"
#include "model/vocabulary.hpp"
#include "util/format.hpp"
#include "util/json.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;

/// One row, whose keys are ticked off as they are read.
class RowReader {
 public:
  explicit RowReader(const Json& row) : row_(row) {}

  std::vector<std::string> texts(const char* key, bool is_needed = false) {
    const Json* value = find(key);
    std::vector<std::string> found;
    if (value == nullptr && !is_needed) {
      return found;
    }
    const Json none;
    const Json& given = value != nullptr ? *value : none;
    for (const Json& item : given.is_array() && !given.empty() ? given : Json::array({given})) {
      if (!item.is_string() || item.get_ref<const std::string&>().empty()) {
        throw InputError(fmt::format("it needs a \"{}\" that is text", key));
      }
      found.push_back(item);
    }
    return found;
  }

  std::string text(const char* key, bool is_needed = false) { return join(texts(key, is_needed), " "); }

  bool flag(const char* key) {
    const Json* value = find(key);
    if (value != nullptr && !value->is_boolean()) {
      throw InputError(fmt::format("its \"{}\" is not true or false", key));
    }
    return value != nullptr && value->get<bool>();
  }

  template <typename Word>
  std::optional<Word> word(const char* key, const std::vector<Word>& allowed, bool is_needed = false) {
    const std::string given = text(key, is_needed);
    std::vector<std::string> spellings;
    for (const Word candidate : allowed) {
      if (spellings.emplace_back(to_string(candidate)) == given) {
        return candidate;
      }
    }
    if (!given.empty()) {
      throw InputError(fmt::format("its {} \"{}\" is none of: {}", key, given, join(spellings, " ")));
    }
    return std::nullopt;
  }

  void refuse_other_keys() const {
    for (const auto& [key, value] : row_.items()) {
      if (std::ranges::find(keys_, key) == keys_.end()) {
        throw InputError(fmt::format("\"{}\" is not one of: {}", key, join(keys_, " ")));
      }
    }
  }

 private:
  const Json* find(const char* key) {
    keys_.emplace_back(key);
    const auto found = row_.find(key);
    return found != row_.end() ? &*found : nullptr;
  }

  const Json& row_;
  std::vector<std::string> keys_;
};

std::vector<Cause> causes_of_failure() {
  std::vector<Cause> causes;
  for (const std::string_view word : words_up_to(last_cause)) {
    causes.push_back(parse_word(word, last_cause).value_or(Cause::none));
  }
  std::erase(causes, Cause::none);
  return causes;
}

Signature parse_row(const Json& json) {
  RowReader row(json);
  Signature signature{
      .name = row.text("name", true), .program = row.text("program"), .literals = row.texts("contains", true)};
  if (const std::string regex = row.text("regex"); !regex.empty()) {
    try {
      signature.regex.emplace(regex);
    } catch (const std::invalid_argument& error) {
      throw InputError(fmt::format("its regex does not compile: {}", error.what()));
    }
  }
  ErrorKind& kind = signature.kind;
  kind.basis = RoleBasis::signature;
  kind.signature = signature.name;
  kind.role = row.word<Role>("role", {Role::own, Role::wait, Role::after_effect, Role::harmless}).value_or(Role::own);
  static const std::vector<Cause> causes = causes_of_failure();
  signature.cause = row.word("cause", causes, kind.role == Role::own);
  if (kind.role != Role::own && signature.cause) {
    throw InputError("it has a \"cause\", which only an error whose role is \"own\" can have");
  }
  kind.retry = row.word<Outlook>("retry", {Outlook::no, Outlook::maybe, Outlook::yes, Outlook::elsewhere})
                   .value_or(Outlook::unknown);
  kind.shows = row.word<Failure>("failure", {Failure::watchdog_timeout, Failure::comm_error, Failure::cancelled});
  kind.shows = !kind.shows && kind.role == Role::wait ? Failure::watchdog_timeout : kind.shows;
  kind.fits = row.word<Circumstance>("fits", {Circumstance::checkpoint, Circumstance::full_disk});
  kind.fix = row.text("fix");
  kind.of_whole_job = row.flag("of_whole_job");
  kind.may_be_trap = row.flag("may_be_trap");
  signature.only_in_exception = row.flag("only_in_exception");
  signature.fatal = row.flag("fatal");
  signature.is_general = row.flag("general");
  signature.meaning = row.text("meaning");
  signature.source = row.text("source");
  signature.samples = row.texts("samples");
  signature.near_misses = row.texts("near_misses");
  row.refuse_other_keys();
  return signature;
}

/// Checks a row against its samples and near misses, so that a broken pattern fails now, not silently later.
void try_samples(const Signature& signature) {
  for (const bool should_match : {true, false}) {
    for (const std::string& text : should_match ? signature.samples : signature.near_misses) {
      if (find_signature({&signature, 1}, text, true).has_value() != should_match) {
        throw InputError(
            fmt::format("it {} \"{}\"", should_match ? "misses its sample" : "matches its near miss", clip(text, 120)));
      }
    }
  }
}

}  // namespace

std::string_view to_string(Role role) {
  constexpr std::array words = {"own", "wait", "after_effect", "harmless"};
  return words.at(static_cast<std::size_t>(role));
}

std::string_view to_string(Outlook outlook) {
  constexpr std::array words = {"unknown", "no", "maybe", "yes", "elsewhere"};
  return words.at(static_cast<std::size_t>(outlook));
}

std::vector<Signature> parse_signatures(std::string_view json, const std::string& file) {
  std::vector<Signature> rows;
  Json document;
  try {
    constexpr int deepest = 8;
    document = Json::parse(json, [&](int depth, Json::parse_event_t, const Json&) {
      return depth <= deepest
                 ? true
                 : throw InputError(printable(fmt::format("{} is nested more than {} deep", file, deepest)));
    });
  } catch (const Json::parse_error& error) {
    throw InputError(
        printable(fmt::format("{} is not JSON: {}", file, describe_syntax_error(json, error.byte, error.what()))));
  } catch (const Json::exception& error) {
    throw InputError(printable(fmt::format("{} is not JSON: {}", file, error.what())));
  }
  if (!document.is_object() || !document["patterns"].is_array()) {
    throw InputError(printable(
        fmt::format(R"({} must hold {{"patterns": [{{"name": ..., "contains": ..., "cause": ...}}]}})", file)));
  }
  try {
    for (const Json& row : document["patterns"]) {
      Signature signature = parse_row(row);
      try_samples(signature);
      rows.push_back(std::move(signature));
    }
  } catch (const InputError& error) {
    const std::vector<std::size_t> lines = lines_of_items(json, "patterns");
    const std::string line = rows.size() < lines.size() ? fmt::format(", line {}", lines[rows.size()]) : "";
    throw InputError(printable(fmt::format("{}{}, pattern {}: {}", file, line, rows.size() + 1, error.what())));
  }
  return rows;
}

const std::vector<Signature>& built_in_signatures() {
  static const std::vector<Signature> rows = parse_signatures(
#include "signatures.inc"
      , "signatures.json");
  return rows;
}

const Signature* find_built_in(std::string_view name) {
  const auto row = std::ranges::find(built_in_signatures(), name, &Signature::name);
  return row != built_in_signatures().end() ? &*row : nullptr;
}

std::optional<SignatureMatch> find_signature(std::span<const Signature> rows, std::string_view text,
                                             bool is_exception) {
  for (const Signature& row : rows) {
    std::size_t start = std::string_view::npos;
    for (std::size_t i = 0; (is_exception || !row.only_in_exception) && i < row.literals.size(); ++i) {
      start = std::min(start, find_text(text, row.literals[i]));
    }
    if (start == std::string_view::npos) {
      continue;
    }
    if (const std::optional<std::string_view> rank = row.regex ? row.regex->find_group(text, "rank") : "") {
      return SignatureMatch{&row, start, as_rank(parse_integer(*rank))};
    }
  }
  return std::nullopt;
}

}  // namespace culprit

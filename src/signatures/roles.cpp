#include "signatures/roles.hpp"

#include <algorithm>

#include "util/literal_search.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t longest_known_error = 200;
// An unrecognised error is quoted whole, since the reader must judge it.
constexpr std::size_t longest_unknown_error = 1000;

/// The error's text without paths, quoted names and settings, which could hold any word by accident.
std::string own_words(std::string_view text) {
  std::string words;
  for (const std::string_view word : split(text.substr(0, longest_unknown_error), " ")) {
    if (!contains_any(word, {"/", "=", "_"}) && !word.starts_with('\'') && !word.starts_with('"')) {
      words.append(word).append(" ");
    }
  }
  return words;
}

bool speaks_of_timer(std::string_view words) {
  static const Regex timer(R"((?i)tim(?:e[ds]?|ing)[ -]?out|deadline)");
  return timer.find(words).has_value();
}

bool speaks_of_peer(std::string_view words) {
  static const Regex peer(
      R"((?i)\bpeers?\b|\babort|\bremote (?:rank|process|end)|\bcommunicator|\bDist\w*(?:Error|Exception))");
  return peer.find(words).has_value();
}

}  // namespace

bool is_in_communication(std::string_view file, std::string_view code) {
  static const Regex library(
      R"(torch/distributed/(?:distributed_c10d|c10d_logger|_functional_collectives|rendezvous|rpc/|_symmetric_memory))"
      R"(|-packages/(?:\w*ccl\w*|\w*comms?|\w*mpi(?:4py)?|horovod|deep_ep|deepspeed/comm|nvshmem\w*)/)");
  static const Regex call(
      R"((?:all_?reduce|all_?gather|reduce_scatter|all_?to_?all|barrier|isend|irecv)\w*\()"
      R"(|\b(?:dist|distributed|\w*comm|\w*group|pg)\.(?:broadcast|reduce|gather|scatter|send|recv|_\w+)\w*\()"
      R"(|(?:work|handle|req|request|future)s?\w*\.wait\(|\bstore\.(?:wait|add)\()");
  return library.find(file) || call.find(code);
}

Raised make_raised(std::string_view text, const Signature& signature) {
  return {.text = clip(trim(text), longest_known_error),
          .kind = signature.kind,
          .cause = signature.cause,
          .fatal = signature.fatal};
}

Raised make_site_error(std::string_view text, const Signature& signature) {
  Raised raised = make_raised(text, signature);
  raised.pattern = signature.name;
  raised.pattern_meaning = signature.meaning;
  return raised;
}

Raised make_raised(std::string_view text, std::span<const Signature> rows, bool in_communication) {
  if (const std::optional<SignatureMatch> match = find_signature(rows, text, true)) {
    return make_raised(text, *match->signature);
  }
  const std::string words = own_words(text);
  const bool timed_out = speaks_of_timer(words);
  Raised raised{.text = clip(trim(text), longest_unknown_error)};
  if (in_communication || timed_out || speaks_of_peer(words)) {
    raised.kind = {.role = Role::wait,
                   .basis = in_communication ? RoleBasis::place : RoleBasis::words,
                   .shows = timed_out ? Failure::watchdog_timeout : Failure::comm_error};
  } else {
    raised.cause = Cause::exception;
  }
  return raised;
}

std::optional<UnknownAlarm> find_unknown_alarm(std::string_view text, bool is_library_error) {
  if (is_library_error) {
    const std::string words = own_words(text);
    static const Regex hang(R"((?i)\b(?:hangs?|hung|stuck)\b)");
    return speaks_of_timer(words) || speaks_of_peer(words) || hang.find(words)
               ? std::optional(UnknownAlarm{UnknownAlarm::Kind::library_error})
               : std::nullopt;
  }
  // Most lines end here.
  if (!cached_contains<"ank ", "rocess ", "orker", " with return code">(text)) {
    return std::nullopt;
  }
  static const Regex death(
      R"((?i)\b(?:rank|process|\w*worker)[ -]\d+\b.{0,30} )"
      R"((?:died|crashed|was killed|exited with (?:exit )?(?:code|status) -?[1-9])|with return code =? ?-?[1-9])");
  if (death.find(text)) {
    return UnknownAlarm{UnknownAlarm::Kind::death};
  }
  static const Regex rank(R"(\b[Rr]ank (?:= )?\d)");
  const bool is_trouble = rank.find(text) && (contains(text, "ERROR") || speaks_of_timer(own_words(text)));
  return is_trouble ? std::optional(UnknownAlarm{UnknownAlarm::Kind::about_a_rank}) : std::nullopt;
}

bool may_begin_after_effect(std::string_view text, std::span<const Signature> rows) {
  constexpr std::size_t shortest_start = 4;
  const auto is_cut = [&](std::string_view literal) {
    for (std::size_t length = shortest_start; length < literal.size(); ++length) {
      if (text.ends_with(literal.substr(0, length))) {
        return true;
      }
    }
    return false;
  };
  return std::ranges::any_of(rows, [&](const Signature& row) {
    return row.kind.role != Role::own &&
           (std::ranges::any_of(row.literals, is_cut) ||
            std::ranges::any_of(row.samples, [&](const std::string& sample) { return sample.starts_with(text); }));
  });
}

}  // namespace culprit

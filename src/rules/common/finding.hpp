#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// What a finding rests on, the strongest first. There are no scores: the verdict takes the first basis present.
enum class Basis : std::uint8_t {
  own_failure,   ///< The rank raised or died before anything timed out.
  disagreement,  ///< The ranks issued different operations, or wait in a cycle.
  own_record,    ///< The rank's own dump, counters or exit show that it was not there.
  witness,       ///< Another process or a monitor names it.
  elimination,   ///< Every other rank is ruled out.
  none,          ///< The finding only describes where the job stood.
};

/// Who held the job up.
struct Finding {
  Basis basis = Basis::none;
  std::vector<Rank> culprits;
  std::vector<std::string> hosts;  ///< To blame as a whole, with no rank.
  std::vector<Rank> suspects;
  std::optional<Cause> cause;  ///< If empty, the cause rules decide it from the culprit's last lines.
  bool conclusive = false;     ///< It explains the failure without a culprit, so weaker findings do not apply.
  bool indirect = false;       ///< A step in the proof is inferred, which lowers the confidence.
  bool shows_hang = false;     ///< Its own evidence shows that the job was stuck, though no timer fired.
  bool failed_alike = false;   ///< Most ranks failed in the same way.
  std::string summary;
  std::vector<std::string> notes;
  std::vector<Source> evidence;
  const Raised* error = nullptr;       ///< The error that gave the cause.
  std::vector<const HostSign*> signs;  ///< What the hosts' own files add to the proof.
  std::vector<CallVariant> calls;      ///< For a mismatch: the differing calls, the odd one first.
};

/// What ended the job.
struct FailureFinding {
  Failure failure = Failure::unknown;
  std::string_view reason;
};

/// The culprit whose cause is wanted, which is the first. Where there are several, a note must say which one it means.
struct FirstCulprit {
  Rank rank = 0;
  bool is_alone = true;

  /// For the start of a sentence.
  std::string it() const { return is_alone ? "It" : "Rank " + std::to_string(rank); }
  std::string its() const { return is_alone ? "Its" : it() + "'s"; }
};

/// Why a culprit was missing.
struct CauseFinding {
  Cause cause = Cause::unknown;
  std::string note;  ///< A sentence for the report, where the cause needs one.
  std::optional<Source> source;
  const Raised* error = nullptr;
  std::optional<Cause> refines;  ///< Applies only if `Finding::cause` equals this, even when both are empty.
};

struct Declined {
  std::string_view reason;
};

template <typename Found>
using Outcome = std::variant<Declined, Found>;

}  // namespace culprit

// The result of an analysis, as plain data. docs/json.md describes each field. Later releases may append fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "culprit/words.hpp"

namespace culprit {

/// A global rank and where it ran. A host that is to blame as a whole has no rank.
struct Party {
  std::optional<int> rank;
  std::optional<std::string> host;

  bool operator==(const Party&) const = default;
};

/// One rank's counters in one process group.
struct GroupDepth {
  std::optional<std::string> group;  ///< The name that all ranks share; "0" is the default group.
  std::optional<std::string> description;
  std::optional<std::int64_t> enqueued;
  std::optional<std::int64_t> completed;
  std::optional<std::int64_t> stall_depth;
};

struct RankStatus {
  int rank = 0;
  std::optional<std::string> host;
  Fate fate = Fate::unknown;
  std::optional<std::string> waiting_in;  ///< Such as "all_reduce #1843".
  std::optional<std::string> call_site;   ///< The user's frame that issued it.
  std::vector<GroupDepth> groups;         ///< The group that matters most for this rank comes first.
};

/// One link in the chain of waits, with sibling groups folded together.
struct WaitLink {
  std::vector<int> ranks;
  std::string operation;
  std::optional<std::string> group;  ///< The description, or else the name.
  std::vector<int> waits_for;
};

struct Evidence {
  std::string file;
  std::optional<std::uint64_t> line;  ///< Counted from 1; none for a dump.
  std::string text;
  std::optional<int> rank;             ///< Whose line or dump it is.
  std::optional<std::string> pattern;  ///< The site's own pattern that matched the line.
};

/// A file that was not read, or only in part.
struct Skipped {
  std::string file;
  std::string reason;
};

/// Times are "MM-DD HH:MM:SS", as the logs state them; where only dumps exist they end in " UTC".
struct Timeline {
  std::optional<std::string> stuck_since;
  std::optional<std::string> noticed_at;
  std::optional<std::int64_t> last_step;
};

struct Coverage {
  int logs = 0;
  int dumps = 0;
  std::vector<int> ranks_without_log;
  std::vector<int> ranks_without_dump;
  std::vector<std::string> logs_begun_mid_run;
};

/// The verdict on one run of a job that restarted, or on one test of a pytest log.
struct Attempt {
  int attempt = 0;
  std::optional<std::string> test;
  Failure failure = Failure::none;
  Cause cause = Cause::none;
  Confidence confidence = Confidence::low;
  std::string summary;
  std::vector<Party> culprits;
  std::vector<Party> suspects;
};

struct Diagnosis {
  Failure failure = Failure::none;
  Cause cause = Cause::none;
  Confidence confidence = Confidence::low;
  std::string summary;              ///< The verdict in one sentence.
  std::vector<std::string> notes;   ///< Sentences that qualify it, such as why the reporter is not to blame.
  std::optional<std::string> rule;  ///< The rule that decided; docs/rules/ has its page.
  std::optional<int> world_size;
  std::vector<Party> culprits;
  std::vector<Party> suspects;       ///< Candidates that the files cannot tell apart.
  std::vector<int> reporters;        ///< Ranks that printed the error, the first one first.
  std::vector<int> launcher_blamed;  ///< The ranks in torchrun's "Root Cause" blocks.
  Timeline timeline;
  std::vector<WaitLink> waits;  ///< From the ranks nearest the culprit outwards.
  std::vector<RankStatus> ranks;
  std::vector<Evidence> evidence;
  std::vector<std::string> next_steps;
  Coverage coverage;
  std::vector<Skipped> skipped;
  int attempt = 0;  ///< Which of `attempts` all the above describes.
  std::vector<Attempt> attempts;
};

}  // namespace culprit

// What one file says. A reader sees a single file, so nothing here is joined to a rank, group or attempt yet.
#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "model/event.hpp"
#include "model/operation.hpp"
#include "util/line_text.hpp"

namespace culprit {

/// Who wrote a line, by the labels in front of it.
struct Origin {
  std::optional<Rank> rank;     ///< PyTorch's "[rank3]:".
  std::optional<Rank> claimed;  ///< The application's own "[rank 3]", which may be a local number.
  bool claim_in_prose = false;  ///< The claim is a "rank=3" or similar, which could be a matrix's rank.
  std::optional<LocalRank> local;
  bool local_spelt_rank = false;  ///< The launcher's role is "rank", so a lone "[rank0]:" in this file is local.
  std::optional<int> task;        ///< A scheduler's label: a rank, or a node.
  std::optional<Pid> pid;
  SharedText host;
  SharedText stream;  ///< A wrapper's name for the pod or host whose output this is.

  std::size_t hash() const;
  auto operator<=>(const Origin&) const = default;
};

/// A process group as a log line names it.
struct GroupRef {
  std::optional<int> local_id;  ///< Private to one process.
  SharedText name;              ///< Shared by all members; empty where not printed.
  SharedText description;
  GroupRank rank{};

  bool names_a_group() const { return local_id || !name.empty(); }
  bool is_default() const { return name.empty() ? local_id == 0 : name == "0"; }

  std::size_t hash() const;
  auto operator<=>(const GroupRef&) const = default;
};

struct Observation {
  Event event;
  std::uint64_t line = 0;
  LineText text;  ///< Clipped, and without its prefixes.
  std::optional<LogTime> time;
  std::uint32_t origin = 0;
  std::optional<std::uint32_t> group;
  std::uint32_t steps_so_far = 0;  ///< How often the file's step lines had advanced by then.
  std::uint32_t folded = 0;        ///< Earlier lines of its kind and writer that were counted, and not kept.
};

/// One of the last few lines that an application wrote.
struct LastLine {
  std::uint64_t line = 0;
  LineText text;
  std::uint32_t origin = 0;
};

/// A line with its numbers and paths taken out, as a hash. Ranks that run the same code print the same templates.
using TemplateId = std::uint32_t;

/// The last unrecognised line of one template, from near the end of training.
struct PlainLine {
  std::uint64_t line = 0;
  LineText text;
  std::optional<LogTime> time;
  std::vector<std::uint32_t> origins;  ///< All origins of the template, this line's last. Empty if there are many.
  bool is_new = false;                 ///< Training did not continue after the template first appeared.
  bool follows_last_step = false;
};

/// A line which says that a checkpoint was saved, or is being saved.
struct CheckpointLine {
  std::uint64_t line = 0;
  std::optional<LogTime> time;  ///< Its own, or else that of a line just before it.
  bool is_complete = false;
};

struct Log {
  std::vector<Origin> origins;
  std::vector<GroupRef> groups;
  std::vector<Observation> observations;  ///< In the file's order.
  bool has_gaps = false;                  ///< Lines were lost, or folded away as Ray does, so silence means nothing.
  bool in_container = false;
  std::vector<LastLine> last_lines;
  std::vector<PlainLine> plain_lines;
  std::vector<TemplateId> usual_templates;  ///< The latest templates that are not marked `is_new` in `plain_lines`.
  std::vector<std::string> frameworks;      ///< As signatures/frameworks.cpp names them.
  std::vector<CheckpointLine> checkpoints;  ///< The last few.
};

struct DumpGroup {
  std::optional<int> local_id;
  std::optional<std::string> name;  ///< PyTorch 2.3 and older record none.
  std::string description;
  std::optional<MemberList> members;
  std::optional<Counters> counters;
  bool has_collectives = false;
  bool has_p2p = false;
  bool p2p_takes_numbers = false;  ///< Sends use up collective numbers here, so the members' numbers drift apart.
};

/// How far a dump can be trusted to show everything.
struct DumpTraits {
  bool wrapped = false;           ///< Older entries were overwritten.
  bool filtered = false;          ///< Finished entries were left out.
  bool overflowed = false;        ///< Unfinished entries were overwritten too.
  bool cut = false;               ///< The file ends early, so only its counters are current.
  bool gloo = false;              ///< An entry does not say whether it finished, and sends and receives name no peer.
  bool hides_transfers = false;   ///< Gloo's counters show that there were sends or receives.
  bool hooked = false;            ///< The backend records through a hook: no GPU events, and batches look finished.
  bool retires_at_issue = false;  ///< Treated like a Gloo dump, but a retired entry may not even have started.
  bool timing = false;            ///< The recorder tells `started` from `scheduled`.
  bool mid_step = false;          ///< An operation finished moments before the dump.
  std::size_t entry_count = 0;
  std::optional<Duration> timeout;
  std::optional<EpochTime> newest;  ///< The dump was taken at this time or later.
  std::optional<bool> moved;  ///< Whether the rank had finished anything since an earlier dump, where there was one.

  bool operator==(const DumpTraits&) const = default;
};

/// One flight-recorder dump. Nothing in it says which rank wrote it; only the file's name does.
struct Dump {
  std::vector<DumpGroup> groups;
  std::vector<Call> calls;
  std::vector<Operation> operations;  ///< Oldest first: every unfinished one, and some history.
  DumpTraits traits;
  int least_world_size = 0;  ///< Gloo lists no members, but does give the size of one group.

  /// True for the empty dump that PyTorch writes when the flight recorder is off.
  bool is_blank() const { return groups.empty() && least_world_size == 0; }
};

/// One of the files that a rotated log is read from.
struct FilePiece {
  std::string name;
  std::uint64_t lines_before = 0;
};

struct FileFacts {
  std::string name;
  std::vector<FilePiece> pieces;  ///< Empty unless there are several.
  std::optional<Log> log;
  std::optional<Dump> dump;
  std::vector<std::string> problems;
  std::string host;    ///< The host that the user says the file comes from.
  std::string digest;  ///< The digest that it was read from, if any.
  std::vector<HostFacts> hosts;
  std::vector<Placement> placements;
  std::vector<NumberedLine> context;  ///< The lines around those that may be cited, in order.
};

/// Keeps the log's observations whose index passes `keep`. A log that loses all of them is dropped, so that it is not
/// mistaken for the log of a silent rank.
void keep_observations(FileFacts& facts, const std::function<bool(std::size_t)>& keep);

/// The scheduler's id for the job, if the event states one.
const std::string* job_id_in(const Event& event);

/// A timestamp or a label alone does not make a file part of a job.
bool tells_of_a_job(const FileFacts& facts);

/// Whether this problem cost the job evidence, as opposed to concerning an unrelated file such as a checkpoint.
bool is_damage(const FileFacts& facts, std::string_view problem);

}  // namespace culprit

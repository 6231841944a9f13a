// One attempt of one job, with every fact tied to its rank and group.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "culprit/diagnosis.hpp"
#include "model/facts.hpp"

namespace culprit {

using FileId = std::uint32_t;
using NodeId = std::uint32_t;
using HostId = std::uint32_t;

/// Where a line falls relative to the job's failure. Only timeline/ decides that.
enum class Phase : std::uint8_t {
  survived,  ///< The job demonstrably went on afterwards, so the line never blames a rank.
  incident,  ///< From the last sign that all was well to the first alarm, and the alarms that belong with it.
  teardown,  ///< It follows a timeout or a cancellation in its file.
  epilogue,  ///< The batch script wrote it after the launcher's last line.
};

/// How a line's rank was determined, the most reliable first.
enum class RankSource : std::uint8_t {
  pytorch,      ///< PyTorch's own label, or a process that PyTorch or NCCL names.
  launcher,     ///< A local rank on a node whose place is known, or a task that is shown to be a rank.
  file,         ///< The file has one writer.
  application,  ///< The application's own label or start-up message.
  assumption,   ///< A local, task or group number that nothing contradicts.
};

/// A line of a log or, with no line, a dump.
struct Source {
  FileId file = 0;
  Phase phase = Phase::incident;
  RankSource rank_source = RankSource::pytorch;
  std::optional<std::uint64_t> line;
  std::optional<LogTime> time;
  LineText text;
  std::optional<Rank> rank;
  SharedText pattern;            ///< The user-supplied pattern that matched the line.
  std::optional<GroupId> group;  ///< Of a dump's entry.

  /// Also false if the two are in different files, whose order is unknown.
  bool precedes(const Source& other) const { return file == other.file && line < other.line; }
};

struct Report {
  Event event;
  Source source;

  template <typename Kind>
  const Kind& as() const {
    return event.as<Kind>();
  }
};

template <typename Kind>
const Report* first_report(const std::vector<Report>& reports) {
  for (const Report& report : reports) {
    if (is_any<Kind>(report.event)) {
      return &report;
    }
  }
  return nullptr;
}

struct Group {
  std::optional<std::string> name;
  std::string description;
  std::vector<Rank> members;  ///< Those known, ascending.
  int size = 0;               ///< A lower bound.
  bool complete = false;      ///< No other known rank can be a member.
  bool is_default = false;
  bool has_collectives = false;
  bool has_p2p = false;
  bool numbers_drift = false;  ///< Members number the same collective differently.
};

/// One rank's counters in one group. Each reading was taken at its own moment, so they are never mixed.
struct Membership {
  GroupId group = 0;
  std::optional<Counters> at_timeout;
  std::optional<Counters> in_dump;
  std::optional<Counters> at_signal;
};

/// What the launcher says of a worker's end.
struct Exit {
  enum class Kind : std::uint8_t {
    by_itself,  ///< It ended with an error before the launcher touched it.
    signalled,
    forced,  ///< It ignored the launcher's first signal.
    clean,   ///< The launcher neither signalled nor listed it.
  };

  Kind kind = Kind::by_itself;
  std::optional<int> code;
  bool first_on_node = false;
  bool root_cause = false;
  bool out_of_memory = false;  ///< The kernel or the scheduler says so.
  Source source;
};

struct DumpRecord {
  FileId file = 0;
  Rank rank = 0;
  DumpTraits traits;
};

/// One rank. There may be 100,000, so the large members that many ranks lack are behind pointers.
struct RankRecord {
  std::string host;
  std::optional<HostId> host_id;
  std::optional<NodeId> node;
  std::optional<Pid> pid;
  std::optional<LocalRank> local;  ///< Where a line states it.
  std::optional<BusId> gpu;
  std::optional<int> gpu_index;
  std::shared_ptr<const Source> last_line;  ///< The last that its application wrote.
  std::vector<Source> last_words;           ///< The last few, dated or not.
  bool has_error_log = false;  ///< The file that would hold its errors is here, so its silence is evidence.
  bool has_own_log = false;
  std::shared_ptr<const DumpRecord> dump;
  std::optional<Exit> exit;
  std::vector<Operation> operations;  ///< Those of unknown order first, then the dump's, oldest first.
  std::vector<Membership> groups;
  std::vector<std::pair<GroupId, GroupRank>> positions;  ///< Its rank in each described subgroup, if logged.
  std::vector<Report> reports;
  std::optional<std::uint32_t> late_report;  ///< A timeout in an operation that it issued after its peers had given up.

  bool has_whole_dump() const { return dump && !dump->traits.cut; }
  const Membership* membership(GroupId group) const;
  Membership& join(GroupId group);
};

/// The ranks under one launcher.
struct Node {
  std::vector<Rank> ranks;
  std::string host;
  bool launcher_ended = false;
  std::optional<Source> log_stops_at;  ///< Its launcher's log is here and has no ending.
};

struct HostFile {
  FileId file = 0;
  std::shared_ptr<const HostFacts> facts;  ///< Shared by all attempts, and by all pods of a node.
};

/// A host as the logs name it, with its own files. Files that match no such host get a Host without ranks.
struct Host {
  std::string name;
  std::string node;  ///< The machine that can be drained; empty for a pod or container that nothing maps.
  std::vector<Rank> ranks;
  std::optional<LogTime> first_stamp;  ///< Of its ranks' lines.
  std::optional<LogTime> last_stamp;
  std::vector<HostFile> files;

  bool has_kernel_log() const {
    return std::ranges::any_of(files, [](const HostFile& file) { return file.facts->has_kernel_log; });
  }
};

/// An error that the job outlived.
struct SurvivedError {
  Report report;
  std::optional<std::uint32_t> steps_after;  ///< The number of step lines after it, if its file has them.
};

/// An unrecognised line from the application or a library, from near the end of training.
struct Remark {
  Source source;
  TemplateId id = 0;
  std::vector<Rank> ranks;  ///< Those that printed it or, if it has no label, that write to its file.
  std::string host;         ///< Where they share one.
  bool is_labelled = false;
  bool is_odd = false;  ///< It is new, and no other rank, or no other host, printed a similar line.
  bool follows_last_step = false;
};

/// The time that one attempt covers, by its logs.
struct RunSpan {
  std::optional<LogTime> first_stamp;
  std::optional<LogTime> last_stamp;
  std::optional<LogTime> written_at;  ///< When its files were last written; supplies the timestamps' year.
  std::vector<std::pair<FileId, CheckpointLine>> checkpoints;
};

struct Job {
  std::vector<std::string> files;
  std::map<FileId, std::vector<FilePiece>> pieces;  ///< Of the logs that were rotated.
  std::map<FileId, std::shared_ptr<const std::vector<NumberedLine>>> context;
  std::vector<FileId> begun_mid_run;
  std::optional<std::string> test;  ///< In a pytest log.
  std::vector<RankRecord> ranks;    ///< By global rank, up to the highest known.
  bool world_size_stated = false;
  bool ranks_assumed = false;  ///< Old logs print group ranks only, which were taken for global ones.
  std::vector<Group> groups;
  std::vector<Call> calls;
  std::vector<Node> nodes;
  std::vector<Host> hosts;
  Scheduler scheduler = Scheduler::unknown;
  std::vector<Report> unattributed;
  std::vector<SurvivedError> survived;  ///< The last of each rank, and of each file's unlabelled lines.
  std::uint64_t survived_count = 0;
  std::vector<std::pair<std::string, std::string>> host_of_address;
  std::vector<Skipped> skipped;
  std::vector<Remark> remarks;
  std::vector<std::string> frameworks;
  int log_count = 0;
  int host_file_count = 0;
  bool has_subgroups = false;         ///< Some group or communicator is not the default one.
  bool layout_unclear = false;        ///< Some lines carry a local rank, and nothing says which node they are from.
  bool recorder_was_off = false;      ///< Dumps were written, with nothing in them.
  std::optional<std::string> job_id;  ///< The scheduler's.
  RunSpan span;
  std::optional<EventKinds> kinds_reported;  ///< Set once the reports are final, so searches can skip absent kinds.

  int size() const { return static_cast<int>(ranks.size()); }
  /// Whether a pid from an unknown host can identify a rank. In a large job, almost any pid matches some rank.
  bool pids_tell_ranks_apart() const { return size() <= 1024; }
  const Call& call_of(const Operation& operation) const { return calls[operation.call]; }

  const Host* host_of(Rank rank) const {
    const std::optional<HostId> id = ranks[rank].host_id;
    return id ? &hosts[*id] : nullptr;
  }

  template <typename... Kinds>
  bool may_have() const {
    return !kinds_reported || kinds_reported->has_any<Kinds...>();
  }

  /// Calls `visit(rank, report)` for each report of this kind; the rank is empty where it is not known.
  template <typename Kind, typename Visitor>
  void for_each(Visitor visit) const {
    if (!may_have<Kind>()) {
      return;
    }
    const auto visit_all = [&](std::optional<Rank> rank, const std::vector<Report>& reports) {
      for (const Report& report : reports) {
        if (is_any<Kind>(report.event)) {
          visit(rank, report);
        }
      }
    };
    for (Rank rank = 0; rank < size(); ++rank) {
      visit_all(rank, ranks[rank].reports);
    }
    visit_all(std::nullopt, unattributed);
  }

  /// Any report of this kind, whoever printed it.
  template <typename Kind>
  const Report* find() const {
    if (!may_have<Kind>()) {
      return nullptr;
    }
    for (const RankRecord& rank : ranks) {
      if (const Report* report = first_report<Kind>(rank.reports)) {
        return report;
      }
    }
    return first_report<Kind>(unattributed);
  }
};

/// A host's domain is ignored: NCCL cuts it off.
std::vector<Rank> ranks_on(const Job& job, std::string_view host);

/// The one rank that ran on the host, where the files rule out any other.
std::optional<Rank> only_rank_on(const Job& job, std::string_view host);

}  // namespace culprit

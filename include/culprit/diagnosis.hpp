// The result of an analysis, as plain data. docs/json.md describes each field. Later releases may append fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "culprit/words.hpp"

namespace culprit {

/// A rank's position in its tensor-, pipeline- and data-parallel groups, where their descriptions tell them apart.
struct Coordinates {
  std::optional<int> tensor;
  std::optional<int> pipeline;
  std::optional<int> data;
};

/// A global rank and where it ran. A host that is to blame as a whole has no rank.
struct Party {
  std::optional<int> rank;
  std::optional<std::string> host;  ///< As logged, which may be a pod's or a container's name.
  std::optional<std::string> node;  ///< The machine that can be drained.
  std::optional<std::int64_t> pid;
  std::optional<std::string> gpu;  ///< Its bus id, as the kernel prints it: "0000:47:00".
  std::optional<int> local_rank;
  Coordinates coordinates;

  /// Compares only the rank and the host, which determine the other fields.
  bool operator==(const Party& other) const { return rank == other.rank && host == other.host; }
};

/// One rank's counters in one process group.
struct GroupDepth {
  std::optional<std::string> group;  ///< The name that all ranks share; "0" is the default group.
  std::optional<std::string> description;
  std::optional<std::int64_t> enqueued;
  std::optional<std::int64_t> completed;
  std::optional<std::int64_t> stall_depth;
};

/// A rank's last sign of progress in the logs.
struct LastProgress {
  std::optional<std::int64_t> step;
  std::optional<std::string> time;        ///< Of that step.
  std::optional<std::string> collective;  ///< The last that NCCL logged: "AllReduce, opCount 1c".
  std::optional<double> step_seconds;     ///< The mean step time as logged, or else the time between step lines.
};

struct RankStatus {
  int rank = 0;
  std::optional<std::string> host;
  Fate fate = Fate::unknown;
  std::optional<std::string> waiting_in;  ///< Such as "all_reduce #1843".
  std::optional<std::string> call_site;   ///< The user's frame that issued it.
  std::vector<GroupDepth> groups;         ///< The group that matters most for this rank comes first.
  std::optional<std::string> node;
  std::optional<std::int64_t> pid;
  std::optional<std::string> gpu;
  LastProgress progress;
  std::optional<int> local_rank;
  Coordinates coordinates;
};

/// One link in the chain of waits, with sibling groups folded together.
struct WaitLink {
  std::vector<int> ranks;
  std::string operation;
  std::optional<std::string> group;  ///< The description, or else the name.
  std::vector<int> waits_for;
};

struct NumberedLine {
  std::uint64_t line = 0;
  std::string text;
};

struct Evidence {
  std::string file;
  std::optional<std::uint64_t> line;  ///< Counted from 1; none for a dump.
  std::string text;
  std::optional<int> rank;             ///< Whose line or dump it is.
  std::optional<std::string> pattern;  ///< The site's own pattern that matched the line.
  std::vector<NumberedLine> context;   ///< The line among its neighbours, with `Options::keep_context`.
  std::optional<std::string> group;    ///< The process group whose numbers it gives: its description, or its name.
};

/// A hint that is worth following up, but proves nothing.
struct Lead {
  enum class Kind : std::uint8_t { last_activity, barrier, first_collective, odd_line, stuck_watchdog, call_site };
  Kind kind = Kind::last_activity;
  std::string text;
  std::vector<int> ranks;  ///< The ranks that it concerns. This does not make them culprits.
  std::vector<Evidence> evidence;
};

std::string_view to_string(Lead::Kind kind);

/// The row of the table of signatures that fits the failure.
struct KnownError {
  std::string id;  ///< As `culprit explain` takes it.
  std::string meaning;
  std::string fix;
};

/// One entry in the incident's timeline. It stands for similar lines from other ranks too.
struct Moment {
  enum class Writer : std::uint8_t { rank, launcher, host };
  std::optional<std::string> time;   ///< The time of the first line.
  bool time_is_inferred = false;     ///< The line has no time, and took that of a line near it.
  std::optional<std::string> until;  ///< The time of the last line, if that is later.
  Writer writer = Writer::rank;
  std::string kind;  ///< Such as "step", "timeout" or "exit".
  std::vector<int> ranks;
  std::vector<std::string> hosts;
  std::uint64_t count = 1;
  Evidence evidence;  ///< The first line.
};

std::string_view to_string(Moment::Writer writer);

/// What one rank did. `Diagnosis::ranks` has its host, groups and counters.
struct RankStory {
  int rank = 0;
  std::string verdict;  ///< Why it is or is not the culprit.
  std::vector<Moment> moments;
};

/// A file that was not read, or only in part.
struct Skipped {
  std::string file;
  std::string reason;
  bool damaged = false;  ///< If false, it is intact but irrelevant, such as a checkpoint or an old dump.
};

/// Times are "MM-DD HH:MM:SS", as the logs state them; where only dumps exist they end in " UTC".
struct Timeline {
  std::optional<std::string> stuck_since;
  std::optional<std::string> noticed_at;
  std::optional<std::int64_t> last_step;
  std::optional<std::int64_t> idle_gpu_seconds;  ///< Ranks times seconds stuck before the hang was noticed.
};

/// The course of one run, in ISO 8601. A log's time has no zone, since logs state none; a dump's ends in "Z".
struct Times {
  std::optional<std::string> started;
  std::optional<std::string> stuck;  ///< When it stopped doing work.
  std::optional<std::string> noticed;
  std::optional<std::string> ended;
};

/// What a failure cost, with one GPU for each rank. A figure that the files do not give is empty, and never 0.
struct Cost {
  std::optional<int> gpus;
  bool is_lower_bound = false;                      ///< No file states the job's size, so `gpus` are the ranks seen.
  std::optional<std::int64_t> idle_gpu_seconds;     ///< From `stuck` to `noticed`.
  std::optional<std::int64_t> lost_gpu_seconds;     ///< From `stuck` to `ended`, so it includes the idle time.
  std::optional<std::int64_t> unsaved_gpu_seconds;  ///< From the last checkpoint to `stuck`.
};

struct Coverage {
  int logs = 0;
  int dumps = 0;
  std::vector<int> ranks_without_log;
  std::vector<int> ranks_without_dump;
  std::vector<std::string> logs_begun_mid_run;
  int host_files = 0;
  std::vector<std::string> missing_nodes;  ///< Those of `Options::missing_nodes`.
};

/// An event that a host's own files, such as its kernel log, show around the time of the job.
struct HostEvent {
  Party party;
  std::string what;
  bool is_cause = false;  ///< Else it is a lead: it could not be placed in time, or does not explain the failure.
  Evidence evidence;
};

/// A rank that is late again and again.
struct Straggler {
  Party party;
  Slowness kind = Slowness::host;
  std::optional<double> late_ms;     ///< The typical delay. Only dumps give this and the next two.
  std::optional<double> cost;        ///< The share of the job's time that its peers waited for it, from 0 to 1.
  std::optional<std::string> group;  ///< Where it shows most.
  std::string summary;
  std::vector<std::string> notes;  ///< What its host's files say, or that they are missing.
  std::vector<Evidence> evidence;
};

/// The first culprit's last collective and last log lines.
struct LastWords {
  int rank = 0;
  std::optional<std::string> collective;
  std::optional<std::string> call_site;
  std::vector<Evidence> lines;
};

/// One side of a mismatch.
struct CallVariant {
  std::vector<int> ranks;
  std::string operation;
  std::optional<std::int64_t> elements;
  std::optional<std::string> dtype;
  std::optional<std::string> call_site;
  bool usual = false;                ///< These ranks made the same call in earlier steps.
  std::optional<std::string> shape;  ///< "[48, 17]", for one input of several dimensions.
};

/// The members of a group that made the same call in one round, and are in the same state.
struct RoundPart {
  enum class State : std::uint8_t { completed, started, scheduled, not_issued, unknown };

  CallVariant call;  ///< Only `ranks` is set if they have no dump entry.
  State state = State::unknown;
  bool odd = false;
  std::vector<std::string> stack;         ///< The innermost frame first, with `Options::keep_stacks`.
  std::optional<std::int64_t> issued_ms;  ///< The earliest, in Unix time by that host's clock.
  std::optional<std::int64_t> completed_ms;
};

std::string_view to_string(RoundPart::State state);

/// One collective across a group's members; or, with no number, the group's unfinished sends and receives.
struct Round {
  std::optional<std::string> group;
  std::optional<std::string> description;
  std::optional<std::int64_t> seq;
  bool parts = false;  ///< The members diverge in this round.
  std::vector<RoundPart> sides;
};

/// What asking a live job for its dumps showed.
struct Snapshot {
  bool moving = false;  ///< Some rank finished an operation between the two dumps.
  int seconds = 0;      ///< The time between the two dumps.
  std::vector<int> asked;
  std::vector<int> unanswered;
};

/// A machine to keep out of the next run.
struct HostOrder {
  std::string host;
  std::string node;
  std::string reason;
};

/// What a restart script acts on.
struct Plan {
  Action action = Action::none;
  Retry retry = Retry::unknown;
  std::vector<HostOrder> drain;
  std::vector<HostOrder> exclude;  ///< Not proved bad, and better avoided for one run.
};

/// A shell command, ready to paste. Nothing here ever runs one.
struct Command {
  int step = 1;  ///< Which of the next steps it belongs to, counted from 1.
  std::string text;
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
  std::optional<std::string> fingerprint;  ///< A report that was saved by an early release has none.
  std::optional<std::int64_t> last_step;
  std::optional<std::string> noticed_at;
  std::optional<int> first_reporter;
  std::vector<std::string> nodes;  ///< All that it is known to have run on.
  Plan plan;                       ///< For this run taken alone.
  Times times;
  Cost cost;
};

/// What a rule is asked: who held the job up, what ended it, or why.
enum class Question : std::uint8_t { culprit, failure, cause };

/// One rule's result, and whether the verdict used it.
struct Decision {
  enum class Outcome : std::uint8_t { declined, outranked, chosen };
  std::string rule;
  Question question = Question::culprit;
  Outcome outcome = Outcome::declined;
  std::string reason;  ///< What it found, or why it found nothing.
};

std::string_view to_string(Question question);
std::string_view to_string(Decision::Outcome outcome);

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
  std::string fingerprint;  ///< Equal for failures of one sort, wherever and whenever they happen.
  Plan plan;
  std::vector<Command> commands;
  Scheduler scheduler = Scheduler::unknown;
  std::vector<HostEvent> host_events;
  std::vector<Straggler> stragglers;
  std::optional<LastWords> last_words;
  std::vector<CallVariant> calls;
  std::vector<Circumstance> fits;
  std::vector<Round> last_rounds;  ///< Of the group that matters most, with `Options::keep_context`.
  std::optional<Snapshot> snapshot;
  std::vector<Decision> decisions;  ///< One for each rule.
  std::vector<Lead> leads;          ///< The best first.
  std::optional<KnownError> known_error;
  std::vector<Moment> moments;        ///< In the order of time, with `Options::keep_moments` or `keep_context`.
  std::optional<RankStory> story;     ///< With `Options::story_of`.
  std::optional<std::string> job_id;  ///< The scheduler's.
  Times times;
  Cost cost;
};

}  // namespace culprit

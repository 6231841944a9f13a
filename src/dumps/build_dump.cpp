#include "dumps/build_dump.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

#include "dumps/group_table.hpp"
#include "util/cursor.hpp"

namespace culprit {
namespace {

// Finished entries kept before the first unfinished one: enough to show the rank's usual order, and for a quiet group
// its last few rounds.
constexpr std::size_t history_per_rank = 256;
constexpr std::size_t history_per_group = 32;

/// What a `profiling_name` says, such as "nccl:send 1->0".
struct Name {
  std::string canonical;
  OperationKind kind = OperationKind::collective;
  std::optional<GroupRank> peer;
  bool closes_batch = false;
  bool has_gpu_state = true;
  std::string backend;
};

Name parse_name(std::string_view printed) {
  Name name{.canonical = canonical_name(printed), .has_gpu_state = !printed.starts_with("gloo:")};
  name.backend = contains(printed, ":") ? clip(printed.substr(0, printed.find(':')), 24) : "nccl";
  name.closes_batch = printed.ends_with(":coalesced") || printed.ends_with("ALLGATHER_coalesced") ||
                      printed.ends_with("REDUCE_SCATTER_coalesced");
  if (name.canonical == "send" || name.canonical == "recv") {
    name.kind = name.canonical == "send" ? OperationKind::send : OperationKind::receive;
    Cursor at(printed);
    if (at.take_until(name.kind == OperationKind::send ? "->" : "<-", printed.size())) {
      name.peer = as_rank<GroupRank>(at.number());
    }
  }
  return name;
}

/// An entry on its way to becoming an operation.
struct Row {
  const Entry* entry = nullptr;
  const Name* name = nullptr;
  GroupId group = 0;
  OperationKind kind = OperationKind::collective;
  OperationState state = OperationState::scheduled;
  std::optional<std::int64_t> seq;
  std::optional<std::uint32_t> pair_index;
  bool in_batch = false;
  bool continues_batch = false;
  bool dropped = false;

  bool is_open() const { return !dropped && state != OperationState::completed; }
};

bool share_numbers(const Row& a, const Row& b) {
  return a.group == b.group && a.entry->seq == b.entry->seq && a.entry->p2p_seq == b.entry->p2p_seq;
}

/// A batch's members have no GPU event, so they stay `scheduled` for ever, even in a healthy job.
bool may_be_member(const Row& row) {
  return row.state == OperationState::scheduled && !row.entry->retired && !row.name->closes_batch && !row.in_batch;
}

class Builder {
 public:
  explicit Builder(const DumpStack& stack)
      : store_(stack.store()), reader_(stack.reader()), table_(stack.store()), name_of_(store_.string_count()) {
    rows_.reserve(stack.entries().size());
    for (const Entry& entry : stack.entries()) {
      // Both in one pass, because the entries of a long ring do not fit the processor's cache.
      add_row(entry);
      note_traits(rows_.back());
    }
    table_.read_header(stack.header());
    dump_.groups = std::move(table_.groups());
    dump_.least_world_size = table_.nameless_group_size();
  }

  Dump build(bool cut) && {
    dump_.traits.cut = cut;
    finish_traits();
    read_recorder();
    resolve_batches();
    if (dump_.traits.filtered) {
      finish_orphaned_members();
    }
    describe_groups();
    // Gloo's dump of a job that only sends and receives has no entries.
    if (rows_.empty() && dump_.least_world_size > 0) {
      dump_.traits.gloo = true;
      dump_.traits.hides_transfers = true;
    }
    if (dump_.traits.gloo || dump_.traits.hooked) {
      drop_counters();
    }
    if (!cut) {
      keep_recent_rows();
    }
    return std::move(dump_);
  }

 private:
  void add_row(const Entry& entry) {
    const Name*& name = name_of_[entry.name.value_or(0)];
    if (name == nullptr) {
      name = &names_.emplace_back(parse_name(store_.text(entry.name)));
    }
    const Entry* before = rows_.empty() ? nullptr : rows_.back().entry;
    const bool in_same_group =
        before != nullptr && before->local_group == entry.local_group && before->group_name == entry.group_name;
    const GroupId group = in_same_group ? rows_.back().group : table_.group_of(entry);
    Row& row = rows_.emplace_back();
    row.entry = &entry;
    row.name = name;
    row.group = group;
    row.kind = name->kind;
    row.seq = entry.seq;
    if (name->has_gpu_state ? entry.state == id_of(Field::completed) : entry.retired) {
      row.state = OperationState::completed;
    } else if (entry.state == id_of(Field::started)) {
      row.state = OperationState::started;
    }
  }

  void note_traits(const Row& row) {
    DumpTraits& traits = dump_.traits;
    const Entry& entry = *row.entry;
    traits.filtered = traits.filtered || (last_record_id_ && entry.record_id > *last_record_id_ + 1);
    last_record_id_ = entry.record_id;
    traits.timing = traits.timing || entry.start_seen || row.state == OperationState::started;
    traits.mid_step = traits.mid_step || (row.state == OperationState::completed && !entry.retired);
    newest_ = std::max({newest_, entry.created.value_or(EpochTime()), entry.completed.value_or(EpochTime())});
    least_timeout_ = std::min(least_timeout_, entry.timeout.value_or(Duration::max()));
  }

  void finish_traits() {
    DumpTraits& traits = dump_.traits;
    traits.newest = newest_ != EpochTime() ? std::optional(newest_) : std::nullopt;
    traits.timeout = least_timeout_ != Duration::max() ? std::optional(least_timeout_) : std::nullopt;
    traits.gloo = !std::ranges::all_of(names_, &Name::has_gpu_state);
    traits.entry_count = rows_.size();
    traits.wrapped = !rows_.empty() && rows_.front().entry->record_id > 0;
    // Non-zero counters with no entries mean that only unfinished entries were dumped.
    traits.filtered =
        traits.filtered || (rows_.empty() && std::ranges::any_of(dump_.groups, [](const DumpGroup& group) {
                              return group.counters && group.counters->enqueued > 0;
                            }));
  }

  /// Works out which backend's recorder wrote the entries. "Retired and not completed" means a timeout only under the
  /// legacy NCCL backend.
  void read_recorder() {
    DumpTraits& traits = dump_.traits;
    if (rows_.empty() || traits.gloo) {
      return;
    }
    const std::string& backend = rows_.front().name->backend;
    traits.hooked = backend != "nccl" && backend != "xccl" && backend != "hccl";
    // torchcomms puts its backend's name in place of a group's description.
    const bool is_torchcomms =
        dump_.groups[rows_.front().group].description == backend &&
        std::ranges::none_of(dump_.groups, [](const DumpGroup& group) { return group.counters.has_value(); });
    const bool reports_no_end = backend != "nccl" &&
                                std::ranges::all_of(rows_, [](const Row& row) { return row.is_open(); }) &&
                                std::ranges::count_if(rows_, [](const Row& row) { return row.entry->retired; }) > 1;
    if (!is_torchcomms && !reports_no_end) {
      return;
    }
    traits.gloo = traits.retires_at_issue = true;
    traits.timing = traits.mid_step = false;
    std::vector<std::int64_t> counts(dump_.groups.size());
    for (Row& row : rows_) {
      row.state = row.entry->retired ? OperationState::completed : OperationState::scheduled;
      if (row.kind != OperationKind::collective || row.name->canonical == "batch_op_issue") {
        traits.hides_transfers = row.dropped = true;
      } else if (is_torchcomms) {
        // torchcomms numbers entries across all communicators, so renumber each group's entries, if none is missing.
        row.seq = traits.wrapped || traits.filtered ? std::nullopt : std::optional(++counts[row.group]);
        traits.hides_transfers = traits.hides_transfers || !row.seq;
      }
    }
  }

  /// Sends and receives take the state of the entry that closes their batch. A batch of collectives is that entry.
  void resolve_batches() {
    for (std::size_t end = 0; end < rows_.size(); ++end) {
      Row& closing = rows_[end];
      if (!closing.name->closes_batch) {
        continue;
      }
      std::size_t first = end;
      while (first > 0 && share_numbers(rows_[first - 1], closing) && may_be_member(rows_[first - 1])) {
        --first;
      }
      for (std::size_t i = first; i < end; ++i) {
        Row& member = rows_[i];
        member.in_batch = true;
        member.continues_batch = i > first;
        member.state = closing.state;
        member.dropped = member.kind == OperationKind::collective;
        closing.dropped = closing.dropped || !member.dropped;
      }
      // The ring buffer overwrote the batch's members, so the kind of batch is unknown.
      if (end == 0 && dump_.traits.wrapped) {
        closing.kind = OperationKind::batch;
      }
    }
  }

  /// A dump of unfinished entries keeps the members of finished batches, and drops the entries that closed them.
  void finish_orphaned_members() {
    std::vector<bool> uses_batches(dump_.groups.size());
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const bool has_twin = i > 0 && share_numbers(rows_[i - 1], rows_[i]) && rows_[i].entry->p2p_seq &&
                            rows_[i].entry->p2p_seq != 0 && rows_[i - 1].kind != OperationKind::collective &&
                            rows_[i].kind != OperationKind::collective;
      if (has_twin || (rows_[i].in_batch && rows_[i].kind != OperationKind::collective)) {
        uses_batches[rows_[i].group] = true;
      }
    }
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      Row& row = rows_[i];
      const std::optional<Counters>& counters = dump_.groups[row.group].counters;
      const bool group_is_idle = counters && counters->enqueued == counters->completed;
      const bool finished =
          row.kind == OperationKind::collective
              ? shares_number_with_neighbour(i)
              : uses_batches[row.group] ||
                    (group_is_idle && row.entry->p2p_seq <= counters->completed && counters->completed > 0);
      if (may_be_member(row) && finished) {
        row.state = OperationState::completed;
        row.dropped = row.kind == OperationKind::collective;
      }
    }
  }

  bool shares_number_with_neighbour(std::size_t index) const {
    const auto is_twin = [&](std::size_t other) {
      return other < rows_.size() && rows_[other].kind == OperationKind::collective &&
             share_numbers(rows_[other], rows_[index]);
    };
    return is_twin(index - 1) || is_twin(index + 1);
  }

  void describe_groups() {
    const bool from_the_start = !dump_.traits.wrapped && !dump_.traits.filtered;
    std::map<std::tuple<GroupId, OperationKind, std::optional<GroupRank>>, std::uint32_t> pair_counts;
    std::vector<std::optional<std::int64_t>> last_seq(dump_.groups.size());
    for (Row& row : rows_) {
      DumpGroup& group = dump_.groups[row.group];
      if (row.dropped) {
        continue;
      }
      if (row.kind == OperationKind::collective) {
        group.has_collectives = true;
      } else if (row.kind != OperationKind::batch) {
        group.has_p2p = true;
        const std::optional<std::int64_t> before =
            from_the_start ? last_seq[row.group].value_or(0) : last_seq[row.group];
        const bool advanced = !dump_.traits.filtered && before && row.entry->seq > before;
        group.p2p_takes_numbers = group.p2p_takes_numbers || advanced || !row.entry->p2p_seq;
        if (from_the_start) {
          row.pair_index = pair_counts[{row.group, row.kind, row.name->peer}]++;
        }
      }
      last_seq[row.group] = row.entry->seq;
    }
  }

  /// Gloo's and hook-based recorders' counters include sends and receives, and Gloo's count failures as completed.
  void drop_counters() {
    std::vector<std::int64_t> last_seq(dump_.groups.size());
    for (const Row& row : rows_) {
      last_seq[row.group] = row.entry->seq.value_or(0);
    }
    for (std::size_t id = 0; id < last_seq.size(); ++id) {
      const std::optional<Counters> counters = std::exchange(dump_.groups[id].counters, std::nullopt);
      dump_.traits.hides_transfers =
          dump_.traits.hides_transfers ||
          (dump_.traits.gloo && !dump_.traits.retires_at_issue && counters && counters->enqueued > last_seq[id]);
    }
  }

  /// How many finished entries to keep. Finding a straggler takes several steps, however many collectives a step has;
  /// long pauses between entries mark the steps. All dumps share one budget. It is smaller in a job with subgroups,
  /// whose quieter groups reach further back anyway.
  std::size_t choose_history() const {
    constexpr std::size_t steps_wanted = 9;
    constexpr std::size_t longest_history = 4096;
    constexpr std::size_t rows_measured = 1024;
    std::size_t world = std::max(1, dump_.least_world_size);
    bool has_subgroups = false;
    for (const DumpGroup& group : dump_.groups) {
      world = std::max(world, group.members ? group.members->size() : 0);
    }
    for (const DumpGroup& group : dump_.groups) {
      has_subgroups = has_subgroups || (group.members && !group.members->empty() && group.members->size() < world);
    }
    const std::size_t allowance = has_subgroups ? std::size_t{1} << 15U : std::size_t{1} << 20U;
    const std::size_t most = std::min({allowance / world, longest_history, rows_.size()});
    if (most <= history_per_rank) {
      return history_per_rank;
    }
    std::vector<EpochTime::duration> pauses;
    for (std::size_t i = rows_.size() - 1; pauses.size() + 1 < most; --i) {
      const std::optional<EpochTime> later = rows_[i].entry->created;
      const std::optional<EpochTime> earlier = rows_[i - 1].entry->created;
      pauses.push_back(later && earlier ? *later - *earlier : EpochTime::duration::zero());
    }
    // Go by the second-longest pause, since the longest may be a checkpoint.
    EpochTime::duration longest{};
    EpochTime::duration second_longest{};
    for (const EpochTime::duration pause : pauses | std::views::take(rows_measured)) {
      second_longest = std::max(second_longest, std::min(longest, pause));
      longest = std::max(longest, pause);
    }
    std::size_t length = 0;
    for (std::size_t steps = 0; length < pauses.size() && steps < steps_wanted; ++length) {
      steps += 2 * pauses[length] >= second_longest ? 1 : 0;
    }
    return std::max(length, history_per_rank);
  }

  void keep_recent_rows() {
    const std::size_t history = choose_history();
    const auto first_open = static_cast<std::size_t>(std::ranges::find_if(rows_, &Row::is_open) - rows_.begin());
    std::vector<std::size_t> kept_in_group(dump_.groups.size());
    std::vector<std::pair<const Row*, bool>> kept;
    std::size_t finished_kept = 0;
    bool later_one_finished = false;
    for (std::size_t i = rows_.size(); i-- > 0;) {
      const Row& row = rows_[i];
      // A gap in a filtered dump stands for entries that finished.
      later_one_finished = later_one_finished || (i + 1 < rows_.size() && row.entry->record_id &&
                                                  rows_[i + 1].entry->record_id > *row.entry->record_id + 1);
      if (row.dropped) {
        continue;
      }
      const bool is_recent = finished_kept < history || (i < first_open && first_open - i <= history);
      if (row.is_open() || is_recent || kept_in_group[row.group] < history_per_group) {
        kept.emplace_back(&row, row.is_open() && later_one_finished);
      }
      if (!row.is_open()) {
        ++finished_kept;
        ++kept_in_group[row.group];
        later_one_finished = true;
      }
    }
    dump_.operations.reserve(kept.size());
    for (const auto& [row, overtaken] : std::views::reverse(kept)) {
      dump_.operations.push_back(to_operation(*row));
      dump_.operations.back().overtaken = overtaken;
    }
  }

  Operation to_operation(const Row& row) {
    const Entry& entry = *row.entry;
    return {.group = row.group,
            .call = intern_call(row),
            .seq = row.kind == OperationKind::collective ? row.seq : std::nullopt,
            .created = entry.created,
            .completed = entry.completed,
            .duration = dump_.traits.retires_at_issue ? std::nullopt : entry.duration,
            .peer = global_peer(row),
            .pair_index = row.pair_index,
            .kind = row.kind,
            .state = row.state,
            .timed_out = entry.retired && row.is_open(),
            .ordered = true,
            .continues_batch = row.continues_batch};
  }

  /// The peer in a name is a position in the group's member list. An empty list stands for the whole world.
  std::optional<Rank> global_peer(const Row& row) const {
    const std::optional<MemberList>& members = dump_.groups[row.group].members;
    if (!row.name->peer || !members) {
      return std::nullopt;
    }
    return members->empty() ? index_of(*row.name->peer) : members->at(*row.name->peer);
  }

  CallId intern_call(const Row& row) {
    const Entry& entry = *row.entry;
    const Entry::Site site = entry.site.value_or(Entry::Site{});
    const bool has_shape =
        entry.has_one_input && entry.extents.count > 1 && entry.extents.count <= entry.extents.sizes.size();
    const std::span<const std::int32_t> shape(entry.extents.sizes.data(), has_shape ? entry.extents.count : 0);
    // With the number of elements, this tells shapes apart.
    const std::int64_t shape_hash =
        std::accumulate(shape.begin(), shape.end(), std::int64_t{0},
                        [](std::int64_t hash, std::int32_t size) { return ((hash * 8191) + size) % largest_count; });
    const CallKey key{entry.name.value_or(0),
                      entry.dtype ? *entry.dtype + 1 : 0,
                      entry.input_elements.value_or(-1),
                      entry.site ? site.file + 1 : 0,
                      site.function,
                      site.line,
                      entry.stack,
                      shape_hash};
    const auto [place, is_new] = calls_.try_emplace(key, static_cast<CallId>(dump_.calls.size()));
    if (is_new) {
      dump_.calls.push_back(
          {.name = row.name->canonical,
           .input_elements = entry.input_elements,
           .dtype = clip(store_.text(entry.dtype), 24),
           .site = entry.site ? format_site(store_.text(site.file), site.line, store_.text(site.function)) : "",
           .stack = std::string(reader_.stack(entry)),
           .shape = has_shape ? fmt::format("[{}]", fmt::join(shape, ", ")) : ""});
    }
    return place->second;
  }

  using CallKey = std::array<std::int64_t, 8>;

  const ValueStore& store_;
  const EntryReader& reader_;
  GroupTable table_;
  std::deque<Name> names_;
  std::vector<const Name*> name_of_;  ///< By string id.
  std::map<CallKey, CallId> calls_;
  std::vector<Row> rows_;
  std::optional<std::int64_t> last_record_id_;
  EpochTime newest_;
  Duration least_timeout_ = Duration::max();
  Dump dump_;
};

}  // namespace

Dump build_dump(const DumpStack& stack, bool cut) { return Builder(stack).build(cut); }

}  // namespace culprit

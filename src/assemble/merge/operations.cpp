#include "assemble/merge/operations.hpp"

#include <algorithm>
#include <set>

#include "assemble/merge/stale_dumps.hpp"

namespace culprit {
namespace {

using LoggedByRank = std::vector<std::vector<LoggedWork>>;

bool has_same_kind(const Operation& operation, const Work& work) {
  return work.kind == OperationKind::batch ? !operation.is_collective() : operation.kind == work.kind;
}

/// A send's number differs between versions and between the log and the dump, so the oldest of its kind is taken.
Operation* find_operation(RankRecord& rank, const Work& work, std::optional<GroupId> group, const Job& job) {
  const auto found = std::ranges::find_if(rank.operations, [&](const Operation& operation) {
    if (!operation.ordered || operation.group != group.value_or(operation.group)) {
      return false;
    }
    // A batch of collectives is logged the same way as a batch of sends.
    if (work.kind == OperationKind::batch && operation.is_collective()) {
      return !operation.finished() && operation.seq == work.seq && job.call_of(operation).name == work.name.view();
    }
    if (work.kind == OperationKind::collective && work.seq && operation.is_collective()) {
      return operation.seq == work.seq && (group || !operation.finished());
    }
    // A line of counters alone does not say what kind of operation it was.
    return !operation.finished() && !rank.dump->traits.overflowed &&
           (work.name.empty() || (!operation.is_collective() && has_same_kind(operation, work)));
  });
  return found == rank.operations.end() ? nullptr : &*found;
}

bool is_done_in_default_group(const Job& job, Rank rank, const Work& work) {
  return work.seq && work.kind == OperationKind::collective &&
         std::ranges::any_of(job.ranks[rank].groups, [&](const Membership& membership) {
           return job.groups[membership.group].is_default && membership.at_signal &&
                  membership.at_signal->completed >= *work.seq;
         });
}

/// For a timeout whose counters' line is missing, as it is before PyTorch 2.3 and in blocking wait.
void find_missing_groups(LoggedByRank& logged, GroupRegistry& groups, Job& job) {
  bool has_subgroups = false;
  std::set<std::pair<std::optional<std::int64_t>, std::string_view>> in_default_group;
  for (Rank rank = 0; rank < std::ssize(logged); ++rank) {
    for (const LoggedWork& work : logged[rank]) {
      const bool is_default = work.group && job.groups[*work.group].is_default;
      if (is_default) {
        in_default_group.emplace(work.work.seq, work.work.name);
      }
      const bool is_renumbered = work.printed_rank && index_of(*work.printed_rank) != rank;
      has_subgroups =
          has_subgroups || (work.group ? !is_default : is_renumbered || is_done_in_default_group(job, rank, work.work));
    }
  }
  for (Rank rank = 0; rank < std::ssize(logged); ++rank) {
    for (LoggedWork& work : logged[rank]) {
      if (work.group) {
        continue;
      }
      if (const Operation* operation = find_operation(job.ranks[rank], work.work, std::nullopt, job)) {
        work.group = operation->group;
      } else if (!has_subgroups || in_default_group.contains({work.work.seq, work.work.name})) {
        work.group = groups.default_group();
      } else {
        work.group = groups.add_private(rank);
      }
    }
  }
}

/// Aborting a communicator ends its kernels, so a dump taken afterwards shows them as completed.
void reopen_from(RankRecord& rank, Operation& failed) {
  for (Operation* operation = &failed; operation != rank.operations.data() + rank.operations.size(); ++operation) {
    operation->state = operation->finished() ? OperationState::scheduled : operation->state;
    operation->overtaken = false;
  }
}

void merge(const LoggedWork& work, RankRecord& rank, CallTable& calls, Job& job) {
  const GroupId group_id = work.group.value_or(0);
  if (work.counters) {
    std::optional<Counters>& counters = rank.join(group_id).at_timeout;
    counters = counters ? counters : work.counters;
  } else {
    rank.join(group_id);
  }
  Operation* operation = find_operation(rank, work.work, group_id, job);
  if (operation == nullptr) {
    const bool is_collective = work.work.kind == OperationKind::collective;
    Group& group = job.groups[group_id];
    group.has_collectives = group.has_collectives || (is_collective && !work.work.name.empty());
    // Whether sends use up collective numbers depends on the version, which only a dump shows.
    group.numbers_drift = group.numbers_drift || (!is_collective && !group.has_p2p);
    group.has_p2p = group.has_p2p || !is_collective;
    const Call call{.name = std::string(work.work.name),
                    .input_elements = work.work.input_elements,
                    .site = std::string(work.site)};
    const auto first_ordered = std::ranges::find_if(rank.operations, &Operation::ordered);
    operation = &*rank.operations.insert(first_ordered, {.group = group_id,
                                                         .call = calls.intern(call),
                                                         .seq = is_collective ? work.work.seq : std::nullopt,
                                                         .kind = work.work.kind});
  } else if (operation->finished()) {
    reopen_from(rank, *operation);
  }
  operation->report = operation->report.value_or(work.report);
  operation->timed_out = operation->timed_out || work.timed_out;
}

/// The counters that may reveal operations missing from the rank's list.
std::optional<Counters> counters_beyond_operations(const RankRecord& rank, const Membership& membership) {
  if (!rank.dump) {
    return membership.at_signal;
  }
  return rank.dump->traits.cut || rank.dump->traits.overflowed ? membership.in_dump : std::nullopt;
}

}  // namespace

CallId CallTable::intern(const Call& call) {
  const auto [place, is_new] = ids_.try_emplace(call, static_cast<CallId>(job_.calls.size()));
  if (is_new) {
    job_.calls.push_back(call);
  }
  return place->second;
}

void add_dump(const DumpFile& file, GroupRegistry& groups, CallTable& calls, Job& job) {
  Dump& dump = *file.dump;
  RankRecord& rank = job.ranks[file.rank];
  rank.dump = std::make_shared<DumpRecord>(DumpRecord{file.file, file.rank, dump.traits});
  const std::vector<GroupId> group_ids = groups.add_dump(file.rank, dump.groups);
  for (std::size_t i = 0; i < group_ids.size(); ++i) {
    std::optional<Counters>& counters = rank.join(group_ids[i]).in_dump;
    counters = counters ? counters : dump.groups[i].counters;
  }
  std::vector<CallId> call_ids;
  call_ids.reserve(dump.calls.size());
  for (const Call& call : dump.calls) {
    call_ids.push_back(calls.intern(call));
  }
  rank.operations = std::move(dump.operations);
  for (Operation& operation : rank.operations) {
    operation.group = group_ids[operation.group];
    operation.call = call_ids[operation.call];
    operation.peer = operation.peer < job.size() ? operation.peer : std::nullopt;
  }
}

void add_logged_work(LoggedByRank logged, GroupRegistry& groups, CallTable& calls, Job& job) {
  find_missing_groups(logged, groups, job);
  drop_dumps_that_logs_contradict(logged, job);
  for (Rank rank = 0; rank < std::ssize(logged); ++rank) {
    for (const LoggedWork& work : logged[rank]) {
      merge(work, job.ranks[rank], calls, job);
    }
  }
}

void add_implied_operations(CallTable& calls, Job& job) {
  for (RankRecord& rank : job.ranks) {
    for (const Membership& membership : rank.groups) {
      const std::optional<Counters> counters = counters_beyond_operations(rank, membership);
      if (!counters || counters->enqueued == counters->completed) {
        continue;
      }
      const bool is_numbered = !job.groups[membership.group].has_p2p && counters->enqueued > counters->completed;
      const bool is_listed = std::ranges::any_of(rank.operations, [&](const Operation& operation) {
        return operation.group == membership.group &&
               (!operation.ordered || (is_numbered && operation.seq <= counters->completed + 1));
      });
      if (!is_listed) {
        rank.operations.insert(rank.operations.begin(),
                               {.group = membership.group,
                                .call = calls.intern({}),
                                .seq = is_numbered ? std::optional(counters->completed + 1) : std::nullopt,
                                .kind = is_numbered ? OperationKind::collective : OperationKind::batch});
      }
    }
  }
}

}  // namespace culprit

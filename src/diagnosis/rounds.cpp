#include "diagnosis/rounds.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using State = RoundPart::State;

// CPUs run ahead, and what they queued behind the stuck operation says little.
constexpr std::int64_t rounds_after = 2;

struct GroupEntries {
  GroupId id = 0;
  std::map<std::int64_t, std::vector<Member>> collectives;
  std::vector<Member> transfers;      ///< Unfinished.
  std::map<Rank, std::int64_t> last;  ///< The last sequence number that each member is known to have issued.
  std::optional<std::int64_t> parting;
};

bool is_named(const Group& group, std::string_view name) {
  return group.name == name || group.description == name || label_group(group) == name ||
         name == group.name.value_or("") + ":" + group.description;
}

void check_query(const Job& job, const EntriesQuery& query) {
  for (const std::string& name : query.groups) {
    if (std::ranges::none_of(job.groups, [&](const Group& group) { return is_named(group, name); })) {
      std::set<std::string> known;
      std::vector<std::string> labels;
      for (const Group& group : job.groups) {
        if (const std::optional<std::string> label = label_group(group); label && known.insert(*label).second) {
          labels.push_back(*label);
        }
      }
      throw InputError(
          printable(fmt::format("this job has no group {}; it has: {}", name, clip(join(labels, ", "), 200))));
    }
  }
  if (!query.ranks.empty() && std::ranges::min(query.ranks) >= job.size()) {
    throw InputError(fmt::format("this job has no rank {}; the files show {}", std::ranges::min(query.ranks),
                                 counted(job.ranks.size(), "rank")));
  }
}

std::vector<GroupEntries> sort_entries(const Job& job) {
  std::vector<GroupEntries> groups(job.groups.size());
  for (Rank rank = 0; rank < job.size(); ++rank) {
    const RankRecord& record = job.ranks[rank];
    for (const Membership& membership : record.groups) {
      const std::optional<Counters> counters = record.dump ? membership.in_dump : membership.at_signal;
      if (counters && !job.groups[membership.group].has_p2p) {
        groups[membership.group].last[rank] = counters->enqueued;
      }
    }
    for (const Operation& operation : record.operations) {
      GroupEntries& group = groups[operation.group];
      if (operation.seq) {
        group.collectives[*operation.seq].push_back({rank, &operation});
        if (record.has_whole_dump()) {
          group.last[rank] = std::max(group.last[rank], *operation.seq);
        }
      } else if (!operation.finished()) {
        group.transfers.push_back({rank, &operation});
      }
    }
  }
  for (GroupId id = 0; id < groups.size(); ++id) {
    groups[id].id = id;
  }
  return groups;
}

/// The first round that is unfinished, that a member never issued, or in which the calls differ.
std::optional<std::int64_t> find_parting(const Job& job, const GroupEntries& group) {
  const auto slowest = std::ranges::min_element(group.last, {}, [](const auto& item) { return item.second; });
  for (const auto& [seq, members] : group.collectives) {
    const Call first = as_the_library_sees(job.call_of(*members.front().operation));
    const bool parts = std::ranges::any_of(members, [&](const Member& member) {
      const Call call = as_the_library_sees(job.call_of(*member.operation));
      return !member.operation->finished() ||
             (!job.groups[group.id].numbers_drift &&
              (call.name != first.name || call.input_elements != first.input_elements));
    });
    if (parts || (slowest != group.last.end() && slowest->second < seq)) {
      return seq;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> as_ms(std::optional<EpochTime> time) {
  return time ? std::optional(std::chrono::floor<Duration>(time->time_since_epoch()).count()) : std::nullopt;
}

State state_of(const Operation& operation) {
  if (operation.finished()) {
    return State::completed;
  }
  return operation.state == OperationState::started ? State::started : State::scheduled;
}

RoundPart describe_side(const Job& job, const Operation& operation) {
  const Call& call = job.call_of(operation);
  RoundPart side{.call = {.operation = operation.seq ? call.name : name_operation(job, operation),
                          .elements = call.input_elements,
                          .dtype = unless_empty(call.dtype),
                          .call_site = unless_empty(call.site)},
                 .state = state_of(operation)};
  for (std::string_view rest = call.stack; !rest.empty(); rest.remove_prefix(side.stack.back().size() + 1)) {
    side.stack.emplace_back(rest.substr(0, rest.find('\n')));
  }
  return side;
}

std::vector<RoundPart> fold(const Job& job, const std::vector<Member>& members) {
  std::map<std::tuple<CallId, State, std::optional<Rank>>, RoundPart> alike;
  for (const Member& member : members) {
    const Operation& operation = *member.operation;
    const auto [place, is_new] = alike.try_emplace({operation.call, state_of(operation), operation.peer});
    RoundPart& side = place->second;
    if (is_new) {
      side = describe_side(job, operation);
    }
    if (side.call.ranks.empty() || side.call.ranks.back() != member.rank) {
      side.call.ranks.push_back(member.rank);
    }
    const std::optional<std::int64_t> issued = as_ms(operation.created);
    side.issued_ms = side.issued_ms && issued ? std::min(side.issued_ms, issued) : std::max(side.issued_ms, issued);
    side.completed_ms = std::max(side.completed_ms, operation.finished() ? as_ms(operation.completed) : std::nullopt);
  }
  std::vector<RoundPart> sides;
  sides.reserve(alike.size());
  for (auto& [key, side] : alike) {
    sides.push_back(std::move(side));
  }
  return sides;
}

class RoundBuilder {
 public:
  RoundBuilder(const Job& job, const Diagnosis& diagnosis, const EntriesQuery& query)
      : job_(job),
        query_(query),
        culprits_(ranks_in(diagnosis.culprits)),
        wanted_(query.ranks),
        failed_(diagnosis.failure != Failure::none) {
    sort_unique(wanted_);
  }

  void add(const GroupEntries& group, std::vector<Round>& rounds) const {
    if (!group.collectives.empty()) {
      const std::int64_t centre = group.parting.value_or(group.collectives.rbegin()->first + 1);
      for (auto round = group.collectives.lower_bound(centre - query_.last);
           round != group.collectives.end() && round->first <= centre + rounds_after; ++round) {
        std::vector<RoundPart> sides = fold(job_, round->second);
        add_missing(group, round->first, ranks_of(round->second), sides);
        finish(group, round->first, round->first == group.parting, std::move(sides), rounds);
      }
    }
    finish(group, std::nullopt, !group.parting, fold(job_, group.transfers), rounds);
  }

  bool has_culprit(const std::vector<Rank>& ranks) const {
    return std::ranges::any_of(ranks, [&](Rank rank) { return std::ranges::binary_search(culprits_, rank); });
  }

 private:
  void add_missing(const GroupEntries& group, std::int64_t seq, const std::vector<Rank>& present,
                   std::vector<RoundPart>& sides) const {
    RoundPart absent{.state = State::not_issued};
    RoundPart unknown;
    for (const Rank rank : job_.groups[group.id].members) {
      if (!std::ranges::binary_search(present, rank)) {
        const auto last = group.last.find(rank);
        (last != group.last.end() && last->second < seq ? absent : unknown).call.ranks.push_back(rank);
      }
    }
    append(sides, {absent, unknown});
  }

  /// Marks the side that has a culprit as odd or, if there are no culprits, each side that is smaller than the largest.
  void mark_odd(std::vector<RoundPart>& sides) const {
    const auto is_known = [](const RoundPart& side) {
      return side.state != State::unknown && !side.call.ranks.empty();
    };
    std::size_t largest = 0;
    for (const RoundPart& side : sides) {
      largest = std::max(largest, is_known(side) ? side.call.ranks.size() : 0);
    }
    const auto count = std::ranges::count_if(sides, [](const RoundPart& side) { return !side.call.ranks.empty(); });
    for (RoundPart& side : sides) {
      side.odd = culprits_.empty() ? is_known(side) && side.call.ranks.size() < largest
                                   : count > 1 && has_culprit(side.call.ranks);
    }
  }

  void finish(const GroupEntries& entries, std::optional<std::int64_t> seq, bool parts, std::vector<RoundPart> sides,
              std::vector<Round>& rounds) const {
    if (parts && seq && failed_) {
      mark_odd(sides);
    }
    for (RoundPart& side : sides) {
      std::erase_if(side.call.ranks,
                    [&](Rank rank) { return !wanted_.empty() && !std::ranges::binary_search(wanted_, rank); });
    }
    std::erase_if(sides, [](const RoundPart& side) { return side.call.ranks.empty(); });
    std::ranges::stable_sort(sides, {}, [](const RoundPart& side) {
      return std::pair(-std::ssize(side.call.ranks), side.call.ranks.front());
    });
    const Group& group = job_.groups[entries.id];
    if (!sides.empty()) {
      rounds.push_back({group.name, label_group(group), seq, parts, std::move(sides)});
    }
  }

  const Job& job_;
  const EntriesQuery& query_;
  std::vector<Rank> culprits_;
  std::vector<Rank> wanted_;
  bool failed_;
};

}  // namespace

std::vector<Round> line_up_rounds(const Job& job, const Diagnosis& diagnosis, const EntriesQuery& query,
                                  std::size_t most_groups) {
  check_query(job, query);
  std::vector<GroupEntries> groups = sort_entries(job);
  for (GroupEntries& group : groups) {
    group.parting = find_parting(job, group);
  }
  const auto parts = [](const GroupEntries& group) { return group.parting || !group.transfers.empty(); };
  const bool any_parts = std::ranges::any_of(groups, parts);
  std::erase_if(groups, [&](const GroupEntries& group) {
    const auto names_it = [&](const std::string& name) { return is_named(job.groups[group.id], name); };
    return query.groups.empty() ? any_parts && !parts(group) : std::ranges::none_of(query.groups, names_it);
  });
  const RoundBuilder builder(job, diagnosis, query);
  const std::vector<Rank> culprits = ranks_in(diagnosis.culprits);
  const std::vector<GroupDepth>* depths = culprits.empty() ? nullptr : &diagnosis.ranks[culprits.front()].groups;
  std::vector<std::tuple<bool, bool, bool, std::size_t, std::size_t>> order;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const Group& group = job.groups[groups[index].id];
    const bool is_first = depths != nullptr && !depths->empty() && group.name == depths->front().group;
    order.emplace_back(!is_first, !builder.has_culprit(group.members), !groups[index].parting, group.members.size(),
                       index);
  }
  std::ranges::sort(order);
  std::vector<Round> rounds;
  for (std::size_t place = 0; place < std::min(order.size(), most_groups); ++place) {
    builder.add(groups[std::get<4>(order[place])], rounds);
  }
  return rounds;
}

}  // namespace culprit

#include "support/simulation.hpp"

#include <algorithm>
#include <map>

namespace culprit::test {

Simulation::Simulation(int tensor_parallel, int data_parallel, int steps) {
  const int size = tensor_parallel * data_parallel;
  groups_.resize(1 + data_parallel + tensor_parallel);
  for (Rank rank = 0; rank < size; ++rank) {
    const GroupId tensor = 1 + rank / tensor_parallel;
    const GroupId data = 1 + data_parallel + rank % tensor_parallel;
    groups_[tensor].description = "tp";
    groups_[data].description = "dp";
    for (const GroupId id : {GroupId{0}, tensor, data}) {
      groups_[id].members.push_back(rank);
    }
    std::vector<Step>& program = programs_.emplace_back();
    for (int step = 0; step < steps; ++step) {
      program.insert(program.end(), {{tensor, "all_gather", 512}, {data, "all_reduce", 4096}, {0, "all_reduce", 3}});
    }
  }
  for (std::size_t id = 0; id < groups_.size(); ++id) {
    Group& group = groups_[id];
    group.name = std::to_string(id);
    group.size = static_cast<int>(group.members.size());
    group.complete = true;
    group.is_default = id == 0;
    group.has_collectives = true;
  }
}

bool Simulation::can_finish(Rank rank, const std::vector<std::size_t>& done) const {
  if (done[rank] >= programs_[rank].size()) {
    return false;
  }
  const Step& step = programs_[rank][done[rank]];
  return std::ranges::all_of(groups_[step.group].members, [&](Rank member) {
    if (done[member] >= programs_[member].size() || gpu_stall_ == std::pair(member, done[member])) {
      return false;
    }
    const Step& other = programs_[member][done[member]];
    return other.group == step.group && other.name == step.name && other.elements == step.elements;
  });
}

RankRecord Simulation::record(Rank rank, std::size_t done, Job& job) const {
  constexpr std::size_t run_ahead = 4;
  RankRecord result{.dump = std::make_shared<DumpRecord>(DumpRecord{.traits = {.timing = timing_}})};
  std::map<GroupId, std::int64_t> issued;
  for (std::size_t index = 0; index < std::min(programs_[rank].size(), done + run_ahead); ++index) {
    const Step& step = programs_[rank][index];
    const Call call{.name = step.name, .input_elements = step.elements};
    if (std::ranges::find(job.calls, call) == job.calls.end()) {
      job.calls.push_back(call);
    }
    const bool started = timing_ && index == done && gpu_stall_ != std::pair(rank, index);
    const OperationState open = started ? OperationState::started : OperationState::scheduled;
    result.operations.push_back({.group = step.group,
                                 .call = static_cast<CallId>(std::ranges::find(job.calls, call) - job.calls.begin()),
                                 .seq = ++issued[step.group],
                                 .state = index < done ? OperationState::completed : open,
                                 .timed_out = index == done,
                                 .ordered = true});
    result.join(step.group);
  }
  return result;
}

Job Simulation::run(const std::vector<Rank>& renamed) const {
  const auto size = static_cast<int>(programs_.size());
  std::vector<std::size_t> done(size);
  for (bool moved = true; moved;) {
    moved = false;
    for (Rank rank = 0; rank < size; ++rank) {
      if (can_finish(rank, done)) {
        for (const Rank member : groups_[programs_[rank][done[rank]].group].members) {
          ++done[member];
        }
        moved = true;
      }
    }
  }
  const auto name_of = [&](Rank rank) { return renamed.empty() ? rank : renamed[rank]; };
  Job job{.files = {"dump"}, .ranks = std::vector<RankRecord>(size), .world_size_stated = true, .groups = groups_};
  for (Group& group : job.groups) {
    std::ranges::transform(group.members, group.members.begin(), name_of);
    std::ranges::sort(group.members);
  }
  for (Rank rank = 0; rank < size; ++rank) {
    job.ranks[name_of(rank)] = record(rank, done[rank], job);
  }
  return job;
}

}  // namespace culprit::test

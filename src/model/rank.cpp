#include "model/rank.hpp"

#include <algorithm>

#include "util/text.hpp"

namespace culprit {

std::optional<MemberList> MemberList::from_runs(std::vector<Run> runs) {
  std::int64_t size = 0;
  for (const Run& run : runs) {
    size += run.count;
    if (run.first < 0 || run.stride < 1 || run.count < 1 || size > max_world_size ||
        !as_rank(run.first + (std::int64_t{run.stride} * (run.count - 1)))) {
      return std::nullopt;
    }
  }
  MemberList list;
  list.runs_ = std::move(runs);
  return list;
}

std::optional<MemberList> MemberList::parse(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) {
    return std::nullopt;
  }
  MemberList list;
  int value = 0;
  int count = 0;
  bool in_number = false;
  for (const char c : text.substr(1)) {
    if (is_digit(c)) {
      value = (value * 10) + (c - '0');
      in_number = true;
      if (value >= max_world_size) {
        return std::nullopt;
      }
    } else if (c != ',' && c != ' ' && c != ']') {
      return std::nullopt;
    } else if (in_number) {
      if (++count > max_world_size) {
        return std::nullopt;
      }
      list.push_back(value);
      value = 0;
      in_number = false;
    }
  }
  return list;
}

void MemberList::push_back(Rank rank) {
  if (!runs_.empty()) {
    Run& run = runs_.back();
    if (run.count == 1 && rank > run.first) {
      run.stride = rank - run.first;
    }
    if (rank == run.first + (run.stride * run.count)) {
      ++run.count;
      return;
    }
  }
  runs_.push_back({.first = rank});
}

std::size_t MemberList::size() const {
  std::size_t total = 0;
  for (const Run& run : runs_) {
    total += run.count;
  }
  return total;
}

bool MemberList::contains(Rank rank) const {
  return std::ranges::any_of(runs_, [&](const Run& run) {
    const int offset = rank - run.first;
    return offset >= 0 && offset % run.stride == 0 && offset / run.stride < run.count;
  });
}

std::optional<Rank> MemberList::highest() const {
  std::optional<Rank> highest;
  for (const Run& run : runs_) {
    highest = std::max(highest, std::optional(run.first + (run.stride * (run.count - 1))));
  }
  return highest;
}

std::optional<Rank> MemberList::at(GroupRank position) const {
  int index = index_of(position);
  for (const Run& run : runs_) {
    if (index < run.count) {
      return run.first + (run.stride * index);
    }
    index -= run.count;
  }
  return std::nullopt;
}

std::vector<Rank> MemberList::expand() const {
  std::vector<Rank> ranks;
  ranks.reserve(size());
  for (const Run& run : runs_) {
    for (int i = 0; i < run.count; ++i) {
      ranks.push_back(run.first + (run.stride * i));
    }
  }
  return ranks;
}

}  // namespace culprit

#include "analysis/pace/lateness.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

namespace culprit {
namespace {

// A delay shows only in the first collective after it, so the rounds are judged in blocks that each hold a step or
// more. One checkpoint spoils one block.
constexpr std::size_t block_count = 8;
constexpr double least_cost = 0.03;
constexpr double plain_cost = 0.10;
constexpr double least_ms_by_duration = 1;
constexpr double least_ms_on_one_clock = 15;
// The watchdog polls for finished work ten times a second, which limits how well clock offsets can be measured.
constexpr double poll_ms = 100;
constexpr double least_ms_across_clocks = 60;

using Blocks = std::array<double, block_count>;

double ms_between(std::optional<EpochTime> from, std::optional<EpochTime> to) {
  return from && to ? std::chrono::duration<double, std::milli>(*to - *from).count() : 0;
}

/// The lower median, so that with two members the earlier one is the baseline. Reorders the values.
double median_of(std::span<double> values) {
  const auto middle = values.begin() + ((std::ssize(values) - 1) / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

double median(Blocks values) { return median_of(values); }

/// A value in milliseconds for each member and column.
class Table {
 public:
  template <typename Value>
  Table(std::size_t members, std::size_t columns, Value value) : columns_(columns), cells_(members * columns) {
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      cells_[cell] = value(cell / columns, cell % columns);
    }
  }

  std::span<const double> row(std::size_t member) const {
    return std::span(cells_).subspan(member * columns_, columns_);
  }

  /// Subtracts from each value the median of its column.
  Table centred() && {
    std::vector<double> column(cells_.size() / columns_);
    for (std::size_t index = 0; index < columns_; ++index) {
      for (std::size_t member = 0; member < column.size(); ++member) {
        column[member] = cells_[(member * columns_) + index];
      }
      const double usual = median_of(column);
      for (std::size_t member = 0; member < column.size(); ++member) {
        cells_[(member * columns_) + index] -= usual;
      }
    }
    return std::move(*this);
  }

 private:
  std::size_t columns_;
  std::vector<double> cells_;
};

template <typename T>
std::span<T> block_of(std::span<T> rounds, std::size_t block) {
  const std::size_t from = block * rounds.size() / block_count;
  return rounds.subspan(from, ((block + 1) * rounds.size() / block_count) - from);
}

/// Each member's operations for the last unbroken run of rounds that all of them hold.
using Rounds = std::vector<std::span<const Operation* const>>;

Rounds line_up(std::span<const MemberHistory> members) {
  std::int64_t last = members.front().operations.back()->seq.value_or(0);
  for (const MemberHistory& member : members) {
    last = std::min(last, member.operations.back()->seq.value_or(0));
  }
  Rounds rounds;
  std::size_t shared = members.front().operations.size();
  for (const MemberHistory& member : members) {
    std::span<const Operation* const> own = member.operations;
    while (!own.empty() && own.back()->seq > last) {
      own = own.first(own.size() - 1);
    }
    std::size_t length = 0;
    while (length < own.size() && own[own.size() - 1 - length]->seq == last - static_cast<std::int64_t>(length)) {
      ++length;
    }
    shared = std::min(shared, length);
    rounds.push_back(own);
  }
  for (std::span<const Operation* const>& own : rounds) {
    own = own.last(shared);
  }
  return rounds;
}

class Judge {
 public:
  Judge(const Job& job, std::span<const MemberHistory> members, Rounds rounds)
      : job_(job), members_(members), rounds_(std::move(rounds)), count_(rounds_.front().size()) {
    for (std::size_t block = 0; block < block_count; ++block) {
      const auto part = block_of(rounds_.front(), block);
      const Operation* const next =
          block + 1 < block_count ? block_of(rounds_.front(), block + 1).front() : part.back();
      block_ms_.at(block) = ms_between(part.front()->created, next->created);
    }
  }

  std::optional<GroupLateness> judge() {
    GroupLateness result{.span_ms = std::accumulate(block_ms_.begin(), block_ms_.end(), 0.0),
                         .has_durations = mostly(&Operation::duration)};
    const std::optional<std::vector<double>> offsets = find_offsets();
    if (median(block_ms_) <= 0 || (!offsets && !result.has_durations)) {
      return std::nullopt;
    }
    const Table issued = Table(members_.size(), count_, [&](std::size_t member, std::size_t round) {
                           return ms_between(rounds_[0][round]->created, rounds_[member][round]->created) -
                                  (offsets ? (*offsets)[member] : 0);
                         }).centred();
    result.members = result.has_durations ? by_durations(issued) : by_issue_times(issued);
    return result;
  }

 private:
  template <typename Member>
  bool mostly(Member member) const {
    return std::ranges::all_of(rounds_, [&](const auto& own) {
      return 4 * std::ranges::count_if(own, [&](const Operation* one) { return (one->*member).has_value(); }) >=
             3 * std::ssize(own);
    });
  }

  /// A collective ends on all members at once, so the times at which they see it end differ by their clocks alone.
  std::optional<std::vector<double>> find_offsets() {
    std::vector<double> offsets(members_.size());
    const auto clock_of = [&](std::size_t member) {
      const RankRecord& rank = job_.ranks[members_[member].rank];
      return rank.host_id ? std::pair(0, *rank.host_id)
                          : std::pair(rank.node ? 1 : 2, rank.node.value_or(static_cast<NodeId>(member)));
    };
    std::map<std::pair<int, std::uint32_t>, std::vector<std::size_t>> clocks;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      clocks[clock_of(member)].push_back(member);
    }
    is_one_clock_ = clocks.size() == 1;
    if (is_one_clock_) {
      return offsets;
    }
    if (!mostly(&Operation::completed)) {
      return std::nullopt;
    }
    for (const auto& [clock, sharers] : clocks) {
      double sum = 0;
      for (const std::size_t member : sharers) {
        sum += offset_of(member);
      }
      for (const std::size_t member : sharers) {
        offsets[member] = sum / static_cast<double>(sharers.size());
      }
    }
    return offsets;
  }

  /// A member's clock offset. A mean evens out the polling, which a median would not; the median only drops outliers.
  double offset_of(std::size_t member) const {
    std::vector<double> leads;
    leads.reserve(count_);
    for (std::size_t round = 0; round < count_; ++round) {
      if (rounds_[0][round]->completed && rounds_[member][round]->completed) {
        leads.push_back(ms_between(rounds_[0][round]->completed, rounds_[member][round]->completed));
      }
    }
    const double usual = median_of(leads);
    std::erase_if(leads, [&](double lead) { return std::abs(lead - usual) > 2 * poll_ms; });
    return std::accumulate(leads.begin(), leads.end(), 0.0) / static_cast<double>(leads.size());
  }

  /// Whether a member is very late in most blocks, or slightly but consistently late in nearly all.
  static bool is_steady(const Blocks& late_ms, double floor_ms, double cost) {
    constexpr double most_scatter = 0.3;
    const double usual = median(late_ms);
    Blocks scatter = late_ms;
    for (double& value : scatter) {
      value = std::abs(value - usual);
    }
    const auto late_blocks =
        static_cast<std::size_t>(std::ranges::count_if(late_ms, [&](double late) { return late >= floor_ms; }));
    return cost >= plain_cost
               ? late_blocks > block_count / 2
               : cost >= least_cost && late_blocks + 1 >= block_count && median(scatter) <= most_scatter * usual;
  }

  /// The last rank to arrive spends the least time in the collective. Durations need no common clock.
  std::vector<Lateness> by_durations(const Table& issued) const {
    std::vector<bool> is_whole(count_, true);
    for (const auto& own : rounds_) {
      for (std::size_t round = 0; round < count_; ++round) {
        is_whole[round] = is_whole[round] && own[round]->duration;
      }
    }
    const Table arrived =
        Table(members_.size(), count_, [&](std::size_t member, std::size_t round) {
          return is_whole[round] ? -rounds_[member][round]->duration.value_or(GpuTime()).count() / 1e3 : 0;
        }).centred();
    const Table sums = Table(members_.size(), block_count, [&](std::size_t member, std::size_t block) {
                         const auto part = block_of(arrived.row(member), block);
                         return std::accumulate(part.begin(), part.end(), 0.0);
                       }).centred();
    std::vector<Lateness> result;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      Blocks total{};
      Blocks share{};
      Blocks peak{};
      Blocks issued_late{};
      for (std::size_t block = 0; block < block_count; ++block) {
        const auto part = block_of(arrived.row(member), block);
        const auto worst = std::ranges::max_element(part);
        total.at(block) = sums.row(member)[block];
        share.at(block) = total.at(block) / std::max(block_ms_.at(block), 1.0);
        peak.at(block) = *worst;
        issued_late.at(block) = block_of(issued.row(member), block)[worst - part.begin()];
      }
      const bool is_hosts = 2 * median(issued_late) >= median(peak) &&
                            (is_one_clock_ || median(issued_late) >= least_ms_across_clocks / 2) &&
                            was_idle_mostly(member, arrived.row(member), median(peak));
      result.push_back({members_[member].rank, is_steady(total, least_ms_by_duration, median(share)),
                        std::ranges::max(peak), median(peak), median(share),
                        is_hosts ? Slowness::host : Slowness::gpu});
    }
    return result;
  }

  /// A CPU that runs ahead of its GPU may lag behind the other CPUs, and keep nobody waiting.
  bool was_idle(std::size_t member, std::size_t round) const {
    const Operation* const operation = rounds_[member][round];
    if (operation == job_.ranks[members_[member].rank].operations.data()) {
      return true;
    }
    return ms_between(operation->created, std::prev(operation)->completed) <= poll_ms;
  }

  bool was_idle_mostly(std::size_t member, std::span<const double> late, double late_ms) const {
    int balance = 0;
    for (std::size_t round = 0; round < count_; ++round) {
      if (2 * late[round] >= late_ms) {
        balance += was_idle(member, round) ? 1 : -1;
      }
    }
    return balance >= 0;
  }

  /// The collectives after a late one are issued late too, so a delay counts only if it fits in the gap since the
  /// previous collective.
  std::size_t count_delays(std::size_t member, std::span<const double> issued, double late_ms) const {
    std::map<CallId, std::size_t> by_call;
    std::size_t most = 0;
    for (std::size_t round = 1; round < count_; ++round) {
      const Operation* const operation = rounds_[member][round];
      if (2 * issued[round] >= late_ms && was_idle(member, round) &&
          ms_between(rounds_[member][round - 1]->created, operation->created) >= issued[round]) {
        most = std::max(most, ++by_call[operation->call]);
      }
    }
    return most;
  }

  std::vector<Lateness> by_issue_times(const Table& issued) const {
    const Table peaks = Table(members_.size(), block_count, [&](std::size_t member, std::size_t block) {
                          const std::span<const double> row = issued.row(member);
                          double peak = 0;
                          for (const double& late : block_of(row, block)) {
                            peak = late > peak && was_idle(member, &late - row.data()) ? late : peak;
                          }
                          return peak;
                        }).centred();
    const double floor_ms = is_one_clock_ ? least_ms_on_one_clock : least_ms_across_clocks;
    std::vector<Lateness> result;
    for (std::size_t member = 0; member < members_.size(); ++member) {
      Blocks peak{};
      std::ranges::copy(peaks.row(member), peak.begin());
      const double late_ms = median(peak);
      const std::size_t delays = late_ms >= floor_ms ? count_delays(member, issued.row(member), late_ms) : 0;
      const double cost = late_ms * static_cast<double>(delays) / (median(block_ms_) * block_count);
      result.push_back({members_[member].rank, is_steady(peak, floor_ms, cost), std::ranges::max(peak), late_ms, cost,
                        Slowness::host});
    }
    return result;
  }

  const Job& job_;
  std::span<const MemberHistory> members_;
  Rounds rounds_;
  std::size_t count_;
  Blocks block_ms_{};
  bool is_one_clock_ = false;
};

}  // namespace

std::optional<GroupLateness> measure_lateness(const Job& job, std::span<const MemberHistory> members) {
  Rounds rounds = members.size() > 1 ? line_up(members) : Rounds();
  if (rounds.empty() || rounds.front().size() < block_count) {
    return std::nullopt;
  }
  return Judge(job, members, std::move(rounds)).judge();
}

}  // namespace culprit

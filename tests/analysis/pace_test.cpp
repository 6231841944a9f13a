// Healthy jobs, simulated with jitter, clocks that disagree and a watchdog that polls.
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "diagnosis/diagnose.hpp"
#include "support/files.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

/// Tensor-parallel pairs, each on a host of its own, and data-parallel groups across them. Times are in milliseconds.
struct Training {
  int ranks = 8;
  int steps = 48;
  bool timing = true;
  Rank slow = 5;
  double host_delay = 0;
  double gpu_delay = 0;
  int every = 1;
  std::optional<Rank> without_dump;
};

class Trainer {
 public:
  Trainer(const Training& training, unsigned seed) : training_(training), random_(seed), clock_(training.ranks) {
    job_.ranks.resize(training.ranks);
    job_.hosts.resize(training.ranks / 2);
    job_.world_size_stated = true;
    job_.calls = {{.name = "all_reduce", .site = "train.py:1 forward"},
                  {.name = "all_reduce", .site = "train.py:2 sync"}};
    job_.groups.resize(2 + (training.ranks / 2));
    for (Rank rank = 0; rank < training.ranks; ++rank) {
      job_.ranks[rank].dump =
          std::make_shared<DumpRecord>(DumpRecord{.rank = rank, .traits = {.timing = training.timing}});
      job_.ranks[rank].host_id = rank / 2;
      job_.hosts[rank / 2].ranks.push_back(rank);
      for (const GroupId id : {rank % 2, 2 + (rank / 2)}) {
        job_.groups[id].members.push_back(rank);
        ++job_.groups[id].size;
        job_.ranks[rank].join(id);
      }
      offsets_.push_back(rank % 2 == 0 ? static_cast<double>(random_() % 900) : offsets_.back());
    }
    job_.files = {"dump"};
  }

  Job run() && {
    for (int step = 1; step <= training_.steps; ++step) {
      const bool is_slow = step % training_.every == 0;
      clock_[training_.slow] += is_slow ? training_.host_delay : 0;
      for (GroupId id = 2; id < job_.groups.size(); ++id) {
        meet(id, step, is_slow);
      }
      meet(0, step, false);
      meet(1, step, false);
      std::ranges::fill(clock_, std::ranges::max(clock_));
    }
    if (training_.without_dump) {
      job_.ranks[*training_.without_dump].dump.reset();
      job_.ranks[*training_.without_dump].operations.clear();
    }
    return std::move(job_);
  }

 private:
  EpochTime at(Rank rank, double time) const {
    return EpochTime(std::chrono::seconds(1'700'000'000)) +
           std::chrono::microseconds(static_cast<std::int64_t>(1000 * (time + offsets_[rank])));
  }

  double jitter(int most) { return static_cast<double>(random_() % (100UL * most)) / 100; }

  /// Each CPU issues the collective, its GPU computes and then joins it, and the CPU waits for the result.
  void meet(GroupId id, int step, bool is_slow) {
    std::vector<std::pair<double, double>> times;
    double end = 0;
    for (const Rank rank : job_.groups[id].members) {
      const double issued = clock_[rank] + 20 + jitter(8);
      times.emplace_back(issued,
                         issued + 150 + jitter(6) + (is_slow && rank == training_.slow ? training_.gpu_delay : 0));
      end = std::max(end, times.back().second + 2);
    }
    for (std::size_t member = 0; const Rank rank : job_.groups[id].members) {
      const auto [issued, started] = times[member++];
      const GpuTime duration(static_cast<int>(1000 * (end - started)));
      job_.ranks[rank].operations.push_back({.group = id,
                                             .call = id < 2 ? 1U : 0U,
                                             .seq = step,
                                             .created = at(rank, issued),
                                             .completed = at(rank, end + jitter(100)),
                                             .duration = training_.timing ? std::optional(duration) : std::nullopt,
                                             .state = OperationState::completed,
                                             .ordered = true});
      clock_[rank] = end;
    }
  }

  Training training_;
  std::mt19937 random_;
  std::vector<double> clock_;
  std::vector<double> offsets_;
  Job job_;
};

void expect_stragglers(const Training& training, const std::string& expected) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Diagnosis diagnosis = diagnose(Trainer(training, seed).run());
    std::string found;
    for (const Straggler& straggler : diagnosis.stragglers) {
      found += fmt::format("{} {}", straggler.party.rank.value_or(-1), to_string(straggler.kind));
    }
    EXPECT_EQ(found, expected) << "seed " << seed;
    EXPECT_THAT(diagnosis.culprits, testing::IsEmpty());
  }
}

TEST(Stragglers, NoneInAnEvenJobWhateverItsClocks) {
  expect_stragglers({}, "");
  expect_stragglers({.timing = false}, "");
  expect_stragglers({.ranks = 64, .steps = 12}, "");
}

TEST(Stragglers, ASlowLoaderAndNotItsNeighbour) {
  expect_stragglers({.host_delay = 130}, "5 host");
  expect_stragglers({.timing = false, .host_delay = 130}, "5 host");
  expect_stragglers({.host_delay = 400, .every = 4}, "5 host");
}

TEST(Stragglers, ASlowGpuAndNotItsNeighbour) {
  expect_stragglers({.gpu_delay = 80}, "5 gpu");
  expect_stragglers({.gpu_delay = 18}, "5 gpu");
}

TEST(Stragglers, NotOneCheckpoint) {
  expect_stragglers({.host_delay = 4000, .every = 25}, "");
  expect_stragglers({.timing = false, .host_delay = 4000, .every = 25}, "");
}

TEST(Stragglers, NotTheNeighbourOfARankWhoseDumpIsMissing) {
  expect_stragglers({.gpu_delay = 80, .without_dump = 5}, "");
}

TEST(Stragglers, SayHowLateAndWhatItCosts) {
  for (const bool timing : {true, false}) {
    const Straggler found = diagnose(Trainer({.timing = timing, .host_delay = 130}, 1).run()).stragglers.at(0);
    EXPECT_NEAR(found.late_ms.value_or(0), 130, 20);
    EXPECT_NEAR(found.cost.value_or(0), 130.0 / 490, 0.05);
  }
}

/// Four ranks of one host, of which rank 2 loads each batch 100 ms late. Each step has this many collectives.
Files data_parallel_dumps(int per_step) {
  Files files;
  for (int rank = 0; rank < 4; ++rank) {
    std::string entries;
    for (int index = 0; index < 14 * per_step; ++index) {
      const std::int64_t step_start = 1'767'607'200'000LL + (700LL * (index / per_step));
      const std::int64_t issued =
          step_start + (2LL * (index % per_step)) + (rank == 2 || index % per_step > 0 ? 100 : 0);
      entries += fmt::format(
          R"({}{{"record_id": {}, "pg_id": 0, "process_group": ["0", "default_pg"], "profiling_name": "nccl:all_reduce", "collective_seq_id": {}, "state": "completed", "retired": true, "time_created_ns": {}000000, "time_discovered_completed_ns": {}000000}})",
          index > 0 ? "," : "", index, index + 1, issued, step_start + (2LL * (index % per_step)) + 101);
    }
    files[fmt::format("trace_{}.json", rank)] =
        R"({"pg_config": {"0": {"ranks": "[0, 1, 2, 3]"}}, "entries": [)" + entries + "]}";
  }
  return files;
}

TEST(Stragglers, AreFoundHoweverManyCollectivesAStepHas) {
  for (const int per_step : {3, 100}) {
    const std::vector<Straggler> stragglers = analyze_files(data_parallel_dumps(per_step)).stragglers;
    ASSERT_EQ(stragglers.size(), 1) << per_step;
    EXPECT_EQ(stragglers.front().party.rank, 2);
    EXPECT_NEAR(stragglers.front().late_ms.value_or(0), 100, 5);
  }
}

}  // namespace
}  // namespace culprit::test

// Jobs of random shape with a random fault, from fixed seeds.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "diagnosis/diagnose.hpp"
#include "support/files.hpp"
#include "support/simulation.hpp"

namespace culprit::test {
namespace {

struct Faulty {
  Simulation simulation;
  int size = 0;
  Rank culprit = 0;
  Cause cause = Cause::unknown;
};

Faulty generate(std::mt19937& random) {
  const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  const int tensor_parallel = between(2, 4);
  const int data_parallel = between(2, 5);
  Faulty job{Simulation(tensor_parallel, data_parallel, 12), tensor_parallel * data_parallel};
  job.culprit = between(0, job.size - 1);
  std::vector<Simulation::Step>& program = job.simulation.program(job.culprit);
  const std::size_t at = between(4 * Simulation::round_length, 8 * Simulation::round_length);
  switch (between(0, 3)) {
    case 0:
      program.resize(at);
      job.cause = Cause::host_stall;
      break;
    case 1:
      ++program[at].elements;
      job.cause = Cause::collective_mismatch;
      break;
    case 2:
      // Swapping the first two of a round only delays it: those groups share no second rank.
      std::swap(program[at + (at % Simulation::round_length == 0 ? 1 : 0)],
                program[at + (at % Simulation::round_length == 0 ? 2 : 1)]);
      job.cause = Cause::deadlock;
      break;
    default:
      job.simulation.enable_timing();
      job.simulation.stall_gpu(job.culprit, at);
      job.cause = Cause::gpu_stall;
  }
  return job;
}

class Generated : public testing::TestWithParam<int> {};

TEST_P(Generated, PermutingTheRanksPermutesTheVerdict) {
  std::mt19937 random(GetParam());
  const Faulty job = generate(random);
  std::vector<Rank> renamed(job.size);
  std::iota(renamed.begin(), renamed.end(), 0);
  std::ranges::shuffle(renamed, random);

  const Diagnosis plain = diagnose(job.simulation.run());
  const Diagnosis permuted = diagnose(job.simulation.run(renamed));
  SCOPED_TRACE(text_of(plain));
  EXPECT_EQ(ranks_in(plain.culprits), std::vector{job.culprit});
  EXPECT_EQ(ranks_in(permuted.culprits), std::vector{renamed[job.culprit]});
  EXPECT_EQ(plain.cause, job.cause);
  EXPECT_EQ(permuted.cause, job.cause);
  for (Rank rank = 0; rank < job.size; ++rank) {
    EXPECT_EQ(permuted.ranks[renamed[rank]].fate, plain.ranks[rank].fate);
  }
}

TEST_P(Generated, LosingDumpsNamesNoInnocent) {
  std::mt19937 random(GetParam());
  const Faulty faulty = generate(random);
  Job job = faulty.simulation.run();
  for (int lost = 0; lost < 3; ++lost) {
    job.ranks[random() % job.ranks.size()] = {};
    const Diagnosis diagnosis = diagnose(job);
    EXPECT_TRUE(std::ranges::includes(std::vector{faulty.culprit}, ranks_in(diagnosis.culprits))) << text_of(diagnosis);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Generated, testing::Range(0, 150));

}  // namespace
}  // namespace culprit::test

#include "util/parallel.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <numeric>

namespace culprit::test {
namespace {

std::vector<int> numbers_below(int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(ParallelTransformed, KeepsTheOrderOfTheItems) {
  const std::vector<int> numbers = numbers_below(1500);
  const std::vector<int> doubled = parallel_transformed(numbers, 3, [](int number) { return 2 * number; });
  ASSERT_EQ(doubled.size(), numbers.size());
  for (const int number : numbers) {
    ASSERT_EQ(doubled[number], 2 * number);
  }
}

TEST(ParallelAny, FindsAnItemInAnyBatch) {
  const std::vector<int> numbers = numbers_below(1500);
  for (const int wanted : {0, 511, 512, 1499, 1500}) {
    EXPECT_EQ(parallel_any(numbers, 3, [&](int number) { return number == wanted; }), wanted < 1500) << wanted;
  }
}

TEST(ParallelBatches, VisitEachIndexOnce) {
  for (const std::size_t count : {0U, 1U, 512U, 1500U}) {
    std::vector<int> visits(count);
    parallel_batches(count, 3, [&](std::size_t index) { ++visits.at(index); });
    EXPECT_THAT(visits, testing::Each(1));
  }
}

TEST(ParallelStages, KeepManyRequestsInFlightForOneWorker) {
  constexpr unsigned waiters = 8;
  std::latch all_waiting(waiters);
  std::atomic<std::size_t> sum = 0;
  const auto prepare = [&](std::size_t index) {
    if (index < waiters) {
      all_waiting.arrive_and_wait();
    }
  };
  parallel_stages(100, waiters, prepare, 1, [&](std::size_t index) { sum += index; });
  EXPECT_EQ(sum, 4950);
}

TEST(ParallelStages, RethrowFromEitherStage) {
  const auto fail = [](std::size_t index) {
    if (index == 50) {
      throw std::runtime_error("failed");
    }
  };
  const auto pass = [](std::size_t) {};
  EXPECT_THROW(parallel_stages(1000, 4, fail, 2, pass), std::runtime_error);
  EXPECT_THROW(parallel_stages(1000, 4, pass, 2, fail), std::runtime_error);
}

}  // namespace
}  // namespace culprit::test

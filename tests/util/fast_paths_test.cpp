// The fast paths, each held against the plain way of doing the same.
#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <random>

#include "logs/windows.hpp"
#include "support/files.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

TEST(FindText, AgreesWithTheStandardLibrary) {
  std::mt19937 random(3);
  const auto make_text = [&](std::size_t longest) {
    std::string text(random() % longest, 'a');
    for (char& c : text) {
      c = static_cast<char>('a' + (random() % 3));
    }
    return text;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = make_text(90);
    const std::string part = make_text(7);
    ASSERT_EQ(find_text(text, part), text.find(part)) << text << ' ' << part;
  }
}

TEST(Windows, AreTheSameFromAStreamAndFromSeveralThreads) {
  const Catalog catalog;
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    std::size_t hits = 0;
    while (text.size() < (std::size_t{5} << 20U)) {
      const bool is_hit = random() % 4000 == 0;
      hits += is_hit ? 1 : 0;
      text +=
          std::string(random() % (random() % 3000 == 0 ? 30'000 : 200), 'x') + (is_hit ? "NCCL timeout in needle" : "");
      text += !is_hit && random() % (20 << (2 * seed)) == 0 ? fmt::format(" step {}/9\n", text.size()) : "\n";
    }
    text += seed % 2 == 0 ? "a last line with no end" : "";
    std::vector<std::string> streamed;
    std::vector<std::string> sought;
    const auto into = [](std::vector<std::string>& lines) {
      return LineSink{
          [&](std::string_view line, std::uint64_t number) { lines.push_back(fmt::format("{}:{}", number, line)); },
          [&] { lines.emplace_back("skip"); }, [&] { lines.emplace_back("cut"); }};
    };
    Stream stream = Stream::over(text);
    read_windows(stream, catalog, into(streamed));
    const ScratchFolder folder(Files{{"big.log", text}});
    File file(folder.path() / "big.log");
    read_windows(SeekableLog{&file, [] { return 3U; }}, catalog, into(sought));
    EXPECT_TRUE(streamed == sought) << "seed " << seed;
    EXPECT_EQ(std::ranges::count_if(sought, [](const std::string& line) { return line.ends_with("needle"); }), hits);
    EXPECT_LT(std::ssize(sought), std::ranges::count(text, '\n'));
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

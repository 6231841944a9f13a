// The fast paths, each held against the plain way of doing the same.
#include <gmock/gmock.h>

#include <atomic>
#include <random>

#include "input/chunk_reader.hpp"
#include "logs/windows.hpp"
#include "support/files.hpp"
#include "util/format.hpp"
#include "util/interner.hpp"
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

TEST(Needles, AgreeWithASearchForEach) {
  std::mt19937 random(11);
  const auto make_text = [&](std::size_t size) {
    std::string text(size, 'a');
    std::ranges::generate(text, [&] { return random() % 4 == 0 ? 'b' : 'a'; });
    return text;
  };
  std::vector<std::string> literals(40);
  std::ranges::generate(literals, [&] { return make_text(8 + (random() % 12)); });
  const NeedleSet needles({literals.begin(), literals.end()});
  std::vector<std::size_t> found;
  for (int round = 0; round < 5000; ++round) {
    const std::string text = make_text(random() % 90);
    std::vector<std::size_t> expected;
    for (std::size_t index = 0; index < literals.size(); ++index) {
      if (text.find(literals[index]) != std::string::npos) {
        expected.push_back(index);
      }
    }
    needles.find_all(text, found);
    ASSERT_EQ(found, expected) << text;
    ASSERT_EQ(needles.any_in(text), !expected.empty()) << text;
  }
}

TEST(CountByte, AgreesWithTheStandardLibrary) {
  std::mt19937 random(13);
  for (int round = 0; round < 200; ++round) {
    std::string text(random() % 20'000, '\n');
    std::ranges::generate(text, [&] { return round % 2 == 0 || random() % 3 == 0 ? '\n' : 'a'; });
    ASSERT_EQ(count_byte(text, '\n'), std::ranges::count(text, '\n')) << text.size();
  }
}

TEST(IsPlainAscii, FindsOneOddByteAnywhere) {
  for (std::size_t size = 0; size < 70; ++size) {
    std::string text(size, size % 2 == 0 ? ' ' : '~');
    ASSERT_TRUE(is_plain_ascii(text)) << size;
    for (std::size_t place = 0; place < size; ++place) {
      for (const char odd : {'\0', '\r', '\x1f', '\x7f', '\x80', '\xff'}) {
        const char plain = std::exchange(text[place], odd);
        ASSERT_FALSE(is_plain_ascii(text)) << size << ' ' << place;
        text[place] = plain;
      }
    }
  }
}

TEST(Event, SharesEqualFieldsUntilOneIsEdited) {
  const Event first = FailedWork{.seq = 7};
  Event second = FailedWork{.seq = 7};
  EXPECT_EQ(first.get<FailedWork>(), second.get<FailedWork>());
  second.edit<FailedWork>().seq = 8;
  EXPECT_EQ(first.as<FailedWork>().seq, 7);
  EXPECT_EQ(second.as<FailedWork>().seq, 8);
  EXPECT_EQ(Event(FailedWork{.seq = 7}).as<FailedWork>().seq, 7);
  EXPECT_EQ(Event(FailedWork{.seq = 9}).as<FailedWork>().seq, 9);
  EXPECT_EQ(first.get<Timeout>(), nullptr);
  EXPECT_THROW(first.as<Timeout>(), std::logic_error);
}

TEST(SharedText, GivesEachNameItsOwnText) {
  const SharedText first = SharedText::of_name("node-a7");
  EXPECT_EQ(SharedText::of_name("node-a7").view().data(), first.view().data());
  // Names of one length that end alike compete for one place.
  EXPECT_EQ(SharedText::of_name("node-b7").view(), "node-b7");
  EXPECT_EQ(first.view(), "node-a7");
  EXPECT_EQ(SharedText::of_name("node-a7"), first);
  EXPECT_LT(first, SharedText::of_name("node-b7"));
  EXPECT_TRUE(SharedText::of_name("").empty());
}

TEST(Interner, TellsValuesWithOneHashApart) {
  struct Colliding {
    int value = 0;

    std::size_t hash() const { return value % 2; }
    bool operator==(const Colliding&) const = default;
  };
  Interner<Colliding> interner;
  std::vector<std::uint32_t> ids;
  for (const int value : {4, 4, 6, 1, 4, 6, 8}) {
    ids.push_back(interner.intern({value}));
    EXPECT_EQ(interner[ids.back()].value, value);
  }
  EXPECT_THAT(ids, testing::ElementsAre(0, 0, 1, 2, 0, 1, 3));
}

TEST(ChunkReader, KeepsTheLastChunksAsTheyWere) {
  constexpr std::size_t size = 8;
  constexpr std::size_t kept = 3;
  std::string text;
  for (int number = 0; number < 5000; ++number) {
    text += std::to_string(number);
  }
  for (const bool reads_ahead : {false, true}) {
    Stream stream = Stream::over(text);
    ChunkReader reader(stream, {size, kept}, reads_ahead);
    std::vector<std::string_view> chunks;
    while (!chunks.emplace_back(reader.next()).empty()) {
      for (std::size_t index = chunks.size() - std::min(kept, chunks.size()); index < chunks.size(); ++index) {
        ASSERT_EQ(chunks[index], text.substr(index * size, size)) << reads_ahead;
      }
    }
    EXPECT_EQ(chunks.size() - 1, (text.size() + size - 1) / size);
  }
}

TEST(ReadAhead, GivesEveryByteAndThenTheError) {
  std::string text;
  for (int number = 0; text.size() < 5'000'000; ++number) {
    text += std::to_string(number);
  }
  Stream whole = Stream::over(text);
  Stream failing([&](std::span<char> buffer) {
    const std::size_t count = whole.read(buffer);
    return count > 0 ? count : throw ReadError("is cut short");
  });
  Stream ahead = read_ahead(failing);
  std::string copy(text.size(), '\0');
  EXPECT_EQ(ahead.read(copy), text.size());
  EXPECT_TRUE(copy == text);
  EXPECT_THROW(ahead.read(copy), ReadError);
}

TEST(ReadAhead, StopsWhenItsReaderLeavesEarly) {
  std::atomic<std::size_t> given = 0;
  Stream endless([&](std::span<char> buffer) {
    given += buffer.size();
    return buffer.size();
  });
  EXPECT_EQ(read_ahead(endless).peek(10).size(), 10U);
  EXPECT_LT(given, 8'000'000U);
}

TEST(Windows, AreTheSameFromAStreamAndFromSeveralThreads) {
  const Catalog catalog;
  for (unsigned seed = 0; seed < 9; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    std::size_t hits = 0;
    while (text.size() < (std::size_t{seed < 6 ? 5U : 10U} << 20U)) {
      // In the larger texts, a gap is longer than what a stream keeps.
      const bool is_hit = seed < 6 ? random() % 4000 == 0 : hits == 0 && text.size() > (std::size_t{9} << 20U);
      hits += is_hit ? 1 : 0;
      text +=
          std::string(random() % (random() % 3000 == 0 ? 30'000 : 200), 'x') + (is_hit ? "NCCL timeout in needle" : "");
      text += !is_hit && random() % (20 << (seed < 6 ? 2 * seed : 5 * (seed - 6))) == 0
                  ? fmt::format(" step {}/9\n", text.size())
                  : "\n";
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
    read_windows(stream, catalog, into(streamed), seed % 2 == 0);
    const ScratchFolder folder(Files{{"big.log", text}});
    File file(folder.path() / "big.log");
    read_windows(LogAccess{&file, [] { return 3U; }}, catalog, into(sought));
    EXPECT_TRUE(streamed == sought) << "seed " << seed;
    EXPECT_EQ(std::ranges::count_if(sought, [](const std::string& line) { return line.ends_with("needle"); }), hits);
    EXPECT_LT(std::ssize(sought), std::ranges::count(text, '\n'));
  }
}

}  // namespace
}  // namespace culprit::test

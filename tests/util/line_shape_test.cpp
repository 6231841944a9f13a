// What is remembered for a shape of line, held against the plain search.
#include "util/line_shape.hpp"

#include <gmock/gmock.h>

#include <map>
#include <random>

#include "logs/catalog.hpp"
#include "util/line_text.hpp"
#include "util/literal_search.hpp"
#include "util/regex_cache.hpp"
#include "util/shape_cache.hpp"

namespace culprit::test {
namespace {

std::string with_zeros(std::string text) {
  std::ranges::replace_if(text, is_digit, '0');
  return text;
}

TEST(LineShape, IsTheSameWhereOnlyDigitsDiffer) {
  for (std::size_t size = 1; size < 70; ++size) {
    std::string text(size, '5');
    const ShapeKey key = look_up_shape(text);
    for (char& c : text) {
      // These lie next to the digits, or have a digit's low or high bits.
      for (const char other : {'0', '9', '/', ':', '?', 'u', '\0', '\xb5'}) {
        c = other;
        ASSERT_EQ(look_up_shape(text) == look_up_shape(std::string(size, '7')), is_digit(other)) << text;
      }
      c = '5';
    }
    ASSERT_NE(look_up_shape(text + "5"), key);
  }
}

TEST(LineShape, NeverGivesTwoShapesOneKey) {
  std::mt19937 random(17);
  std::map<std::uint64_t, std::string> shapes;
  // There are more shapes than a thread remembers.
  for (int round = 0; round < 20'000; ++round) {
    std::string text(40, '.');
    for (int count = 0; count < 2; ++count) {
      text[random() % text.size()] = "a27"[random() % 3];
    }
    ASSERT_EQ(shapes.try_emplace(look_up_shape(text).shape, with_zeros(text)).first->second, with_zeros(text));
  }
  EXPECT_LT(shapes.size(), 20'000U);
}

TEST(CurrentLine, GivesAKeyOnlyToItsOwnParts) {
  const std::string buffer = "one 1 two 2 three";
  const std::string_view text = buffer;
  {
    const CurrentLine outer(text.substr(4, 7));
    const ShapeKey key = CurrentLine::key_of(text.substr(6, 3));
    EXPECT_EQ(key, (ShapeKey{look_up_shape("9 two 9").shape, 2, 3}));
    EXPECT_EQ(CurrentLine::key_of(text.substr(3, 3)), ShapeKey());
    EXPECT_EQ(CurrentLine::key_of(text.substr(6, 6)), ShapeKey());
    {
      const CurrentLine inner(text.substr(12));
      EXPECT_EQ(CurrentLine::key_of(text.substr(6, 3)), ShapeKey());
    }
    EXPECT_EQ(CurrentLine::key_of(text.substr(6, 3)), key);
  }
  EXPECT_EQ(CurrentLine::key_of(text.substr(6, 3)), ShapeKey());
}

TEST(CachedFind, AgreesWithAPlainSearchInAnyPartOfALine) {
  std::mt19937 random(19);
  for (int round = 0; round < 20'000; ++round) {
    std::string line(round % 100 == 0 ? 3000 : 0, '.');
    for (int count = 0; count < 5; ++count) {
      line += "ab38"[random() % 4];
    }
    const CurrentLine current(line);
    const std::string_view part = std::string_view(line).substr(random() % 3, line.size() - (random() % 3));
    ASSERT_EQ((cached_find<"ab", "bb">(part)), std::min(part.find("ab"), part.find("bb"))) << part;
  }
}

int searches = 0;

std::size_t count_words(std::string_view text) {
  ++searches;
  return count_byte(text, ' ') + 1;
}

TEST(OncePerShape, SearchesOnlyAShapeThatIsNew) {
  EXPECT_EQ(once_per_shape<count_words>("rank 17 waits"), 3U);
  EXPECT_EQ(once_per_shape<count_words>("rank 42 waits"), 3U);
  EXPECT_EQ(searches, 1);
  EXPECT_EQ(once_per_shape<count_words>("rank 4  waits"), 4U);
  EXPECT_EQ(searches, 2);
}

TEST(WindowNeedles, AreFoundByTheirDigitsAndByTheirOwnCatalog) {
  const Catalog plain;
  const Catalog with_site(parse_signatures(
      R"({"patterns": [{"name": "pump", "contains": "coolant pump 17 has stopped", "cause": "exception"}]})",
      "site.json"));
  EXPECT_FALSE(plain.has_window_needle("coolant pump 17 has stopped"));
  EXPECT_FALSE(with_site.has_window_needle("coolant pump 18 has stopped"));
  EXPECT_TRUE(with_site.has_window_needle("coolant pump 17 has stopped"));
  EXPECT_FALSE(plain.has_window_needle("coolant pump 17 has stopped"));
}

TEST(LineText, GivesBackItsTextAndIsEqualOnlyToThat) {
  std::mt19937 random(7);
  std::vector<std::pair<std::string, LineText>> texts;
  for (int round = 0; round < 600; ++round) {
    std::string text(std::array<std::size_t, 3>{0, 20, 3000}.at(random() % 3), '.');
    for (std::size_t count = random() % 4; count > 0; --count) {
      text += std::string_view("a09/:\0", 6)[random() % 6];
    }
    texts.emplace_back(text, text);
  }
  for (const auto& [plain, held] : texts) {
    ASSERT_EQ(held.str(), plain);
    for (const auto& [other_plain, other_held] : texts) {
      ASSERT_EQ(held == other_held, plain == other_plain);
      ASSERT_EQ(std::is_eq(held <=> other_held), plain == other_plain);
      ASSERT_EQ(held.hash() == other_held.hash(), plain == other_plain);
    }
  }
}

TEST(LineText, SharesTheShapeOfLinesThatDifferInDigits) {
  const LineText first(std::string("rank 17 timed out"));
  const LineText second(std::string("rank 42 timed out"));
  EXPECT_EQ(first.shape(), "rank 00 timed out");
  EXPECT_EQ(first.shape().data(), second.shape().data());
}

TEST(LineText, KeepsAnyNumberOfDigits) {
  std::mt19937 random(23);
  for (std::size_t digits = 0; digits < 70; ++digits) {
    for (int round = 0; round < 20; ++round) {
      std::string text;
      for (std::size_t count = 0; count < digits; ++count) {
        text += {"0019"[random() % 4], ','};
      }
      ASSERT_EQ(LineText(text).str(), text);
    }
  }
}

TEST(CachedRegex, AgreesWithThePlainRegex) {
  std::mt19937 random(5);
  for (const char* pattern : {R"(a(\d+) (b?)(\d{2}))", R"(a(1\d*) )", R"(([0-4]+)b)", R"(\x31(a*))"}) {
    const Regex plain(pattern);
    CachedRegex cached(pattern);
    for (int round = 0; round < 5000; ++round) {
      std::string text(16 * (random() % 3), '.');
      text += std::array{"a## b##", "a# ###b", "##aa#b"}.at(random() % 3);
      for (char& c : text) {
        c = c == '#' ? "0159/:"[random() % 6] : c;
      }
      ASSERT_EQ(cached.find(text), plain.find(text)) << pattern << " in " << text;
    }
  }
}

}  // namespace
}  // namespace culprit::test

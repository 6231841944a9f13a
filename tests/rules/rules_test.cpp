// What every rule must have.
#include "rules/rules.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

bool has_test(const std::string& rule, const std::string& verb) {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  std::string suite_name = rule;
  std::erase(suite_name, '-');
  for (int s = 0; s < all.total_test_suite_count(); ++s) {
    const testing::TestSuite& suite = *all.GetTestSuite(s);
    for (int t = 0; lower_case(suite.name()) == suite_name && t < suite.total_test_count(); ++t) {
      if (std::string_view(suite.GetTestInfo(t)->name()).starts_with(verb)) {
        return true;
      }
    }
  }
  return false;
}

template <typename Rules>
void expect_complete(Rules rules, const std::string& folder) {
  const std::string index = read_text(source_path("docs/verdict.md"));
  for (const auto& rule : rules) {
    const std::string name(rule.name);
    std::string file = fmt::format("src/rules/{}/{}.cpp", folder, name);
    std::ranges::replace(file, '-', '_');
    EXPECT_TRUE(exists(source_path(file))) << "put it in " << file;
    EXPECT_TRUE(read_text(source_path(fmt::format("docs/rules/{}.md", name))).starts_with("# " + name))
        << "write docs/rules/" << name << ".md, which begins '# " << name << "'";
    EXPECT_TRUE(contains(index, fmt::format("(rules/{}.md)", name)))
        << "run tools/docs/generate.py, which lists " << name << " in docs/verdict.md";
    EXPECT_TRUE(has_test(name, "Fires") && has_test(name, "Spares"))
        << name << " needs a test named Fires... and one named Spares..., in a suite of its name in CamelCase";
  }
}

TEST(Rules, EachHasAFileAPageACaseAndANearMiss) {
  expect_complete(culprit_rules(), "culprit");
  expect_complete(failure_rules(), "failure");
  expect_complete(cause_rules(), "cause");
}

TEST(Decisions, KeepTheRulesThatLost) {
  const Diagnosis diagnosis = analyze_log(banners(0, 3, 4) + timeouts({0, 1, 3}) + dump_signal(2, 9, 9));
  EXPECT_EQ(diagnosis.decisions.size(), culprit_rules().size() + failure_rules().size() + cause_rules().size());
  EXPECT_EQ(outcome_of(diagnosis, "absent-rank"), "chosen");
  EXPECT_EQ(outcome_of(diagnosis, "silent-rank"), "outranked");
  EXPECT_EQ(outcome_of(diagnosis, "own-failure"), "declined");
  EXPECT_THAT(diagnosis.decisions, testing::Each(testing::Field(&Decision::reason, testing::Not(testing::IsEmpty()))));
}

}  // namespace
}  // namespace culprit::test

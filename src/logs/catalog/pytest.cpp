// pytest, in whose log each test is a job of its own.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

using Kind = TestMark::Kind;

std::optional<Event> mark(Kind kind, std::string_view name = "") { return TestMark{kind, clip(name, 200)}; }

Kind outcome_of(std::string_view outcome) {
  if (outcome.empty()) {
    return Kind::begins;
  }
  return outcome == "FAILED" || outcome == "ERROR" ? Kind::failed : Kind::passed;
}

std::optional<Event> yield_outcome(const Match& match) { return mark(outcome_of(match[1])); }

}  // namespace

std::vector<Pattern> pytest_patterns() {
  // With -s the test's output comes between its name and its outcome.
  constexpr std::string_view lone_outcome = R"(^(PASSED|FAILED)(?: +\[[ \d.]+[%s]\])*$)";
  return {
      {.id = "pytest-test",
       .needle = ".py::",
       .regex = R"(^([\w./-]+\.py::[\w:]+(?:\[\S*\])?)(?: +(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b| |$))",
       .yield = [](const Match& match) { return mark(outcome_of(match[2]), match[1]); },
       .frequency = Frequency::routine,
       .samples = {"tests/test_ddp.py::TestDdp::test_sync[2] PASSED [ 10%]", "tests/test_ddp.py::test_sync "},
       .near_misses = {"FAILED tests/test_ddp.py::test_sync - RuntimeError"}},
      {.id = "pytest-passed",
       .needle = "PASSED",
       .regex = lone_outcome,
       .yield = yield_outcome,
       .frequency = Frequency::routine,
       .samples = {"PASSED   [ 50%]"}},
      {.id = "pytest-failed",
       .needle = "FAILED",
       .regex = lone_outcome,
       .yield = yield_outcome,
       .frequency = Frequency::routine,
       .samples = {"FAILED"},
       .near_misses = {"train.py FAILED"}},
      {.id = "pytest-section",
       .needle = "___ ",
       .regex = R"(^_{3,} ((?:\w+\.)?test\S*) _{3,}$)",
       .yield = [](const Match& match) { return mark(Kind::begins, match[1]); },
       .frequency = Frequency::routine,
       .samples = {"______________ TestDdp.test_sync[2] ______________"}},
      {.id = "pytest-failures",
       .needle = "== FAILURES ==",
       .yield = [](const Match&) { return mark(Kind::failures_follow); },
       .samples = {"=========== FAILURES ==========="}},
      {.id = "pytest-passes",
       .needle = "=== PASSES ==",
       .yield = [](const Match&) { return mark(Kind::passes_follow); },
       .samples = {"=========== PASSES ==========="}},
  };
}

}  // namespace culprit

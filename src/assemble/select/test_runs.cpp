#include "assemble/select/test_runs.hpp"

#include <utility>

#include "timeline/extent.hpp"

namespace culprit {
namespace {

using Kind = TestMark::Kind;

class TestSplitter {
 public:
  TestSplitter(AttributedLog& log, std::vector<TestRun>& runs) : log_(log), runs_(runs) {}

  void split() {
    const std::vector<AttributedLine> lines = std::exchange(log_.lines, {});
    for (const AttributedLine& line : lines) {
      if (const auto* mark = line.get<TestMark>()) {
        apply(*mark, line);
      } else {
        lines_.push_back(line);
      }
    }
    close(in_passes_);
    measure_extent(log_);
  }

 private:
  void apply(const TestMark& mark, const AttributedLine& line) {
    if (mark.kind == Kind::passed || mark.kind == Kind::failed) {
      name_ = mark.name.empty() ? name_ : mark.name;
      close(mark.kind == Kind::passed);
      // The mark shows that there was a job here, even if every test passed.
      log_.lines.assign(1, line);
      return;
    }
    close(in_passes_);
    name_ = mark.name;
    in_passes_ = mark.kind == Kind::begins ? in_passes_ : mark.kind == Kind::passes_follow;
  }

  void close(bool passed) {
    AttributedLog part = log_;
    part.lines = std::exchange(lines_, {});
    measure_extent(part);
    std::string name = std::exchange(name_, "");
    const bool has_error =
        part.any([](const Event& event) { return is_worker_error(event) || is_any<WorkerExit>(event); });
    if (passed || !has_error || name.empty()) {
      return;
    }
    // A failed test's output can appear under its name, and again in pytest's failures section.
    if (const auto same = std::ranges::find_if(runs_, [&](const TestRun& run) { return is_same_test(run.name, name); });
        same == runs_.end()) {
      runs_.push_back({std::move(name), std::move(part)});
    }
  }

  /// "tests/a.py::TestDdp::test_x" heads its section as "TestDdp.test_x".
  static bool is_same_test(std::string full, const std::string& heading) {
    for (std::size_t at = full.find("::"); at != std::string::npos; at = full.find("::")) {
      full.replace(at, 2, ".");
    }
    return full.ends_with(".py." + heading);
  }

  AttributedLog& log_;
  std::vector<TestRun>& runs_;
  std::vector<AttributedLine> lines_;
  std::string name_;
  bool in_passes_ = false;
};

}  // namespace

std::vector<TestRun> take_tests(AttemptLogs& logs) {
  std::vector<TestRun> runs;
  for (AttributedLog& log : logs) {
    const bool names_a_test =
        log.has_kind(is_any<TestMark>) && std::ranges::any_of(log.lines, [](const AttributedLine& line) {
          return line.get<TestMark>() != nullptr && !line.get<TestMark>()->name.empty();
        });
    if (names_a_test) {
      TestSplitter(log, runs).split();
    }
  }
  return runs;
}

}  // namespace culprit

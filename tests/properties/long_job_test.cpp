// A recorded job is given a past, in ways that cannot change the answer.
#include <gmock/gmock.h>

#include <random>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"
#include "util/regex.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

class WithAPast : public testing::TestWithParam<Case> {};

std::string answer_of(const Files& files) {
  const Diagnosis diagnosis = analyze_files(files);
  return fmt::format("{}, {}, {} ranks, after step {}", verdict_of(diagnosis), to_string(diagnosis.plan.action),
                     diagnosis.world_size.value_or(0), diagnosis.timeline.last_step.value_or(0));
}

/// Where the lines of a log's steps begin and end, up to its first trouble.
struct Steps {
  std::size_t begin = std::string::npos;
  std::size_t end = 0;
};

Steps find_steps(std::string_view text) {
  static const Regex step(R"(\bstep \d+.*loss)");
  static const Regex trouble(R"(Traceback|rror|ERROR|WARN|\[E|SIG)");
  Steps steps;
  for (std::size_t start = 0, end = text.find('\n'); end != std::string_view::npos;
       start = end + 1, end = text.find('\n', start)) {
    const std::string_view line = text.substr(start, end - start);
    if (step.find(line)) {
      steps = {std::min(steps.begin, start), end + 1};
    } else if (steps.end > 0 && trouble.find(line)) {
      break;
    }
  }
  return steps;
}

/// Calls `change(text, steps)` for each log that has steps, and expects the same answer.
template <typename Change>
void expect_same_answer(const Case& recorded, Change change) {
  Files files = load_folder(recorded.job());
  const std::string expected = answer_of(files);
  for (auto& [name, text] : files) {
    if (const Steps steps = is_dump(text) ? Steps() : find_steps(text); steps.end > 0) {
      change(text, steps);
    }
  }
  EXPECT_EQ(answer_of(files), expected);
}

TEST_P(WithAPast, StepsBuriedInChatterChangeNothing) {
  expect_same_answer(GetParam(), [](std::string& text, const Steps& steps) {
    text.insert(steps.end, chatter(140'000));
    text.insert(0, chatter(90'000));
  });
}

TEST_P(WithAPast, TroubleThatItSurvivedChangesNothing) {
  const std::vector<std::string> troubles = {
      raised("", "ZeroDivisionError: division by zero"),
      "Traceback (most recent call last):\n  File \"sample.py\", line 2, in draw\nRuntimeError: CUDA out of memory.\n",
      "NCCL WARN NET/IB : Got async event : port error\n",
      "NCCL WARN socketProgress: Connection closed by remote peer 192.0.2.1<9>\n",
      "she said that the training was hard, but once training is done it pays\n",
      "compression: rank=48, error feedback on\n",
      "the song peaked at rank 5 of 40 that year\n",
      "converted from a run with world_size=96\n",
      "Counting:  50%|#####     | 5/10 [00:01<00:01, 5.0it/s]\n"};
  std::mt19937 random(std::hash<std::string>()(GetParam().folder.filename()));
  expect_same_answer(GetParam(), [&](std::string& text, const Steps& steps) {
    const std::string first = text.substr(steps.begin, text.find('\n', steps.begin) + 1 - steps.begin);
    const std::string number = "step " + std::string(Regex(R"(step (\d+))").find(first).value()[1]);
    std::string past;
    for (int step = 1; step <= 60; ++step) {
      past += replaced(first, number, fmt::format("step {}", step)) +
              (step < 30 ? troubles[random() % troubles.size()] : "");
    }
    text.insert(steps.begin, past);
  });
}

TEST_P(WithAPast, AnUnfinishedBarAtTheEndChangesNothing) {
  expect_same_answer(GetParam(), [](std::string& text, const Steps&) {
    text += "\rUploading:  40%|####  | 4/10 [00:01<00:02, 3.1it/s]";
  });
}

TEST_P(WithAPast, TheProjectsOwnFilesChangeNothing) {
  Files files = load_folder(GetParam().job());
  const std::string expected = answer_of(files);
  files["conf/model.yaml"] = "world_size: 16\nadapter:\n  rank: 32\n";
  files["launch.sh"] = "echo '[rank40]: " + timeouts({40});
  files["tracker/debug-internal.log"] =
      "Traceback (most recent call last):\n  File \"retry.py\", line 1, in call\nMemoryError\nretried\n";
  files["notes.txt"] = raised("", "RuntimeError: CUDA error: uncorrectable ECC error");
  EXPECT_EQ(answer_of(files), expected);
}

INSTANTIATE_TEST_SUITE_P(Jobs, WithAPast, testing::ValuesIn(recorded_cases()), name_case);

}  // namespace
}  // namespace culprit::test

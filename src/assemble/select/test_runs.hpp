#pragma once

#include <string>
#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

struct TestRun {
  std::string name;
  AttributedLog log;
};

/// Takes the lines of each test out of any pytest logs. Returns the tests that did not pass and printed an error: a
/// test may time out on purpose.
std::vector<TestRun> take_tests(AttemptLogs& logs);

}  // namespace culprit

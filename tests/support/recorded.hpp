#pragma once

#include <gtest/gtest.h>

#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace culprit::test {

/// A job whose answer is known from the fault that was planted in it. testdata/README.md has the format.
struct Case {
  std::filesystem::path folder;
  std::vector<std::string> failures;
  std::vector<std::string> causes;
  std::vector<int> culprits;
  bool decidable = true;
  std::optional<std::set<std::string>> culprit_hosts;
  std::optional<std::map<int, std::string>> stragglers;  ///< Each one's kind.

  std::filesystem::path job() const { return folder / "job"; }
};

inline std::ostream& operator<<(std::ostream& out, const Case& recorded) { return out << recorded.folder.filename(); }

/// Those of testdata/cases and, if CULPRIT_CORPUS names a larger collection, its cases too.
const std::vector<Case>& recorded_cases();

/// The files of testdata/cases/`name`.
Files load_case(const std::string& name);

std::string name_case(const testing::TestParamInfo<Case>& info);

testing::AssertionResult names_no_innocent(const Diagnosis& diagnosis, const Case& recorded);

}  // namespace culprit::test

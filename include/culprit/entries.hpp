#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "culprit/report.hpp"

namespace culprit {

struct EntriesQuery {
  std::vector<int> ranks;           ///< Empty for all.
  std::vector<std::string> groups;  ///< By name or description. If empty, the groups that diverge, or else all.
  int last = 4;                     ///< How many rounds to show before the members diverge.
};

struct Lineup {
  std::vector<Round> rounds;  ///< Group by group, the one that matters most first.
  std::vector<Skipped> skipped;
};

/// Aligns the collectives across ranks, around the point where they diverge. Throws InputError.
Lineup line_up(const std::vector<std::filesystem::path>& paths, const EntriesQuery& query = {},
               const Options& options = {});

void write_text(std::ostream& out, const Lineup& lineup, const TextOptions& options = {});

/// A line of JSON for each round.
void write_json(std::ostream& out, const Lineup& lineup);

}  // namespace culprit

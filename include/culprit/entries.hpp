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
  std::vector<std::string> groups;  ///< By name or description. Empty for those whose members part, or else all.
  int last = 4;                     ///< Rounds before the one at which they part.
};

struct Lineup {
  std::vector<Round> rounds;  ///< Group by group, the one that matters most first.
  std::vector<Skipped> skipped;
};

/// Lines the collectives up across ranks, around the point where they part. Throws InputError.
Lineup line_up(const std::vector<std::filesystem::path>& paths, const EntriesQuery& query = {},
               const Options& options = {});

void write_text(std::ostream& out, const Lineup& lineup, const TextOptions& options = {});

/// A line of JSON for each round.
void write_json(std::ostream& out, const Lineup& lineup);

}  // namespace culprit

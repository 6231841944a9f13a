// What recurs across incidents. docs/history.md describes each field. Later releases may append fields.
#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "culprit/analyze.hpp"
#include "culprit/report.hpp"

namespace culprit {

/// One run that failed.
struct Incident {
  std::string job;  ///< The path that it was read from.
  Attempt attempt;
};

/// A node that is blamed more often than chance explains.
struct Offender {
  std::string host;  ///< As it was last logged.
  std::string node;
  int incidents = 0;
  int runs = 0;       ///< The incidents that it took part in.
  double chance = 0;  ///< At most: that any node would be blamed that often, were the blame dealt out at random.
};

/// Something that two or more incidents share.
struct Recurrence {
  enum class Kind : std::uint8_t { node, gpu, rank, fingerprint };

  Kind kind = Kind::node;
  std::string value;
  int incidents = 0;
};

std::string_view to_string(Recurrence::Kind kind);

struct History {
  std::string summary;
  std::vector<std::string> notes;
  std::vector<Incident> incidents;  ///< In the order given, which is taken for the order in time.
  std::vector<Offender> offenders;
  std::vector<Recurrence> recurring;
  Plan plan;
  std::vector<std::string> next_steps;
  std::vector<Command> commands;
  int jobs = 0;  ///< How many were read, healthy ones too.
  std::vector<Skipped> skipped;
};

/// Each path is one job: a folder, an archive, a digest, a log, or a saved JSON report. One that cannot be read is
/// listed in `History::skipped`. Throws InputError where none can.
History read_history(const std::vector<std::filesystem::path>& jobs, const Options& options = {});

void write_text(std::ostream& out, const History& history, const TextOptions& options = {});
void write_json(std::ostream& out, const History& history);

}  // namespace culprit

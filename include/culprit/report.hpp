// Both reports are valid UTF-8, whatever the logs held.
#pragma once

#include <iosfwd>

#include "culprit/diagnosis.hpp"

namespace culprit {

struct TextOptions {
  bool color = false;
  bool all_ranks = false;  ///< A row for each rank and group, where the default folds ranks to fit one screen.
};

/// The report for a person. Its wording and layout may change between releases.
void write_text(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& options = {});

/// The report for a program; docs/report.schema.json is its schema.
void write_json(std::ostream& out, const Diagnosis& diagnosis);

}  // namespace culprit

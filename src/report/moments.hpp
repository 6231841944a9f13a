#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"

namespace culprit {

/// One row per moment: its time, writer and kind, and the line with its location. Culprits and stragglers are marked.
std::vector<TableRow> table_of_moments(const std::vector<Moment>& moments, const Diagnosis& diagnosis);

/// For a diagnosis that has a story.
void write_story(Page& page, const Diagnosis& diagnosis, const RankStory& story);

}  // namespace culprit

#pragma once

#include <vector>

#include "culprit/diagnosis.hpp"
#include "report/page.hpp"

namespace culprit {

/// A row for each: when, who, what sort, and the line with its place. Culprits and stragglers are marked.
std::vector<TableRow> table_of_moments(const std::vector<Moment>& moments, const Diagnosis& diagnosis);

/// For a diagnosis that has a story.
void write_story(Page& page, const Diagnosis& diagnosis, const RankStory& story);

}  // namespace culprit

#include "advice/last_activity.hpp"

#include <algorithm>

#include "signatures/activities.hpp"
#include "signatures/signature.hpp"

namespace culprit {
namespace {

/// Adds the progress bars of work other than training, if no training step follows them.
void add_last_bars(const Job& job, const std::vector<Report>& reports, std::vector<LastActivity>& lines) {
  for (const Report& bar : reports) {
    if (!is_any<Progress>(bar.event) || is_training_step(bar.event)) {
      continue;
    }
    bool is_last = true;
    job.for_each<Progress>([&](std::optional<Rank>, const Report& step) {
      is_last = is_last && (!is_training_step(step.event) ||
                            (step.source.file == bar.source.file && !bar.source.precedes(step.source)));
    });
    if (is_last) {
      lines.push_back({bar.as<Progress>().side_work, bar.source, bar.source.rank.has_value()});
    }
  }
}

}  // namespace

std::optional<LastActivity> find_last_activity(const Job& job, std::optional<Rank> rank) {
  // Work that is mentioned before the last few lines has most likely ended.
  constexpr std::size_t last_few = 4;
  constexpr std::size_t most_unlabelled = 256;
  const bool takes_unlabelled = rank.value_or(0) == 0;
  std::vector<LastActivity> lines;
  for (const Remark& remark : job.remarks) {
    const bool may_be_ranks = !rank || remark.ranks.empty() || std::ranges::binary_search(remark.ranks, *rank);
    if (remark.follows_last_step && may_be_ranks && (remark.is_labelled ? rank.has_value() : takes_unlabelled)) {
      // A library's stock message may list what a rank could be doing.
      if (const std::string text = remark.source.text.str(); !find_signature(built_in_signatures(), text, true)) {
        lines.push_back({side_work_in(text), remark.source, remark.is_labelled});
      }
    }
  }
  if (rank) {
    add_last_bars(job, job.ranks[*rank].reports, lines);
  }
  if (takes_unlabelled && job.unattributed.size() <= most_unlabelled) {
    add_last_bars(job, job.unattributed, lines);
  }
  std::ranges::stable_sort(lines, std::greater(), [](const LastActivity& line) { return line.source.line; });
  lines.resize(std::min(lines.size(), last_few));
  std::ranges::stable_partition(lines, &LastActivity::is_labelled);
  const auto found = std::ranges::find_if(lines, [](const LastActivity& line) { return line.work != SideWork::none; });
  return found != lines.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace culprit

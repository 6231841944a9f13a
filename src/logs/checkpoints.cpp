#include "logs/checkpoints.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "logs/prefix.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

struct CheckpointWording {
  std::string_view needle;
  bool is_complete = false;
};

// As Megatron, torchtitan, Transformers, DeepSpeed and Accelerate word it. A first letter is left off where it may be
// a capital.
constexpr std::array<CheckpointWording, 9> checkpoint_wordings = {{
    {"aved checkpoint", true},
    {"heckpoint saved", true},
    {"heckpoint written", true},
    {"inished saving the checkpoint", true},
    {"Model weights saved in ", true},
    {"aving checkpoint", false},
    {"aving the checkpoint", false},
    {"aving model checkpoint", false},
    {"Saving current state to ", false},
}};

/// The line that holds the byte at `at`, without its line end.
std::string_view line_around(std::string_view text, std::size_t at) {
  const std::size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  return text.substr(start, text.find('\n', at) - start);
}

/// "Error saving checkpoint", "loading the saved checkpoint" and a traceback's line of code save nothing.
bool denies_saving(std::string_view line, std::size_t needle_at) {
  const std::string lead = lower_case(line.substr(0, needle_at));
  return contains_any(lead,
                      {"error", "fail", "skip", " not ", " no ", "load", "resum", "remov", "delet", "(\"", "(f"}) ||
         contains(lower_case(line.substr(needle_at)), " failed");
}

std::optional<LogTime> time_near(std::string_view text, std::string_view line) {
  constexpr int most_lines_back = 16;
  for (int count = 0; count <= most_lines_back; ++count) {
    const std::optional<LogTime> time = peel(line).time;
    if (time || line.data() == text.data()) {
      return time;
    }
    line = line_around(text, static_cast<std::size_t>(line.data() - text.data()) - 1);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string_view> checkpoint_needles() {
  std::vector<std::string_view> needles(checkpoint_wordings.size());
  std::ranges::transform(checkpoint_wordings, needles.begin(), &CheckpointWording::needle);
  return needles;
}

std::vector<CheckpointLine> find_checkpoints(std::string_view before, std::string_view block, std::uint64_t number) {
  const std::string joined = std::string(before).append(block);
  const std::string_view text = joined;
  std::vector<std::pair<std::size_t, bool>> hits;
  for (const auto& [needle, is_complete] : checkpoint_wordings) {
    const std::size_t start = before.size() - std::min(before.size(), needle.size() - 1);
    for (std::size_t at = text.find(needle, start); at != std::string_view::npos; at = text.find(needle, at + 1)) {
      hits.emplace_back(at, is_complete);
    }
  }
  std::ranges::sort(hits);
  std::vector<CheckpointLine> found;
  std::size_t counted_to = before.size();
  for (const auto& [at, is_complete] : hits) {
    if (at > counted_to) {
      number += count_line_ends(text.substr(counted_to, at - counted_to));
      counted_to = at;
    }
    const std::string_view line = line_around(text, at);
    if (!denies_saving(line, at - static_cast<std::size_t>(line.data() - text.data()))) {
      found.push_back({number, time_near(text, line), is_complete});
    }
  }
  return found;
}

void keep_checkpoint(const CheckpointLine& line, std::vector<CheckpointLine>& kept) {
  constexpr std::size_t most_kept = 32;
  // Every rank may print the same line.
  if (!kept.empty() && kept.back().is_complete == line.is_complete && kept.back().time == line.time) {
    kept.pop_back();
  } else if (kept.size() == most_kept) {
    kept.erase(kept.begin());
  }
  kept.push_back(line);
}

}  // namespace culprit

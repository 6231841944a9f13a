// Draws the chain of waits: the culprit at the top, and under each box the ranks that wait for it.

#include <algorithm>

#include "report/escape.hpp"
#include "report/html/figures.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr int row_height = 46;
constexpr int box_height = 30;
constexpr int indent = 44;

struct Box {
  const WaitLink* link = nullptr;
  int depth = 1;
};

std::string draw_box(int depth, int row, const std::string& ranks, const std::string& text, bool is_root) {
  const int left = 2 + (depth * indent);
  const int top = 2 + (row * row_height);
  const int width = (9 * static_cast<int>(ranks.size())) + 22;
  return fmt::format(R"(<rect class="box{0}" x="{1}" y="{2}" width="{3}" height="{4}" rx="5"/>)"
                     R"(<text class="cell{0}" x="{5}" y="{6}">{7}</text><text x="{8}" y="{6}">{9}</text>)",
                     is_root ? " culprit" : "", left, top, width, box_height, left + (width / 2), top + 20, ranks,
                     left + width + 12, escape_markup(clip(text, 70)));
}

}  // namespace

std::string draw_chain(const Diagnosis& diagnosis) {
  constexpr std::size_t most_links = 10;
  if (diagnosis.waits.empty()) {
    return "";
  }
  // Each goes straight under what it waits for, so that no arrow crosses a box.
  std::vector<Box> boxes;
  for (std::size_t index = 0; index < std::min(most_links, diagnosis.waits.size()); ++index) {
    const WaitLink& link = diagnosis.waits[index];
    const auto awaited = std::ranges::find_if(boxes, [&](const Box& box) {
      return !link.waits_for.empty() && std::ranges::binary_search(box.link->ranks, link.waits_for.front());
    });
    const int depth = awaited == boxes.end() ? 1 : awaited->depth + 1;
    boxes.insert(awaited == boxes.end() ? awaited : awaited + 1, {&link, depth});
  }
  std::string body = draw_box(0, 0, name_ranks(ranks_in(diagnosis.culprits)), "everyone waits for this", true);
  std::vector<int> row_at_depth(most_links + 1);
  int row = 0;
  for (const Box& box : boxes) {
    row_at_depth[box.depth] = ++row;
    const int x = 22 + ((box.depth - 1) * indent);
    const int tip = 4 + box_height + (row_at_depth[box.depth - 1] * row_height);
    body += fmt::format(R"(<path class="arrow" d="M{} {}H{}V{}m-5 8l5-8l5 8"/>)", x + indent - 20,
                        2 + (row * row_height) + (box_height / 2), x, tip);
    const WaitLink& link = *box.link;
    body += draw_box(box.depth, row, name_ranks(link.ranks),
                     fmt::format("wait{} in {}{}", link.ranks.size() == 1 ? "s" : "", link.operation,
                                 link.group ? " (" + *link.group + ")" : ""),
                     false);
  }
  if (diagnosis.waits.size() > most_links) {
    body += fmt::format(R"(<text x="2" y="{}">and {} further out</text>)", (++row * row_height) + 20,
                        counted(diagnosis.waits.size() - most_links, "link"));
  }
  return wrap_svg((row * row_height) + box_height + 4, "Who waits for whom", body);
}

}  // namespace culprit


#include <algorithm>
#include <span>

#include "culprit/entries.hpp"
#include "report/sections.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Stacks = std::vector<std::vector<std::string>>;

std::string describe_site(const RoundPart& side, Stacks& stacks) {
  std::string text = side.call.call_site.value_or("");
  if (!side.stack.empty()) {
    const auto number = std::ranges::find(stacks, side.stack) - stacks.begin();
    if (number == std::ssize(stacks)) {
      stacks.push_back(side.stack);
    }
    text = fmt::format("[{}] {}", number + 1, text);
  }
  return text;
}

void write_group(Page& page, std::span<const Round> rounds, Stacks& stacks) {
  constexpr std::size_t most_sides = 8;
  const Round& first = rounds.front();
  const bool is_described = first.description && first.description != first.group;
  page.line(fmt::format("Group {}{}", first.group.value_or("of no name"),
                        is_described ? " (" + *first.description + ")" : ""),
            Style::bold);
  std::vector<TableRow> rows = {
      {{"", "seq", "ranks", "state", "operation", "elements", "dtype", "call site"}, Style::faint}};
  for (const Round& round : rounds) {
    const std::string seq = round.seq ? std::to_string(*round.seq) : "-";
    for (std::size_t index = 0; index < round.sides.size(); ++index) {
      const RoundPart& side = round.sides[index];
      if (index < most_sides || side.odd) {
        rows.push_back({{side.odd ? "odd>" : "", index == 0 ? seq : "", fold_numbers(side.call.ranks, 24),
                         spaced(to_string(side.state)), side.call.operation,
                         side.call.elements ? std::to_string(*side.call.elements) : "", side.call.dtype.value_or(""),
                         describe_site(side, stacks)},
                        side.odd ? Style::alert : Style::plain});
      }
    }
    if (round.sides.size() > most_sides) {
      rows.push_back({{"", "", "...", fmt::format("{} sides in all; --format json lists them", round.sides.size())},
                      Style::faint});
    }
  }
  page.table(rows);
}

}  // namespace

void write_text(std::ostream& out, const Lineup& lineup, const TextOptions& options) {
  constexpr std::size_t most_groups = 8;
  constexpr std::size_t most_skipped = 3;
  Page page(out, options.color);
  if (lineup.rounds.empty()) {
    page.line("These files hold no entries of such ranks and groups. Without dumps, they hold only what timed out.");
  }
  Stacks stacks;
  std::size_t groups = 0;
  for (auto first = lineup.rounds.begin(); first != lineup.rounds.end();) {
    const auto end =
        std::find_if(first, lineup.rounds.end(), [&](const Round& round) { return round.group != first->group; });
    if (++groups <= most_groups || options.all_ranks) {
      if (groups > 1) {
        page.blank();
      }
      write_group(page, {first, end}, stacks);
    }
    first = end;
  }
  if (groups > most_groups && !options.all_ranks) {
    page.blank();
    page.line(fmt::format("And {}; --group picks one, and --all-groups shows all.",
                          counted(groups - most_groups, "more group")));
  }
  for (std::size_t index = 0; index < stacks.size(); ++index) {
    write_heading(page, fmt::format("Stack [{}], the innermost frame first", index + 1));
    for (const std::string& frame : stacks[index]) {
      page.line("  " + frame);
    }
  }
  write_skipped(page, lineup.skipped, most_skipped);
}

}  // namespace culprit

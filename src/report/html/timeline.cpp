// The last collectives of one group. They take milliseconds and the wait takes minutes, so the axis is broken.

#include <algorithm>

#include "report/escape.hpp"
#include "report/html/figures.hpp"
#include "report/phrases.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using State = RoundPart::State;

constexpr int lane_height = 24;
constexpr int axis_left = 380;
constexpr int axis_break = 800;
constexpr int axis_right = figure_width - 10;
constexpr int header_height = 44;

struct Axis {
  std::optional<std::int64_t> first;
  std::int64_t last = 0;

  /// Logs give no issue times, so their operations are all drawn at the break in the axis.
  int x_of(std::optional<std::int64_t> time) const {
    if (!time || !first) {
      return axis_break - 20;
    }
    const std::int64_t span = std::max<std::int64_t>(last - *first, 1);
    return axis_left +
           static_cast<int>((axis_break - 20 - axis_left) * std::clamp<std::int64_t>(*time - *first, 0, span) / span);
  }
};

Axis find_axis(const std::vector<Round>& rounds) {
  Axis axis;
  for (const Round& round : rounds) {
    for (const RoundPart& side : round.sides) {
      if (side.issued_ms) {
        axis.first = std::min(axis.first.value_or(*side.issued_ms), *side.issued_ms);
        axis.last = std::max({axis.last, *side.issued_ms, side.completed_ms.value_or(0)});
      }
    }
  }
  return axis;
}

std::string draw_side(const Round& round, const RoundPart& side, const Axis& axis, int top) {
  const std::string number = round.seq ? fmt::format("#{} ", *round.seq) : "";
  std::string text = fmt::format(
      R"(<text x="0" y="{0}"{1}>{2}</text><text x="190" y="{0}"{1}>{3}</text>)", top + 14,
      side.odd ? R"( class="odd")" : "",
      escape_markup(clip(number + side.call.operation +
                             (round.parts && round.sides.size() > 1 ? " " + side.call.dtype.value_or("") : ""),
                         24)),
      (side.call.ranks.size() == 1 ? "rank " : "ranks ") + fold_numbers(side.call.ranks, 16));
  const int left = axis.x_of(side.issued_ms);
  if (side.state == State::completed) {
    return text + fmt::format(R"(<rect class="done" x="{}" y="{}" width="{}" height="14"/>)", left, top + 2,
                              std::max(3, side.completed_ms ? axis.x_of(side.completed_ms) - left : 0));
  }
  if (side.state == State::started || side.state == State::scheduled) {
    text += fmt::format(R"(<rect class="open" x="{}" y="{}" width="{}" height="18"/>)", left, top, axis_right - left);
  }
  const std::string_view state = side.state == State::unknown ? "no record" : "never issued";
  return text + fmt::format(R"(<text x="{}" y="{}"{}>{}</text>)", axis_break + 14, top + 14,
                            side.odd ? R"( class="odd")" : "",
                            side.state <= State::scheduled ? "never finished" : state);
}

}  // namespace

std::string draw_timeline(const Diagnosis& diagnosis) {
  constexpr std::size_t most_sides = 4;
  const std::vector<Round>& rounds = diagnosis.last_rounds;
  if (rounds.empty()) {
    return "";
  }
  const Axis axis = find_axis(rounds);
  std::string body;
  int top = header_height;
  for (const Round& round : rounds) {
    for (std::size_t index = 0; index < round.sides.size(); ++index) {
      if (index < most_sides || (round.sides[index].odd && index < 2 * most_sides)) {
        body += draw_side(round, round.sides[index], axis, top);
        const std::vector<int>& ranks = round.sides[index].call.ranks;
        if (const auto slow = std::ranges::find_if(ranks, [&](int rank) { return is_straggler(diagnosis, rank); });
            slow != ranks.end() && round.sides[index].state == State::completed) {
          body += fmt::format(R"(<text x="{}" y="{}" class="odd">straggler: rank {}</text>)", axis_break + 14, top + 14,
                              *slow);
        }
        top += lane_height;
      }
    }
  }
  const Timeline& times = diagnosis.timeline;
  body += fmt::format(R"(<text x="0" y="32" class="axis">group {}</text>)",
                      escape_markup(clip(rounds.front().description.value_or("of no name"), 40)));
  if (axis.first) {
    body += fmt::format(R"(<text x="{}" y="32" class="axis">the last {:.2f} s of work</text>)", axis_left,
                        static_cast<double>(axis.last - *axis.first) / 1000);
  }
  if (diagnosis.failure != Failure::none) {
    body +=
        fmt::format(R"(<path class="break" d="M{0} 20V{1}M{2} 20V{1}"/>)"
                    R"(<text x="{3}" y="14" class="axis" text-anchor="end">{4}</text>)"
                    R"(<text x="{2}" y="14" class="odd" text-anchor="end">{5}</text>)"
                    R"(<text x="{6}" y="32" class="axis" text-anchor="end">{7}</text>)",
                    axis_break, top, axis_right, axis_break,
                    times.stuck_since ? "stuck since " + escape_markup(*times.stuck_since) : "",
                    spaced(to_string(diagnosis.failure)), axis_right - 6, escape_markup(times.noticed_at.value_or("")));
  }
  return wrap_svg(top + 4, "The last collectives and the failure", body);
}

}  // namespace culprit

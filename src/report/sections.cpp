#include "report/sections.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "util/format.hpp"

namespace culprit {
namespace {

/// Drops the parts of a message that say nothing, or mislead as a rank within a group does, so that its numbers fit.
std::string shorten(std::string text) {
  struct Filler {
    std::string_view from;
    std::string_view until;
    std::string_view replacement;
  };
  constexpr std::array<Filler, 6> fillers = {{
      {"[PG ", "] ", ""},
      {"[PG ", "] ", ""},
      {"[Rank ", "] ", ""},
      {"collective operation timeout: ", "WorkNCCL(", "... "},
      {" due to a collective timeout", "debug info. ", " ... "},
      {" and will start to dump", "debug info. ", " ... "},
  }};
  for (const Filler& filler : fillers) {
    const std::size_t start = text.find(filler.from);
    const std::size_t end = text.find(filler.until, start);
    if (end != std::string::npos && (start == 0 || !filler.replacement.empty())) {
      text.replace(start, end + filler.until.size() - start, filler.replacement);
    }
  }
  return text.substr(0, text.find("This is most likely"));
}

}  // namespace

void write_heading(Page& page, std::string_view heading) {
  page.blank();
  page.line(heading, Style::bold);
}

void write_citations(Page& page, const std::vector<Evidence>& evidence, std::size_t most) {
  constexpr std::size_t widest_place = 32;
  std::vector<TableRow> rows;
  for (std::size_t i = 0; i < std::min(most, evidence.size()); ++i) {
    const Evidence& item = evidence[i];
    std::string place = describe_place(item);
    // A path is never cut, so that it can be pasted; a long one gets a line to itself.
    if (place.size() > widest_place) {
      rows.push_back({{std::exchange(place, "")}});
    }
    const std::string speaker = item.rank && item.line ? fmt::format("[rank{}] ", *item.rank) : "";
    rows.push_back({{place, (item.pattern ? "(pattern " + *item.pattern + ") " : "") + speaker + shorten(item.text)}});
  }
  page.table(rows);
}

void write_steps(Page& page, const std::vector<std::string>& steps, const std::vector<Command>& commands) {
  if (!steps.empty()) {
    write_heading(page, "Next");
  }
  for (int number = 1; const std::string& step : steps) {
    page.paragraph(fmt::format("  {}. ", number), step);
    for (const Command& command : commands) {
      if (command.step == number) {
        page.line("       " + command.text);
      }
    }
    ++number;
  }
}

void write_skipped(Page& page, const std::vector<Skipped>& skipped, std::size_t most) {
  std::map<std::string_view, std::vector<std::string_view>> by_reason;
  for (const Skipped& item : skipped) {
    by_reason[item.reason].push_back(item.file);
  }
  std::size_t lines = 0;
  std::size_t left_out = 0;
  for (const auto& [reason, files] : by_reason) {
    if (++lines > most) {
      left_out += files.size();
    } else {
      const std::string others = files.size() > 1 ? fmt::format(" (and {} more like it)", files.size() - 1) : "";
      page.paragraph("Skipped: ", fmt::format("{}{} {}.", files.front(), others, reason));
    }
  }
  if (left_out > 0) {
    page.line(fmt::format("Skipped: {} more, which --format json lists.", left_out));
  }
}

}  // namespace culprit

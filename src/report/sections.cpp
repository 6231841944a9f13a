#include "report/sections.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// Shortens a message by dropping the parts that say nothing, or that mislead, such as a rank within a group.
std::string shorten(std::string text) {
  struct Filler {
    std::string_view from;
    std::string_view until;
    std::string_view replacement;
  };
  constexpr std::array<Filler, 5> fillers = {{
      {"[PG ", "] ", ""},
      {"[PG ", "] ", ""},
      {"[Rank ", "] ", ""},
      {" due to a collective timeout", "debug info. ", " ... "},
      {" and will start to dump", "debug info. ", " ... "},
  }};
  for (const Filler& filler : fillers) {
    const std::size_t start = text.find(filler.from);
    const std::size_t end = text.find(filler.until, start);
    if (end != std::string::npos && (start == 0 || !filler.replacement.empty())) {
      text.replace(start, end + filler.until.size() - start, filler.replacement);
      text.erase(0, text.find_first_not_of(' '));
    }
  }
  return text.substr(0, std::min(text.find("This is most likely"), text.find(" This typically indicates a NCCL/CUDA")));
}

/// "[rank3, group dp] ", without what the line says itself.
std::string name_speaker(const Evidence& item) {
  const bool names_rank =
      item.rank && item.line && (item.group || !contains(item.text, fmt::format("[rank {}]", *item.rank)));
  std::string label = names_rank ? fmt::format("rank{}", *item.rank) : "";
  if (item.group) {
    label += (label.empty() ? "" : ", ") + (item.group == "default" ? "default group" : "group " + *item.group);
  }
  return label.empty() ? "" : "[" + label + "] ";
}

}  // namespace

std::string quote(const Evidence& item) {
  return (item.pattern ? "(pattern " + *item.pattern + ") " : "") + shorten(item.text);
}

void write_leads(Page& page, const Diagnosis& diagnosis, std::size_t most) {
  for (std::size_t index = 0; index < std::min(most, diagnosis.leads.size()); ++index) {
    const Lead& lead = diagnosis.leads[index];
    page.paragraph("  - ", lead.text);
    for (const Evidence& item : lead.evidence) {
      if (is_about_its_line(lead) || (item.line && !is_among(item, diagnosis.evidence))) {
        page.paragraph("      ", fmt::format("{}  {}", describe_place(item), quote(item)));
      }
    }
  }
}

bool is_among(const Evidence& item, const std::vector<Evidence>& evidence) {
  return std::ranges::any_of(evidence,
                             [&](const Evidence& other) { return other.file == item.file && other.line == item.line; });
}

void write_heading(Page& page, std::string_view heading) {
  page.blank();
  page.line(heading, Style::bold);
}

void write_citations(Page& page, const std::vector<Evidence>& evidence, std::size_t most) {
  constexpr std::size_t widest_place = 32;
  constexpr std::size_t longest_other = 420;
  std::vector<TableRow> rows;
  for (std::size_t i = 0; i < std::min(most, evidence.size()); ++i) {
    const Evidence& item = evidence[i];
    std::string place = describe_place(item);
    // A path is never cut, so that it can be pasted; a long one gets a line to itself.
    if (place.size() > widest_place) {
      rows.push_back({{std::exchange(place, "")}});
    }
    // The first is the decisive one.
    rows.push_back({{place, name_speaker(item) + (i == 0 ? quote(item) : clip(quote(item), longest_other))}});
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

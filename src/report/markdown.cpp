
#include <ostream>
#include <sstream>

#include "culprit/report.hpp"
#include "report/escape.hpp"
#include "report/moments.hpp"
#include "report/rank_table.hpp"
#include "report/sections.hpp"
#include "report/step_times.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

constexpr std::size_t most_listed_items = 8;

/// Tables go in a code block, because chat tools do not render Markdown tables.
template <typename Writer>
void write_block(std::ostream& out, std::string_view heading, Writer write) {
  std::ostringstream text;
  Page page(text, false);
  write(page);
  if (!text.view().empty()) {
    out << "\n**" << heading << "**\n\n" << fence(text.view());
  }
}

void write_next(std::ostream& out, const Diagnosis& diagnosis) {
  out << (diagnosis.next_steps.empty() ? "" : "\n**Next**\n");
  for (int number = 1; const std::string& step : diagnosis.next_steps) {
    std::string commands;
    for (const Command& command : diagnosis.commands) {
      commands += command.step == number ? command.text + "\n" : "";
    }
    out << fmt::format("\n{}. {}\n", number++, escape_markdown(step));
    out << (commands.empty() ? "" : "\n" + fence(commands, "sh"));
  }
}

}  // namespace

void write_markdown(std::ostream& out, const Diagnosis& diagnosis) {
  out << "**" << escape_markdown(diagnosis.summary) << "**\n\n";
  for (const TableRow& row : describe_verdict(diagnosis)) {
    if (diagnosis.failure != Failure::none || row.cells.front() == "failure") {
      out << fmt::format("- **{}** {}\n", row.cells.front(), escape_markdown(row.cells.back()));
    }
  }
  for (const std::string& note : diagnosis.notes) {
    out << '\n' << escape_markdown(note) << '\n';
  }
  if (diagnosis.story) {
    write_block(out, fmt::format("Rank {}", diagnosis.story->rank),
                [&](Page& page) { write_story(page, diagnosis, *diagnosis.story); });
  }
  write_block(out, heading_of_leads(diagnosis), [&](Page& page) { write_leads(page, diagnosis, most_listed_items); });
  if (diagnosis.failure != Failure::none && !diagnosis.ranks.empty()) {
    write_block(out, "Ranks", [&](Page& page) { page.table(folded_rank_table(diagnosis)); });
  }
  write_block(out, "The calls", [&](Page& page) { page.table(table_of_calls(diagnosis.calls)); });
  write_block(out, "Chain of waits",
              [&](Page& page) { page.table(table_of_waits(diagnosis.waits, most_listed_items)); });
  write_block(out, "Evidence", [&](Page& page) { write_citations(page, diagnosis.evidence, most_listed_items); });
  if (const std::optional<LastWords>& words = diagnosis.last_words) {
    write_block(out, fmt::format("Last words of rank {}", words->rank),
                [&](Page& page) { write_citations(page, words->lines, most_listed_items); });
  }
  out << (diagnosis.stragglers.empty() ? "" : "\n**Stragglers**\n\n");
  for (std::size_t index = 0; index < std::min(most_listed_items, diagnosis.stragglers.size()); ++index) {
    out << "- " << escape_markdown(describe_straggler(diagnosis.stragglers[index])) << '\n';
  }
  write_block(out, "Step time, the slowest first",
              [&](Page& page) { page.table(table_of_step_times(diagnosis, most_listed_items)); });
  write_next(out, diagnosis);
  out << '\n' << escape_markdown(describe_coverage(diagnosis)) << '\n';
  write_block(out, "Not read", [&](Page& page) { write_skipped(page, diagnosis.skipped, most_listed_items); });
}

}  // namespace culprit

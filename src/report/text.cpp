
#include "util/text.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <sstream>
#include <utility>

#include "culprit/report.hpp"
#include "report/moments.hpp"
#include "report/page.hpp"
#include "report/phrases.hpp"
#include "report/rank_table.hpp"
#include "report/sections.hpp"
#include "report/step_times.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

/// How much of each part is shown. The JSON has everything.
struct Room {
  std::size_t notes;
  std::size_t rows;  ///< Of the chain of waits, and of the ranks' progress.
  std::size_t citations;
  std::size_t last_lines;
  std::size_t stragglers;
  std::size_t attempts;
  std::size_t skipped;
  std::size_t leads;
};

constexpr std::ptrdiff_t screen_height = 50;
constexpr std::array<Room, 5> rooms = {{{4, 4, 5, 3, 3, 3, 3, 4},
                                        {4, 3, 3, 2, 2, 2, 2, 3},
                                        {3, 2, 3, 1, 1, 2, 1, 2},
                                        {2, 0, 2, 0, 0, 0, 1, 2},
                                        {1, 0, 1, 0, 0, 0, 0, 1}}};

void write_verdict(Page& page, const Diagnosis& diagnosis, std::size_t most_notes) {
  page.headline(diagnosis.summary);
  for (std::size_t i = 0; i < std::min(most_notes, diagnosis.notes.size()); ++i) {
    page.paragraph("", diagnosis.notes[i]);
  }
  if (diagnosis.failure == Failure::none) {
    return;
  }
  page.blank();
  page.table(describe_verdict(diagnosis));
}

void write_attempts(Page& page, const Diagnosis& diagnosis, std::size_t most_attempts) {
  const std::vector<Attempt>& attempts = diagnosis.attempts;
  if (attempts.size() < 2) {
    return;
  }
  page.blank();
  page.line(fmt::format("{} (the report is of {}; --attempt N picks another)",
                        attempts.front().test ? "Tests that failed" : "Attempts", diagnosis.attempt),
            Style::bold);
  std::vector<TableRow> rows;
  for (std::size_t i = attempts.size() - std::min(attempts.size(), most_attempts); i < attempts.size(); ++i) {
    const Attempt& attempt = attempts[i];
    rows.push_back({{std::to_string(attempt.attempt), spaced(to_string(attempt.failure)),
                     (attempt.test ? *attempt.test + ": " : "") + attempt.summary}});
  }
  page.table(rows);
}

void write_waits(Page& page, const Diagnosis& diagnosis, std::size_t most_links) {
  // One link says no more than the first sentence did.
  if (diagnosis.waits.size() < 2 || most_links == 0) {
    return;
  }
  write_heading(page, "Chain of waits");
  page.table(table_of_waits(diagnosis.waits, most_links));
}

void write_calls(Page& page, const Diagnosis& diagnosis) {
  if (diagnosis.calls.empty()) {
    return;
  }
  write_heading(page, "The calls");
  page.table(table_of_calls(diagnosis.calls));
}

void write_last_words(Page& page, const Diagnosis& diagnosis, std::size_t most) {
  const std::optional<LastWords>& words = diagnosis.last_words;
  // The last lines of a rank that raised are its traceback.
  const bool raised =
      diagnosis.failure == Failure::rank_crash && (diagnosis.cause == Cause::exception || diagnosis.known_error);
  if (!words || most == 0 || raised) {
    return;
  }
  const bool is_cited = std::ranges::any_of(diagnosis.evidence, [&](const Evidence& evidence) {
    return evidence.rank == words->rank && contains(evidence.text, words->collective.value_or("\n"));
  });
  std::vector<Evidence> lines(words->lines.end() - static_cast<std::ptrdiff_t>(std::min(most, words->lines.size())),
                              words->lines.end());
  std::erase_if(lines, [&](const Evidence& line) {
    return is_among(line, diagnosis.evidence) ||
           std::ranges::any_of(diagnosis.leads, [&](const Lead& lead) { return is_among(line, lead.evidence); });
  });
  if ((is_cited || !words->collective) && (lines.empty() || lines.back().line != words->lines.back().line)) {
    return;
  }
  write_heading(page, fmt::format("Last words of rank {}", words->rank));
  if (words->collective && !is_cited) {
    page.table({{{"last issued: " + *words->collective + (words->call_site ? ", " + *words->call_site : "")}}});
  }
  for (Evidence& line : lines) {
    line.rank.reset();
  }
  write_citations(page, lines, most);
}

/// Only for jobs without dumps. With dumps, the table of ranks says more.
void write_progress(Page& page, const Diagnosis& diagnosis, std::size_t most) {
  std::map<std::pair<std::optional<std::int64_t>, std::optional<std::string>>, std::vector<int>> alike;
  std::size_t speakers = 0;
  for (const RankStatus& status : diagnosis.ranks) {
    if (diagnosis.coverage.dumps == 0 && (status.progress.step || status.progress.collective)) {
      alike[{status.progress.step, status.progress.collective}].push_back(status.rank);
      ++speakers;
    }
  }
  if (speakers < 2 || most == 0) {
    return;
  }
  write_heading(page, "Last sign of progress");
  std::vector<TableRow> rows;
  for (const auto& [progress, ranks] : alike) {
    if (rows.size() == most) {
      rows.push_back({{fmt::format("and {} more, further on", alike.size() - most)}, Style::faint});
      break;
    }
    const auto& [step, collective] = progress;
    const std::optional<std::string>& time =
        std::ranges::find(diagnosis.ranks, ranks.front(), &RankStatus::rank)->progress.time;
    const std::string at_step = step ? fmt::format("step {}{}", *step, time ? " at " + *time : "") : "";
    rows.push_back({{name_ranks(ranks), at_step + (step && collective ? "; " : "") + collective.value_or("")}});
  }
  page.table(rows);
}

void write_stragglers(Page& page, const Diagnosis& diagnosis, std::size_t most) {
  const std::vector<Straggler>& stragglers = diagnosis.stragglers;
  if (stragglers.empty()) {
    return;
  }
  write_heading(page, stragglers.size() > most
                          ? fmt::format("Stragglers ({}; --format json lists them)", stragglers.size())
                          : "Stragglers");
  for (std::size_t i = 0; i < std::min(most, stragglers.size()); ++i) {
    page.paragraph("  ", describe_straggler(stragglers[i]));
    write_citations(page, stragglers[i].evidence, most > 1 ? 2 : 0);
  }
}

void write_decisions(Page& page, const std::vector<Decision>& decisions) {
  constexpr std::array headings = {"Why: who held the job up", "Why: what ended it", "Why: the culprit's cause"};
  for (const Question question : {Question::culprit, Question::failure, Question::cause}) {
    std::vector<TableRow> rows;
    for (const Decision::Outcome outcome :
         {Decision::Outcome::chosen, Decision::Outcome::outranked, Decision::Outcome::declined}) {
      for (const Decision& decision : decisions) {
        if (decision.question == question && decision.outcome == outcome) {
          rows.push_back({{decision.rule, std::string(to_string(outcome)), decision.reason},
                          outcome == Decision::Outcome::declined ? Style::faint : Style::plain});
        }
      }
    }
    write_heading(page, headings.at(static_cast<std::size_t>(question)));
    page.table(rows);
  }
}

void write_report(Page& page, const Diagnosis& diagnosis, const Room& room, bool all_ranks) {
  const bool failed = diagnosis.failure != Failure::none;
  write_verdict(page, diagnosis, room.notes);
  if (!diagnosis.leads.empty()) {
    write_heading(page, heading_of_leads(diagnosis));
    write_leads(page, diagnosis, room.leads);
  }
  if (all_ranks || (failed && has_counters(diagnosis))) {
    page.blank();
    page.table(all_ranks ? full_rank_table(diagnosis) : folded_rank_table(diagnosis));
  }
  write_calls(page, diagnosis);
  write_waits(page, diagnosis, room.rows);
  write_progress(page, diagnosis, room.rows);
  if (!diagnosis.evidence.empty()) {
    write_heading(page, "Evidence");
    std::vector<Evidence> evidence = diagnosis.evidence;
    const auto is_under_a_lead = [&](const Evidence& line) {
      return std::ranges::any_of(diagnosis.leads | std::views::take(room.leads), [&](const Lead& lead) {
        return is_about_its_line(lead) && is_among(line, lead.evidence);
      });
    };
    evidence.erase(std::remove_if(evidence.begin() + 1, evidence.end(), is_under_a_lead), evidence.end());
    write_citations(page, evidence, room.citations);
  }
  write_last_words(page, diagnosis, room.last_lines);
  write_stragglers(page, diagnosis, room.stragglers);
  if (const std::vector<TableRow> rows = table_of_step_times(diagnosis, room.rows); !rows.empty()) {
    write_heading(page, "Step time, the slowest first");
    page.table(rows);
  }
  write_attempts(page, diagnosis, room.attempts);
  write_steps(page, diagnosis.next_steps, diagnosis.commands);
  page.blank();
  page.paragraph("", describe_coverage(diagnosis));
  write_skipped(page, diagnosis.skipped, room.skipped);
}

}  // namespace

void write_text(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& options) {
  std::ostringstream text;
  for (const Room& room : rooms) {
    text.str("");
    Page page(text, options.color);
    if (diagnosis.story) {
      write_story(page, diagnosis, *diagnosis.story);
      break;
    }
    write_report(page, diagnosis, room, options.all_ranks);
    if (options.all_ranks || std::ranges::count(text.view(), '\n') <= screen_height) {
      break;
    }
  }
  out << text.view();
  if (options.why) {
    Page page(out, options.color);
    write_decisions(page, diagnosis.decisions);
  }
}

}  // namespace culprit

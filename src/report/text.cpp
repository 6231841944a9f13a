#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "culprit/report.hpp"
#include "report/page.hpp"
#include "report/rank_table.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// These keep the report to one screen at any size. The JSON has everything.
constexpr std::size_t most_notes = 4;
constexpr std::size_t most_links = 4;
constexpr std::size_t most_citations = 5;
constexpr std::size_t most_attempts = 3;
constexpr std::size_t most_skipped = 3;

std::string spaced(std::string_view word) {
  std::string text(word);
  std::ranges::replace(text, '_', ' ');
  return text;
}

std::string_view explain(Cause cause) {
  switch (cause) {
    case Cause::host_stall:
      return "host stall: alive, but issued no collective";
    case Cause::early_exit:
      return "early exit: left while the others had work to do";
    case Cause::collective_mismatch:
      return "collective mismatch: the ranks made different calls";
    case Cause::deadlock:
      return "deadlock: ranks wait for one another";
    case Cause::exception:
      return "exception in the job's code";
    case Cause::out_of_memory:
      return "out of memory";
    case Cause::killed:
      return "killed: a signal or a lost node took the process";
    case Cause::gpu_stall:
      return "GPU stall: the work was issued, and the GPU did not get through it";
    case Cause::gpu_fault:
      return "GPU fault: a CUDA error";
    case Cause::process_stall:
      return "process stall: the whole process froze";
    case Cause::straggler:
      return "straggler: it came, but too late";
    case Cause::fabric:
      return "fabric: the ranks were there, and the transport failed";
    case Cause::unknown:
    case Cause::none:
      break;
  }
  return "not in these files";
}

std::string describe_failure(const Diagnosis& diagnosis) {
  const Timeline& timeline = diagnosis.timeline;
  std::string text = spaced(to_string(diagnosis.failure));
  if (timeline.noticed_at) {
    text += (diagnosis.failure == Failure::hang ? ", stopped at " : " at ") + *timeline.noticed_at;
  }
  if (timeline.stuck_since) {
    constexpr std::size_t date_length = std::string_view("12-25 ").size();
    const bool same_day =
        timeline.noticed_at && timeline.noticed_at->starts_with(timeline.stuck_since->substr(0, date_length));
    text += "; stuck since " + timeline.stuck_since->substr(same_day ? date_length : 0);
  }
  if (timeline.last_step) {
    text += fmt::format(", after step {}", *timeline.last_step);
  }
  return text;
}

void write_verdict(Page& page, const Diagnosis& diagnosis) {
  page.headline(diagnosis.summary);
  for (std::size_t i = 0; i < std::min(most_notes, diagnosis.notes.size()); ++i) {
    page.paragraph("", diagnosis.notes[i]);
  }
  if (diagnosis.failure == Failure::none) {
    return;
  }
  page.blank();
  std::vector<TableRow> rows = {{{"failure", describe_failure(diagnosis)}},
                                {{"cause", std::string(explain(diagnosis.cause))}}};
  rows.push_back({{"confidence", fmt::format("{}{}", to_string(diagnosis.confidence),
                                             diagnosis.rule ? " (rule " + *diagnosis.rule + ")" : "")}});
  page.table(rows);
}

void write_attempts(Page& page, const Diagnosis& diagnosis) {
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

void write_waits(Page& page, const Diagnosis& diagnosis) {
  // One link says no more than the first sentence did.
  if (diagnosis.waits.size() < 2) {
    return;
  }
  page.blank();
  page.line("Chain of waits", Style::bold);
  std::vector<TableRow> rows;
  for (const WaitLink& link : diagnosis.waits) {
    if (rows.size() == most_links) {
      rows.push_back(
          {{fmt::format("and {} further out", counted(diagnosis.waits.size() - most_links, "link"))}, Style::faint});
      break;
    }
    rows.push_back({{name_ranks(link.ranks),
                     fmt::format("wait{} for {} in {}{}", link.ranks.size() == 1 ? "s" : "", name_ranks(link.waits_for),
                                 link.operation, link.group ? " (" + *link.group + ")" : "")}});
  }
  page.table(rows);
}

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

void write_evidence(Page& page, const Diagnosis& diagnosis) {
  if (diagnosis.evidence.empty()) {
    return;
  }
  page.blank();
  page.line("Evidence", Style::bold);
  constexpr std::size_t widest_place = 32;
  std::vector<TableRow> rows;
  for (std::size_t i = 0; i < std::min(most_citations, diagnosis.evidence.size()); ++i) {
    const Evidence& evidence = diagnosis.evidence[i];
    std::string place = evidence.line ? fmt::format("{}:{}", evidence.file, *evidence.line) : evidence.file;
    // A path is never cut, so that it can be pasted; a long one gets a line to itself.
    if (place.size() > widest_place) {
      rows.push_back({{std::exchange(place, "")}});
    }
    const std::string speaker = evidence.rank && evidence.line ? fmt::format("[rank{}] ", *evidence.rank) : "";
    rows.push_back(
        {{place, (evidence.pattern ? "(pattern " + *evidence.pattern + ") " : "") + speaker + shorten(evidence.text)}});
  }
  page.table(rows);
}

void write_next_steps(Page& page, const Diagnosis& diagnosis) {
  if (!diagnosis.next_steps.empty()) {
    page.blank();
    page.line("Next", Style::bold);
  }
  for (std::size_t i = 0; i < diagnosis.next_steps.size(); ++i) {
    page.paragraph(fmt::format("  {}. ", i + 1), diagnosis.next_steps[i]);
  }
}

void write_coverage(Page& page, const Diagnosis& diagnosis) {
  const Coverage& coverage = diagnosis.coverage;
  std::string text = "Read " + (coverage.logs == 0 ? "no logs" : counted(coverage.logs, "log"));
  if (coverage.dumps == 0) {
    text += " and no dumps";
  } else {
    text += diagnosis.world_size ? fmt::format(" and {} of {} dumps", coverage.dumps, *diagnosis.world_size)
                                 : " and " + counted(coverage.dumps, "dump");
  }
  if (coverage.logs > 0 && !coverage.ranks_without_log.empty()) {
    text += "; no log of " + name_ranks(coverage.ranks_without_log);
  }
  if (coverage.dumps > 0 && !coverage.ranks_without_dump.empty()) {
    text += "; no dump of " + name_ranks(coverage.ranks_without_dump);
  }
  if (!coverage.logs_begun_mid_run.empty()) {
    text += fmt::format("; {} begins mid-run", coverage.logs_begun_mid_run.front());
  }
  page.blank();
  page.paragraph("", text + ".");
}

void write_skipped(Page& page, const Diagnosis& diagnosis) {
  std::map<std::string_view, std::vector<std::string_view>> by_reason;
  for (const Skipped& skipped : diagnosis.skipped) {
    by_reason[skipped.reason].push_back(skipped.file);
  }
  std::size_t lines = 0;
  std::size_t left_out = 0;
  for (const auto& [reason, files] : by_reason) {
    if (++lines > most_skipped) {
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

}  // namespace

void write_text(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& options) {
  Page page(out, options.color);
  write_verdict(page, diagnosis);
  const bool says_something = std::ranges::any_of(diagnosis.ranks, [](const RankStatus& status) {
    return !status.groups.empty() || (status.fate != Fate::unknown && status.fate != Fate::silent);
  });
  if (options.all_ranks || (says_something && diagnosis.failure != Failure::none)) {
    page.blank();
    page.table(options.all_ranks ? full_rank_table(diagnosis) : folded_rank_table(diagnosis));
  }
  write_waits(page, diagnosis);
  write_evidence(page, diagnosis);
  write_attempts(page, diagnosis);
  write_next_steps(page, diagnosis);
  write_coverage(page, diagnosis);
  write_skipped(page, diagnosis);
}

}  // namespace culprit

// The gate's result for a terminal, a CI system's test view, and GitHub Actions.

#include <algorithm>
#include <array>
#include <ostream>

#include "culprit/gate.hpp"
#include "report/escape.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Outcome = GateJob::Outcome;

std::string_view word_for(Outcome outcome) {
  constexpr std::array words = {"pass", "known", "FAIL", "BROKEN"};
  return words.at(static_cast<std::size_t>(outcome));
}

std::ptrdiff_t count(const GateResult& result, Outcome outcome) {
  return std::ranges::count(result.jobs, outcome, &GateJob::outcome);
}

std::string summarise(const GateResult& result) {
  std::string text = fmt::format("{}: {} passed", counted(result.jobs.size(), "job"), count(result, Outcome::passed));
  for (const auto& [outcome, word] : {std::pair(Outcome::excused, "known"), std::pair(Outcome::failed, "failed"),
                                      std::pair(Outcome::broken, "broken")}) {
    text += count(result, outcome) > 0 ? fmt::format(", {} {}", count(result, outcome), word) : "";
  }
  return text + ".";
}

/// "watchdog_timeout/host_stall", of the failure that decided.
std::string failure_type(const GateJob& job) {
  const auto failure = std::ranges::find_if(job.failures, [&](const GateFailure& one) {
    return one.excused == (job.outcome == Outcome::excused) && job.summary.ends_with(one.attempt.summary);
  });
  return failure == job.failures.end()
             ? ""
             : fmt::format("{}/{}", to_string(failure->attempt.failure), to_string(failure->attempt.cause));
}

std::string describe(const GateJob& job) {
  const std::string kind = failure_type(job);
  return kind.empty() ? job.summary : fmt::format("{}: {}", kind, job.summary);
}

/// GitHub's runner obeys "##[command]" anywhere in a line.
std::string for_ci_log(std::string_view text) {
  std::string line = printable(text);
  for (std::size_t at = line.find("##["); at != std::string::npos; at = line.find("##[", at)) {
    line.insert(at + 2, " ");
  }
  return line;
}

std::string for_annotation(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : for_ci_log(text)) {
    escaped +=
        special.find(c) != std::string_view::npos ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

}  // namespace

void write_text(std::ostream& out, const GateResult& result) {
  for (const GateJob& job : result.jobs) {
    out << for_ci_log(fmt::format("{:<6}  {}  {}", word_for(job.outcome), job.job, describe(job))) << '\n';
  }
  for (const std::string& entry : result.gone) {
    out << for_ci_log("In the baseline, and no longer seen: " + entry) << '\n';
  }
  out << summarise(result) << '\n';
}

void write_junit(std::ostream& out, const GateResult& result) {
  const std::string counts =
      fmt::format(R"(name="culprit" tests="{}" failures="{}" errors="{}" skipped="{}")", result.jobs.size(),
                  count(result, Outcome::failed), count(result, Outcome::broken), count(result, Outcome::excused));
  out << R"(<?xml version="1.0" encoding="UTF-8"?>)" << fmt::format("\n<testsuites {0}>\n  <testsuite {0}>\n", counts);
  for (const GateJob& job : result.jobs) {
    const std::string message = escape_markup(job.summary);
    out << fmt::format(R"(    <testcase classname="culprit" name="{}">)", escape_markup(job.job));
    if (job.outcome == Outcome::failed) {
      out << fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", failure_type(job), message,
                         by_line(job.report, escape_markup));
    } else if (job.outcome == Outcome::broken) {
      out << fmt::format(R"(<error message="{0}">{0}</error>)", message);
    } else if (job.outcome == Outcome::excused) {
      out << fmt::format(R"(<skipped message="In the baseline: {}"/>)", message);
    }
    out << "</testcase>\n";
  }
  out << "  </testsuite>\n</testsuites>\n";
}

void write_markdown(std::ostream& out, const GateResult& result) {
  // GitHub drops a summary of over 1 MiB.
  constexpr std::size_t most_rows = 500;
  constexpr std::size_t most_reports = 20;
  std::vector<const GateJob*> jobs;
  jobs.reserve(result.jobs.size());
  for (const GateJob& job : result.jobs) {
    jobs.push_back(&job);
  }
  std::ranges::stable_sort(jobs, std::greater(), &GateJob::outcome);
  jobs.resize(std::min(jobs.size(), most_rows));
  out << "\n### culprit gate\n\n" << summarise(result) << "\n\n| Result | Job | Verdict |\n|---|---|---|\n";
  for (const GateJob* job : jobs) {
    out << fmt::format("| {} | {} | {} |\n", word_for(job->outcome), escape_markdown(job->job),
                       escape_markdown(describe(*job)));
  }
  for (const std::string& entry : result.gone) {
    out << "\nIn the baseline, and no longer seen: " << escape_markdown(entry) << '\n';
  }
  for (std::size_t shown = 0; const GateJob* job : jobs) {
    if (!job->report.empty() && ++shown <= most_reports) {
      out << "\n**" << escape_markdown(job->job) << "**\n\n" << fence(job->report);
    }
  }
}

void write_github_annotations(std::ostream& out, const GateResult& result) {
  for (const GateJob& job : result.jobs) {
    if (job.outcome >= Outcome::failed) {
      out << fmt::format("::error title={}::{}\n", for_annotation("culprit: " + job.job, "%:,"),
                         for_annotation(describe(job), "%"));
    }
  }
}

}  // namespace culprit

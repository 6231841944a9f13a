// Every report is valid UTF-8, and text from the logs is never treated as markup or control codes.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <span>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

struct TextOptions {
  bool color = false;
  bool all_ranks = false;  ///< A row for each rank and group, where the default folds ranks to fit one screen.
  bool why = false;        ///< A line for each rule's outcome.
};

/// The report for a person. Its wording and layout may change between releases.
void write_text(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& options = {});

/// The report for a program; docs/report.schema.json is its schema.
void write_json(std::ostream& out, const Diagnosis& diagnosis);

/// For a ticket or a chat.
void write_markdown(std::ostream& out, const Diagnosis& diagnosis);

/// One page that needs no network and no script. It shows most from an analysis with `Options::keep_context`.
void write_html(std::ostream& out, const Diagnosis& diagnosis);

/// `Diagnosis::moments` alone, for a person and for a program.
void write_timeline_text(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& options = {});
void write_timeline_json(std::ostream& out, const Diagnosis& diagnosis);

/// One of the forms above, for a program that lets its user choose.
struct ReportFormat {
  std::string_view name;  ///< As `--format` takes it.
  void (*write)(std::ostream&, const Diagnosis&, const TextOptions&) = nullptr;
  bool shows_context = false;  ///< It is best with `Options::keep_context`.
};

/// "text" comes first.
std::span<const ReportFormat> report_formats();

/// Writes a report whole or not at all; "-" is standard output. Throws InputError where it cannot, and where it would
/// replace one of `inputs`, or a file under them that is no report.
void save_report(const std::filesystem::path& output, std::string_view report,
                 const std::vector<std::filesystem::path>& inputs);

}  // namespace culprit

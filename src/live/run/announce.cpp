#include "live/run/announce.hpp"

#include <unistd.h>

#include <sstream>

#include "action/steps.hpp"
#include "culprit/report.hpp"
#include "live/environment.hpp"
#include "live/run/process.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {

void Announcement::add_line(std::string_view line) { text_ += fmt::format("culprit: {}\n", line); }

void Announcement::add_report(const Diagnosis& diagnosis) {
  const Environment environment = own_environment();
  const bool color = ::isatty(STDERR_FILENO) != 0 && value_of(environment, "NO_COLOR").empty() &&
                     value_of(environment, "TERM") != "dumb";
  std::ostringstream report;
  write_text(report, diagnosis, {.color = color});
  text_ += fmt::format("\n{}\n", report.str());
}

void Announcement::print() const {
  // A verdict quotes log lines, so it goes between markers that make a later analysis of this output skip it.
  write_all(STDERR_FILENO,
            ::isatty(STDERR_FILENO) != 0
                ? "\n" + text_
                : fmt::format("\nculprit-collect: the verdict begins\n{}culprit-collect: the verdict ends\n", text_));
}

std::string path_to_type(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::string relative = path.lexically_relative(std::filesystem::current_path(ignored)).string();
  const bool is_below = !relative.empty() && !relative.starts_with("..") && !relative.starts_with('-');
  return printable(quote_for_shell(is_below ? relative : path.string()));
}

}  // namespace culprit

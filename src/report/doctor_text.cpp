
#include <array>

#include "culprit/live.hpp"
#include "report/sections.hpp"
#include "util/format.hpp"

namespace culprit {

void write_text(std::ostream& out, const Checkup& checkup) {
  constexpr std::array levels = {"ok", "warning", "PROBLEM"};
  Page page(out, false);
  page.headline(checkup.summary);
  page.blank();
  for (const Check& check : checkup.checks) {
    page.paragraph(fmt::format("  {:<9}", levels.at(static_cast<std::size_t>(check.level))),
                   check.setting + ": " + check.text);
  }
  if (!checkup.exports.empty()) {
    write_heading(page, "Add to the job's script, for every rank:");
  }
  for (const std::string& line : checkup.exports) {
    page.line("  " + line);
  }
}

}  // namespace culprit

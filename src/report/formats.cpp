#include <array>

#include "culprit/report.hpp"

namespace culprit {

// NOLINTBEGIN(readability-redundant-declaration): a format need not be in the public header.
#define FORMAT(name, writer, shows_context) void writer(std::ostream& out, const Diagnosis& diagnosis);
#include "report/formats.def"
// NOLINTEND(readability-redundant-declaration)

namespace {

template <void (*writer)(std::ostream&, const Diagnosis&)>
void without_options(std::ostream& out, const Diagnosis& diagnosis, const TextOptions& /*options*/) {
  writer(out, diagnosis);
}

}  // namespace

std::span<const ReportFormat> report_formats() {
  static constexpr std::array formats = {
      ReportFormat{"text", write_text},
#define FORMAT(name, writer, shows_context) ReportFormat{name, without_options<writer>, shows_context},
#include "report/formats.def"
  };
  return formats;
}

}  // namespace culprit

#include "pipeline/save.hpp"

#include <algorithm>

#include "culprit/analyze.hpp"
#include "culprit/report.hpp"
#include "input/discover.hpp"
#include "input/file.hpp"
#include "input/file_kind.hpp"
#include "util/format.hpp"
#include "util/output_file.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_replace(const fs::path& output, std::string_view reason) {
  throw InputError(printable(fmt::format("{} {}, and was left as it is", output.string(), reason)));
}

bool is_among(const fs::path& path, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  return std::ranges::any_of(inputs, [&](const fs::path& input) {
    return fs::equivalent(input == "-" ? "/dev/stdin" : input, path, ignored);
  });
}

/// Compares file identity, not names, because a job's folder may hold links.
bool lies_under(const fs::path& file, const fs::path& folder) {
  std::error_code ignored;
  return fs::is_directory(folder, ignored) &&
         std::ranges::any_of(discover({folder}).files,
                             [&](const InputFile& found) { return fs::equivalent(found.path, file, ignored); });
}

/// Nothing where there is no such file.
std::optional<FileKind> kind_of_existing(const fs::path& output, const std::vector<fs::path>& inputs) {
  std::error_code ignored;
  if (output == "-" || !fs::exists(output, ignored)) {
    return std::nullopt;
  }
  if (fs::is_regular_file(output, ignored) && is_among(output, inputs)) {
    refuse_to_replace(output, "is one of the inputs");
  }
  try {
    return fs::is_regular_file(output, ignored) ? classify("", File(output).stream().peek(head_size))
                                                : FileKind::binary;
  } catch (const ReadError& error) {
    refuse_to_replace(output, error.what());
  }
}

}  // namespace

void check_digest_output(const fs::path& output, const std::vector<fs::path>& inputs) {
  const std::optional<FileKind> kind = kind_of_existing(output, inputs);
  if (kind && kind != FileKind::digest && kind != FileKind::empty) {
    refuse_to_replace(output, "exists and is no digest");
  }
  if (std::error_code ignored; output.has_parent_path() && !fs::is_directory(output.parent_path(), ignored)) {
    throw InputError(printable(output.string() + " could not be written: No such file or directory"));
  }
}

void save(const fs::path& output, std::string_view bytes) {
  if (const std::error_code error = write_whole_file(output, bytes)) {
    throw InputError(printable(fmt::format("{} could not be written: {}", output.string(), error.message())));
  }
}

void save_report(const fs::path& output, std::string_view report, const std::vector<fs::path>& inputs) {
  const std::optional<FileKind> kind = kind_of_existing(output, inputs);
  if (kind && kind != FileKind::json_report && kind != FileKind::own_output &&
      std::ranges::any_of(inputs, [&](const fs::path& input) { return lies_under(output, input); })) {
    refuse_to_replace(output, "is one of the job's files");
  }
  save(output, report);
}

}  // namespace culprit

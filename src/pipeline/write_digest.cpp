#include <fmt/core.h>

#include <algorithm>

#include "culprit/digest.hpp"
#include "digest/digest_file.hpp"
#include "input/file_kind.hpp"
#include "pipeline/activity.hpp"
#include "pipeline/gather.hpp"
#include "util/output_file.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

/// A slip in the arguments must not cost the user a log.
void check_replaceable(const fs::path& output, const std::vector<fs::path>& paths) {
  std::error_code ignored;
  if (output == "-" || !fs::exists(output, ignored)) {
    return;
  }
  const auto refuse_because = [&](std::string_view reason) {
    throw InputError(printable(fmt::format("{} {}, and was left as it is", output.string(), reason)));
  };
  if (std::ranges::any_of(paths, [&](const fs::path& path) { return fs::equivalent(path, output, ignored); })) {
    refuse_because("is one of the inputs");
  }
  try {
    const FileKind kind =
        fs::is_regular_file(output, ignored) ? classify("", File(output).stream().peek(head_size)) : FileKind::binary;
    if (kind != FileKind::digest && kind != FileKind::empty) {
      refuse_because("exists and is no digest");
    }
  } catch (const ReadError& error) {
    refuse_because(error.what());
  }
}

}  // namespace

std::vector<Skipped> write_digest(const std::vector<fs::path>& paths, const fs::path& output, const std::string& host,
                                  const Options& options) {
  check_replaceable(output, paths);
  ActivityTicker ticker(options);
  std::vector<FileFacts> files = gather(paths, options, {output}, ticker.meter());
  if (std::ranges::none_of(files, [](const FileFacts& facts) {
        return facts.log || facts.dump || !facts.hosts.empty() || !facts.placements.empty();
      })) {
    refuse(paths, files);
  }
  std::vector<Skipped> skipped;
  for (FileFacts& facts : files) {
    facts.host = facts.host.empty() ? host : facts.host;
    for (const std::string& problem : facts.problems) {
      skipped.push_back({printable(facts.name), printable(problem)});
    }
  }
  if (const std::error_code error = write_whole_file(output, pack_digest(files, threads_to_use(options)))) {
    throw InputError(printable(fmt::format("{} could not be written: {}", output.string(), error.message())));
  }
  return skipped;
}

}  // namespace culprit

#include "culprit/analyze.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "assemble/assemble.hpp"
#include "input/discover.hpp"
#include "pipeline/read_file.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"
#include "verdict/diagnose.hpp"

namespace culprit {
namespace {

Catalog load_catalog(const Options& options) {
  constexpr std::size_t largest_pattern_file = std::size_t{1} << 20U;
  std::vector<SitePattern> site;
  for (const std::filesystem::path& path : options.pattern_files) {
    try {
      std::string text;
      if (!Stream::open(path).read_rest(text, largest_pattern_file)) {
        throw ReadError("is too large to be a file of patterns");
      }
      append(site, parse_site_patterns(text, path.string()));
    } catch (const ReadError& error) {
      throw InputError(printable(fmt::format("{} {}", path.string(), error.what())));
    }
  }
  return Catalog(std::move(site));
}

std::vector<FileFacts> read_files(Discovery found, const Options& options) {
  const Catalog catalog = load_catalog(options);
  std::erase_if(found.files, [&](const InputFile& file) {
    std::error_code ignored;
    return is_excluded(file.name, options) || std::ranges::any_of(options.pattern_files, [&](const auto& path) {
             return std::filesystem::equivalent(path, file.path, ignored);
           });
  });
  const std::vector<FilePieces> inputs = join_rotated(std::move(found.files));
  std::vector<std::vector<FileFacts>> results(inputs.size());
  parallel_for(inputs.size(), options.threads > 0 ? options.threads : usable_cores(),
               [&](std::size_t index) { results[index] = read_file(inputs[index], catalog, options); });
  std::vector<FileFacts> files;
  for (std::vector<FileFacts>& result : results) {
    std::ranges::move(result, std::back_inserter(files));
  }
  for (const Skipped& skipped : found.skipped) {
    if (is_selected(skipped.file, options)) {
      files.push_back({.name = skipped.file, .problems = {skipped.reason}});
    }
  }
  return files;
}

std::string describe_reading(const FileFacts& facts) {
  if (facts.dump) {
    return fmt::format("dump, {} kept", counted(facts.dump->operations.size(), "operation"));
  }
  if (facts.log) {
    return fmt::format("log, {}", counted(facts.log->observations.size(), "observation"));
  }
  return facts.problems.empty() ? "passed over" : facts.problems.front();
}

[[noreturn]] void refuse(const std::vector<std::filesystem::path>& paths, const std::vector<FileFacts>& files) {
  constexpr std::size_t most_listed = 5;
  std::string message = fmt::format(
      "no PyTorch job found in {} ({} seen). Looked for rank logs (PyTorch, NCCL or torchrun messages, tracebacks, "
      "step lines) and flight-recorder dumps (pickle or JSON, in a file whose name ends in the rank).",
      paths.size() == 1 ? printable(paths.front().string()) : "these paths", counted(files.size(), "file"));
  std::size_t listed = 0;
  for (const FileFacts& facts : files) {
    if (!facts.problems.empty() && ++listed <= most_listed) {
      message += printable(fmt::format("{} {}", facts.name, facts.problems.front())).insert(0, "\n  ");
    }
  }
  throw InputError(listed > most_listed ? fmt::format("{}\n  and {} more", message, listed - most_listed) : message);
}

}  // namespace

Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options) {
  std::vector<FileFacts> files = read_files(discover(paths), options);
  if (options.log) {
    for (const FileFacts& facts : files) {
      options.log(printable(fmt::format("{}: {}", facts.name, describe_reading(facts))));
    }
  }
  if (std::ranges::none_of(files, tells_of_a_job)) {
    refuse(paths, files);
  }
  return diagnose_attempts(assemble(std::move(files), options), options.attempt);
}

}  // namespace culprit

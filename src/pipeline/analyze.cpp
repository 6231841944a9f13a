#include "culprit/analyze.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "assemble/assemble.hpp"
#include "input/discover.hpp"
#include "pipeline/read_file.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"
#include "verdict/diagnose.hpp"

namespace culprit {
namespace {

std::vector<FileFacts> read_files(const Discovery& found, const Options& options) {
  static const Catalog catalog;
  std::vector<FileFacts> files(found.files.size());
  parallel_for(files.size(), options.threads > 0 ? options.threads : usable_cores(), [&](std::size_t index) {
    const InputFile& input = found.files[index];
    try {
      Stream stream = Stream::open(input.path);
      files[index] = read_file(input.name, stream, catalog, options.pickle_decoder);
    } catch (const ReadError& error) {
      files[index] = {.name = input.name, .problems = {error.what()}};
    }
  });
  for (const Skipped& skipped : found.skipped) {
    files.push_back({.name = skipped.file, .problems = {skipped.reason}});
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

/// A scheduler's label or a timestamp alone does not make a file the log of a job.
bool tells_of_a_job(const FileFacts& facts) {
  return facts.dump || (facts.log && std::ranges::any_of(facts.log->observations, [&](const Observation& observation) {
                          const Origin& origin = facts.log->origins[observation.origin];
                          return !is_any<Seen, IgnoredTimeoutSetting>(observation.event) || origin.rank || origin.pid;
                        }));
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
  return diagnose_attempts(assemble(std::move(files)));
}

}  // namespace culprit

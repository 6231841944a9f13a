#include "pipeline/no_job.hpp"

#include <algorithm>

#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Paths = std::vector<std::filesystem::path>;

std::string headline(const Paths& paths, const std::vector<FileFacts>& files) {
  return fmt::format("no PyTorch job found in {} ({} seen).",
                     paths.size() == 1 ? printable(paths.front().string()) : "these paths",
                     counted(files.size(), "file"));
}

std::vector<std::string> list_problems(const std::vector<FileFacts>& files) {
  std::vector<std::string> problems;
  for (const FileFacts& facts : files) {
    if (!facts.problems.empty()) {
      problems.push_back(printable(fmt::format("{} {}", facts.name, facts.problems.front())));
    }
  }
  return problems;
}

std::string in_full(const Paths& paths, const std::vector<FileFacts>& files) {
  constexpr std::size_t most_listed = 5;
  std::vector<std::string> lines = list_problems(files);
  if (const std::size_t count = lines.size(); count > most_listed) {
    lines.resize(most_listed);
    lines.push_back(fmt::format("and {} more", count - most_listed));
  }
  lines.insert(lines.begin(),
               headline(paths, files) +
                   " Looked for rank logs (PyTorch, NCCL or torchrun messages, tracebacks, step lines) and "
                   "flight-recorder dumps (pickle or JSON, in a file whose name ends in the rank).");
  return join(lines, "\n  ");
}

std::string in_brief(const Paths& paths, const std::vector<FileFacts>& files) {
  const std::vector<std::string> problems = list_problems(files);
  return headline(paths, files) + (problems.empty() ? "" : " " + problems.front());
}

bool holds_sound_log(const std::vector<FileFacts>& files) {
  const auto is_damaged = [](const FileFacts& facts) {
    return std::ranges::any_of(facts.problems, [&](const std::string& problem) { return is_damage(facts, problem); });
  };
  return std::ranges::none_of(files, is_damaged) &&
         std::ranges::any_of(files, [](const FileFacts& facts) { return facts.log && !facts.log->last_lines.empty(); });
}

}  // namespace

NoJobError::NoJobError(const Paths& paths, const std::vector<FileFacts>& files)
    : InputError(in_full(paths, files)), has_sound_log_(holds_sound_log(files)), brief_(in_brief(paths, files)) {}

std::string NoJobError::briefly(const std::exception& error) {
  const auto* no_job = dynamic_cast<const NoJobError*>(&error);
  return no_job != nullptr ? no_job->brief_.what() : error.what();
}

}  // namespace culprit

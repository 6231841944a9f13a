#include "live/run/run_folder.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <fstream>
#include <thread>

#include "live/run/process.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

// The marks are empty folders, which an analysis does not see.
constexpr const char* ended_marks = ".ended";
constexpr const char* host_marks = ".hosts";
constexpr const char* launch_file = ".launch";

std::string time_as_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%Y%m%d-%H%M%S", ::localtime_r(&now, &local));
  return text.data();
}

fs::path attempt_path(const fs::path& root, int number) { return root / fmt::format("attempt_{}", number); }

/// The first node to arrive writes its launch id into the attempt's folder. The others compare theirs with it.
bool is_of_launch(const fs::path& attempt, const std::string& launch) {
  // An analysis passes over a file that begins with these words.
  const std::string line = "written by culprit run: " + launch;
  const fs::path path = attempt / launch_file;
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  const int error = file.is_open() ? write_all(file.get(), line + "\n") : errno;
  if (error == 0) {
    return true;
  }
  if (error != EEXIST) {
    throw fs::filesystem_error("", path, std::error_code(error, std::generic_category()));
  }
  // The first may not have written it yet.
  for (int tries = 0; tries < 50; ++tries) {
    std::ifstream stream(path);
    if (std::string found; std::getline(stream, found)) {
      return found == line;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return false;
}

/// Whether the attempt is still starting, and so may be joined. Without Slurm a launch has no id, and a restarted pod,
/// which has a new name, must not join the previous attempt.
bool is_starting(const fs::path& attempt, const fs::path& next) {
  constexpr std::chrono::minutes longest_start(30);
  return !fs::exists(next) && !fs::exists(attempt / ended_marks) &&
         fs::file_time_type::clock::now() - fs::last_write_time(attempt / launch_file) < longest_start;
}

std::size_t count_visible(const fs::path& folder) {
  std::size_t count = 0;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    count += entry->path().filename().string().starts_with('.') ? 0 : 1;
  }
  return count;
}

}  // namespace

RunFolder claim_run_folder(const std::optional<fs::path>& given, const NodeIdentity& identity) {
  const fs::path root =
      fs::absolute(given.value_or(fs::path("culprit-runs") / (identity.job.empty() ? time_as_name() : identity.job)));
  fs::create_directories(root);
  for (int number = 0;; ++number) {
    const fs::path attempt = attempt_path(root, number);
    const bool is_new = fs::create_directory(attempt);
    if (is_of_launch(attempt, identity.launch) &&
        (is_new || !identity.launch.empty() || is_starting(attempt, attempt_path(root, number + 1))) &&
        fs::create_directory(attempt / identity.name)) {
      return {attempt, attempt / identity.name, root / "snapshots" / attempt.filename()};
    }
  }
}

std::size_t count_started(const RunFolder& folder) { return count_visible(folder.attempt); }

std::size_t mark_ended(const RunFolder& folder) {
  std::error_code ignored;
  fs::create_directories(folder.attempt / ended_marks / folder.own.filename(), ignored);
  return count_visible(folder.attempt / ended_marks);
}

bool claim_host_state(const RunFolder& folder, const NodeIdentity& identity) {
  std::error_code ignored;
  fs::create_directory(folder.attempt / host_marks, ignored);
  return fs::create_directory(folder.attempt / host_marks / identity.node, ignored);
}

}  // namespace culprit

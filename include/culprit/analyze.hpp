#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

enum class PickleDecoder : std::uint8_t {
  automatic,  ///< Native, and Python for a valid pickle that the native decoder does not read.
  native,
  python,
};

/// Limits on the input, each well above what real jobs need. A file that exceeds one is listed as skipped.
struct Limits {
  std::uint64_t dump_mib = 128;
  std::uint64_t expansion = 400;  ///< The largest compression ratio, checked only past 768 MiB.
  std::uint64_t nesting = 6;      ///< Layers of compression and archives.
  std::uint64_t world_size = 262'144;
};

/// The part of a shared folder that belongs to one incident.
struct Period {
  std::optional<std::chrono::sys_seconds> since;
  std::optional<std::chrono::sys_seconds> until;
  std::chrono::minutes log_zone{0};  ///< The UTC offset of the logs' timestamps, which state none.
};

/// A time as a person types it.
struct TypedTime {
  std::chrono::sys_seconds clock;            ///< Its digits, as if they were UTC.
  std::optional<std::chrono::minutes> zone;  ///< The UTC offset, if the text gives one.
};

/// "2026-01-05", "2026-01-05 03:00" or "2026-01-05T03:00:00+02:00". Nothing for any other text.
std::optional<TypedTime> parse_time(std::string_view text);

/// "Z", "UTC", "+02:00" or "UTC-5". Nothing for any other text.
std::optional<std::chrono::minutes> parse_zone(std::string_view text);

/// The progress of an analysis.
struct Activity {
  std::uint64_t files = 0;  ///< 0 while the folders are being listed.
  std::uint64_t bytes_read = 0;
  double share_read = 0;   ///< From 0 to 1. The work after reading is quick.
  std::uint64_t jobs = 0;  ///< Where several jobs are read, `share_read` is a share of these.
};

struct Options {
  PickleDecoder pickle_decoder = PickleDecoder::automatic;
  unsigned threads = 0;                       ///< 0 uses the cores that the process may run on.
  std::function<void(std::string_view)> log;  ///< If set, is called to say what each file was read as.

  // Which files, and which part of them.
  std::vector<std::string>
      include;  ///< Shell patterns for a file's name or path. If any is given, others are left out.
  std::vector<std::string> exclude;
  std::optional<std::string> job;  ///< The scheduler's id or the folder's name, where there are several jobs.
  std::optional<int> attempt;      ///< By default, the last that got past start-up and failed.
  Period period;

  // For a job whose rank layout cannot be worked out from its files.
  std::optional<int> world_size;
  std::optional<int> ranks_per_node;

  std::vector<std::filesystem::path> pattern_files;  ///< A site's own messages; see docs/messages.md.
  Limits limits;

  /// If set, is called about ten times a second from another thread, and never after the analysis has returned.
  std::function<void(const Activity&)> on_activity;

  std::optional<std::filesystem::path> host_map;  ///< Which node each pod or container ran on; see docs/hosts.md.

  // Optional extras. Each costs time and memory, and only some reports show it.
  bool keep_context = false;
  bool keep_stacks = false;
  bool keep_moments = false;

  std::optional<int> story_of;                     ///< The rank whose story is wanted.
  std::vector<std::filesystem::path> healthy_job;  ///< Lines that this run also printed are not reported as unusual.

  bool last_failed = false;  ///< Where there are several jobs, take the newest that failed.
  /// A file that lists the nodes from which nothing could be collected.
  std::optional<std::filesystem::path> missing_nodes;
  /// Supplies the year for timestamps that lack one. The default is when the job's newest file was written.
  std::optional<std::chrono::sys_seconds> written_at;
};

/// The input holds no job, or more than one, or an option cannot be met. The message says what to do.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the files and folders of one job and says what ended it. Never changes them, and never runs anything in them.
/// The path "-" is standard input. A file that cannot be read is listed in `Diagnosis::skipped`. Throws InputError
/// where nothing is left to analyse.
Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options = {});

/// The release, such as "0.1.0".
std::string_view version();

/// The pickle decoders of this build: "native", and one such as "python 3.11" unless that was left out.
std::vector<std::string> pickle_decoders();

}  // namespace culprit

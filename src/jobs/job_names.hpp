// What the name of a file or folder suggests about its job. Only Slurm's, PBS's and submitit's own names are certain:
// any other number may as well be a rank, a pid or a node's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace culprit {

/// The surest first.
enum class NameForm : std::uint8_t {
  scheduler,  ///< slurm-4711.out, train.o4711, 4711_0_log.err
  output,     ///< train-4711.out, 4711-gpu07.err
  log,        ///< train-4711.log
  folder,     ///< job-4711/
  dump,       ///< trace_4711_rank_3
};

struct NumberedName {
  NameForm form = NameForm::log;
  std::string number;
  std::string shape;       ///< The name without its numbers; equal for names made from one pattern.
  bool is_likely = false;  ///< It is taken for a job's id unless the files show otherwise.
  std::string task;        ///< The number that follows it: an array's index, or else a task or a node of one job.
  bool is_likely_array = false;
};

/// The number that may be a job's id in a file's own name.
std::optional<NumberedName> read_file_name(std::string_view path);

/// The same for the topmost folder of the path that has one.
std::optional<NumberedName> read_folder_name(std::string_view path);

/// Every text in the path that could be a job's id, in the order in which to try them.
std::vector<std::string> possible_ids(std::string_view path);

bool is_log_name(std::string_view path);
bool is_dump_name(std::string_view path);
bool is_archive_name(std::string_view path);

/// Whether a folder is named as a part of one job: "logs", "dumps", "node3", "attempt_0".
bool names_part_of_a_job(std::string_view folder);

/// Orders ids and names as `sort --version-sort` does, so that job 999 comes before job 1000.
bool is_numbered_before(std::string_view a, std::string_view b);

}  // namespace culprit

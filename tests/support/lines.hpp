// Log lines in the wording of PyTorch 2.10, for jobs that a test makes up. All times are seconds after 10:00.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

namespace culprit::test {

/// "[rank3]:[E105 10:00:07.000000000 ProcessGroupNCCL.cpp:1] text".
std::string error_line(int rank, int second, const std::string& text);

struct TimedOut {
  int second = 600;
  int seq = 10;
  std::string operation = "ALLREDUCE";
  int elements = 64;
  std::string group = "0(default_pg)";
};

/// The timeout and its counters, for each of the ranks.
std::string timeouts(std::initializer_list<int> ranks, const TimedOut& work = {});

std::string dump_signal(int rank, int enqueued, int completed);
std::string watchdog_stuck(int rank, int second);
std::string traceback(int rank, const std::string& exception);
std::string step_line(int second, int step);

/// Step lines `first` to `last`, a minute apart, the last of them at `second`.
std::string steps(int first, int last, int second);

/// A traceback that PyTorch's hook did not label, with `prefix` before each line. `file` is the innermost frame's.
std::string raised(const std::string& prefix, const std::string& exception, const std::string& file = "train.py");

/// A logger's warning, and under it the traceback of an error that was caught.
std::string caught(int rank, int second, const std::string& exception);

/// Lines of numbers, with no time and no message, of at least this many bytes.
std::string chatter(std::size_t size);

/// The text with every `from` replaced.
std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Slurm's word that the job's time is up.
std::string time_limit(int second);

/// "rank 2 of 4 on node1 (pid 102)" for each rank from `first` to `last`.
std::string banners(int first, int last, int world_size, const std::string& host = "node1");

/// What torchrun prints as a node's workers end. `codes` is by local rank: -15 for one that it stopped, 0 for one that
/// it never mentions.
std::string torchrun_ending(const std::vector<int>& codes, int second = 660, int first_rank = 0,
                            const std::string& host = "node1");

}  // namespace culprit::test

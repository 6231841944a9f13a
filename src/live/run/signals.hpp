// Passes the supervisor's signals on to the job, once each.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>

#include "live/run/process.hpp"

namespace culprit {

/// Blocks every signal except those for faults and terminal job control, and delivers them through a signalfd.
class SignalQueue {
 public:
  SignalQueue();

  bool is_open() const { return queue_.is_open(); }
  int descriptor() const { return queue_.get(); }

  /// Never waits.
  std::optional<int> next() const;

  /// In a child: signals are again as they were when the supervisor started.
  void restore() const;

 private:
  sigset_t mask_before_{};
  bool ignored_children_;
  Descriptor queue_;
};

/// A terminal, Slurm and `kill -- -PGID` signal the job as well as its supervisor, and a second SIGTERM would interrupt
/// torchrun's shutdown. Nothing in a signal says who else got it. So an idle `cat` runs beside the job as a witness:
/// a signal that ended it has reached the job too. It is another program so that `pkill culprit` misses it.
class SignalForwarder {
 public:
  explicit SignalForwarder(pid_t job);

  void forward(int signal);

  /// Call for every child of the supervisor that exits.
  void note_exit(pid_t child, int status);

 private:
  void start_witness();
  bool was_witnessed(int signal);

  pid_t job_;
  pid_t witness_ = -1;
  Descriptor witness_input_;
  int witnessed_ = 0;
  std::chrono::steady_clock::time_point witnessed_at_;
};

}  // namespace culprit

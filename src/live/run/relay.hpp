// Carries one of the job's output streams to where it would have gone, and saves a copy.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <vector>

#include "live/run/process.hpp"

namespace culprit {

/// What the relays tell the other processes, through shared memory.
struct OutputState {
  std::atomic<std::chrono::steady_clock::time_point> last_output;
  std::atomic<int> save_error;  ///< An errno, once some output is missing from the logs.
};

/// It lasts as long as the process. Throws std::system_error.
OutputState& share_output_state();

/// The relay is a process of its own, which ends when the last writer has closed the stream. So the job's output still
/// flows if its supervisor is killed, and so does that of a process which the job leaves behind.
class Relay {
 public:
  /// `streams` are the job's descriptors that it stands in for. Throws std::system_error.
  Relay(std::vector<int> streams, std::filesystem::path log, OutputState& state);

  /// In the job's process, before it executes.
  void connect() const;

  /// In the supervisor, once the job has started.
  void close_writer() { channel_.writer.close(); }

  /// Gives the job's terminal the size of the real one.
  void resize() const;

  /// Call for every child of the supervisor that exits. A relay that was killed is replaced.
  void note_exit(pid_t child, int status);

  /// Asks the relay to forward and save all output so far. Returns a descriptor that becomes readable when it has.
  int drain() const;

 private:
  bool start();

  std::vector<int> streams_;
  std::filesystem::path log_;
  OutputState* state_;
  Channel channel_;
  Descriptor control_;
  pid_t process_ = -1;
};

/// One for standard output and one for standard error. Where both lead to one place a single relay carries them, since
/// two would change the order of their lines. Throws std::system_error.
std::vector<Relay> start_relays(const std::filesystem::path& folder, OutputState& state);

}  // namespace culprit

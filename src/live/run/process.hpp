// File descriptors and child processes, for a parent that has one thread.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace culprit {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    close();
    number_ = std::exchange(other.number_, -1);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }
  void close();

 private:
  int number_ = -1;
};

/// Both ends are close-on-exec. If the system call failed, neither is open.
struct Channel {
  Descriptor reader;
  Descriptor writer;
};

Channel open_pipe();

/// Unlike a pipe, it can be shut down while other processes hold copies of an end.
Channel open_socket_pair();

/// Returns 0 or the errno. It waits where the descriptor would block.
int write_all(int descriptor, std::string_view bytes);

/// One line on standard error, after "culprit: ".
void say(std::string_view message);

/// In a child. The signal gets its default action, and is not blocked.
void reset_signal(int signal);

/// In a child. Returns only where the program cannot be run, with the errno.
int execute(std::vector<std::string> command);

/// Runs `work` in a child, which exits with its result, or with 1 if it throws. Returns -1 where there is no child.
pid_t start_child(const std::function<int()>& work);

/// The status, as waitpid gives it.
int wait_for_child(pid_t child);

}  // namespace culprit

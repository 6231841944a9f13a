#include "live/pipes.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "util/cursor.hpp"

namespace culprit {
namespace {

/// Blocks SIGPIPE during the write: the reader may die after the open, and that must not kill the calling process.
int write_request(int descriptor) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const int error = ::write(descriptor, "1\n", 2) == 2 ? 0 : errno;
  if (const timespec at_once{}; error == EPIPE) {
    sigtimedwait(&broken_pipe, nullptr, &at_once);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

}  // namespace

std::map<Rank, std::string> find_pipes(const std::string& prefix) {
  namespace fs = std::filesystem;
  const std::string_view stem = base_name(prefix);
  const std::string folder = prefix.substr(0, prefix.size() - stem.size());
  std::map<Rank, std::string> pipes;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    Cursor at(name);
    if (const std::optional<Rank> rank = at.skip(stem) ? as_rank(at.number()) : std::nullopt;
        rank && at.rest() == ".pipe") {
      pipes[*rank] = folder + name;
    }
  }
  return pipes;
}

std::optional<std::string> ask_for_dump(const std::string& pipe) {
  constexpr const char* no_fifo = "is no FIFO, and was left alone";
  struct stat status{};
  if (::lstat(pipe.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) {
    return no_fifo;
  }
  const int descriptor = ::open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
  int error = errno;
  if (descriptor >= 0) {
    const bool is_fifo = ::fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
    error = is_fifo ? write_request(descriptor) : 0;
    ::close(descriptor);
    if (error == 0) {
      return is_fifo ? std::nullopt : std::optional<std::string>(no_fifo);
    }
  }
  if (error == ENXIO || error == EPIPE) {
    return "has no reader: its rank is gone, or runs on another node";
  }
  return error == EAGAIN ? "is full: its rank has stopped reading it"
                         : "cannot be written to: " + std::generic_category().message(error);
}

}  // namespace culprit

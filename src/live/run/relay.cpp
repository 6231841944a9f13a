#include "live/run/relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <new>
#include <system_error>

#include "live/run/log_saver.hpp"

namespace culprit {
namespace {

[[noreturn]] void throw_errno(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

/// A pseudo-terminal with the modes of `terminal`. It is not a controlling terminal, so keys and job control stay with
/// the real one.
Channel open_terminal_like(int terminal) {
  Channel ends{.reader = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC))};
  std::array<char, 64> name{};
  termios modes{};
  if (!ends.reader.is_open() || ::grantpt(ends.reader.get()) != 0 || ::unlockpt(ends.reader.get()) != 0 ||
      ::ptsname_r(ends.reader.get(), name.data(), name.size()) != 0 || ::tcgetattr(terminal, &modes) != 0) {
    return {};
  }
  ends.writer = Descriptor(::open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  // The real terminal turns "\n" into "\r\n", which must not happen twice.
  modes.c_oflag &= ~OPOST;
  return ::tcsetattr(ends.writer.get(), TCSANOW, &modes) == 0 ? std::move(ends) : Channel();
}

/// The relay's own process.
class Pump {
 public:
  Pump(int source, int destination, const std::filesystem::path& log, OutputState& state)
      : source_(source), destination_(destination), state_(state), saver_(log, state.save_error) {}

  /// An exception aborts it, and the supervisor starts another.
  [[noreturn]] void run(Descriptor control) noexcept {
    while (!has_ended_) {
      std::array<pollfd, 2> events = {{{source_, POLLIN, 0}, {control.get(), POLLIN, 0}}};
      ::poll(events.data(), events.size(), -1);
      if (events[1].revents == 0) {
        pass_on();
        continue;
      }
      // Drain at most a full pipe's worth, since a process that the job left behind may never stop writing.
      constexpr std::size_t most_buffered = std::size_t{1} << 20U;
      for (std::size_t total = 0, count = 1; count > 0 && total < most_buffered; total += count) {
        count = pass_on();
      }
      saver_.flush();
      control.close();
    }
    saver_.flush();
    ::_exit(0);
  }

 private:
  std::size_t pass_on() {
    const ssize_t count = has_ended_ ? 0 : ::read(source_, buffer_.data(), buffer_.size());
    if (count <= 0) {
      has_ended_ = count == 0 || (errno != EAGAIN && errno != EINTR);
      return 0;
    }
    const std::string_view bytes(buffer_.data(), count);
    state_.last_output = std::chrono::steady_clock::now();
    saver_.add(bytes);
    // Stop on EPIPE, so that the job sees the closed pipe, as with `| head`. Other errors must not stop the job.
    has_ended_ = write_all(destination_, bytes) == EPIPE;
    return bytes.size();
  }

  int source_;
  int destination_;
  OutputState& state_;
  LogSaver saver_;
  std::array<char, 65536> buffer_{};
  bool has_ended_ = false;
};

}  // namespace

OutputState& share_output_state() {
  void* const memory = ::mmap(nullptr, sizeof(OutputState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw_errno("no shared memory");
  }
  return *new (memory) OutputState{std::chrono::steady_clock::now(), 0};
}

Relay::Relay(std::vector<int> streams, std::filesystem::path log, OutputState& state)
    : streams_(std::move(streams)),
      log_(std::move(log)),
      state_(&state),
      channel_(::isatty(streams_.front()) != 0 ? open_terminal_like(streams_.front()) : Channel()) {
  if (!channel_.writer.is_open()) {
    channel_ = open_pipe();
  }
  if (::fcntl(channel_.reader.get(), F_SETFL, O_NONBLOCK) != 0 || !start()) {
    throw_errno("its output cannot be relayed");
  }
  resize();
}

bool Relay::start() {
  Channel control = open_socket_pair();
  if (!control.reader.is_open()) {
    return false;
  }
  control_ = std::move(control.writer);
  Descriptor own_end = std::move(control.reader);
  process_ = start_child([&]() -> int {
    // A stream ends only when every copy of its descriptor is closed. Ours all have low numbers.
    for (int descriptor = 0; descriptor < own_end.get() + 256; ++descriptor) {
      if (descriptor != channel_.reader.get() && descriptor != streams_.front() && descriptor != own_end.get()) {
        ::close(descriptor);
      }
    }
    Pump(channel_.reader.get(), streams_.front(), log_, *state_).run(std::move(own_end));
  });
  return process_ > 0;
}

void Relay::connect() const {
  for (const int stream : streams_) {
    ::dup2(channel_.writer.get(), stream);
  }
}

void Relay::resize() const {
  if (winsize size{}; ::ioctl(streams_.front(), TIOCGWINSZ, &size) == 0) {
    ::ioctl(channel_.reader.get(), TIOCSWINSZ, &size);
  }
}

void Relay::note_exit(pid_t child, int status) {
  if (child == process_ && (!WIFSIGNALED(status) || !start())) {
    channel_.reader.close();
    process_ = -1;
  }
}

int Relay::drain() const {
  ::shutdown(control_.get(), SHUT_WR);
  return control_.get();
}

std::vector<Relay> start_relays(const std::filesystem::path& folder, OutputState& state) {
  struct stat out{};
  struct stat err{};
  std::vector<Relay> relays;
  if (::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 && out.st_dev == err.st_dev &&
      out.st_ino == err.st_ino) {
    relays.emplace_back(std::vector{STDOUT_FILENO, STDERR_FILENO}, folder / "output.log", state);
  } else {
    relays.emplace_back(std::vector{STDOUT_FILENO}, folder / "stdout.log", state);
    relays.emplace_back(std::vector{STDERR_FILENO}, folder / "stderr.log", state);
  }
  return relays;
}

}  // namespace culprit

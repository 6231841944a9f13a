// The supervisor only waits. Whatever could crash, or hang on a disk, runs in another process.
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "culprit/run.hpp"
#include "live/run/after_failure.hpp"
#include "live/run/after_silence.hpp"
#include "live/run/relay.hpp"
#include "live/run/signals.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Clock = std::chrono::steady_clock;

/// Opens /dev/null on any closed standard stream, or else the next file opened would take its descriptor.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) {
      ::open("/dev/null", O_RDWR);
    }
  }
}

/// Returns only where the command cannot be run, with the status that a shell gives.
int become_command(const std::vector<std::string>& command, const Recorder& recorder, const SignalQueue& signals) {
  for (const auto& [name, value] : recorder.added) {
    ::setenv(name.c_str(), value.c_str(), 0);
  }
  signals.restore();
  const int error = execute(command);
  say(printable(fmt::format("{}: {}", command.front(), std::generic_category().message(error))));
  return error == ENOENT ? 127 : 126;
}

class Supervisor {
 public:
  /// Starts the command. Throws only before it has.
  Supervisor(const RunOptions& options, SupervisedJob job, const SignalQueue& signals)
      : hang_after_(options.hang_after),
        job_(std::move(job)),
        signals_(signals),
        output_(share_output_state()),
        relays_(start_relays(job_.folder.own, output_)) {
    // A successful exec closes this pipe. The child writes to it only if exec failed.
    Channel refusal = open_pipe();
    command_ = !signals.is_open() || !refusal.reader.is_open() ? -1 : start_child([&] {
      std::ranges::for_each(relays_, &Relay::connect);
      const int code = become_command(options.command, job_.recorder, signals);
      write_all(refusal.writer.get(), "!");
      return code;
    });
    if (command_ < 0) {
      throw std::system_error(errno, std::generic_category(), "it cannot be supervised");
    }
    refusal.writer.close();
    char byte = 0;
    has_started_ = ::read(refusal.reader.get(), &byte, 1) <= 0;
    std::ranges::for_each(relays_, &Relay::close_writer);
  }

  int run() {
    SignalForwarder forwarder(command_);
    while (!status_) {
      const std::optional<Clock::time_point> due = next_snapshot();
      if (due && Clock::now() >= *due) {
        start_snapshot();
        continue;
      }
      wait_until(due);
      while (const std::optional<int> signal = signals_.next()) {
        pass_on(*signal, forwarder);
      }
      reap([&](pid_t child, int status) { forwarder.note_exit(child, status); });
    }
    ended_at_ = Clock::now();
    stop_helper();
    if (drain_relays()) {
      finish();
    }
    return *status_;
  }

 private:
  void pass_on(int signal, SignalForwarder& forwarder) {
    if (signal == SIGWINCH) {
      std::ranges::for_each(relays_, &Relay::resize);
    } else if (signal == SIGCONT) {
      // A job that was suspended has not hung.
      output_.last_output = Clock::now();
    }
    if (signal != SIGCHLD) {
      forwarder.forward(signal);
    }
  }

  /// Waits for a signal, the time or the descriptor. True for the descriptor.
  bool wait_until(std::optional<Clock::time_point> time, int descriptor = -1) const {
    using std::chrono::milliseconds;
    const milliseconds longest = std::chrono::hours(1);
    const milliseconds left = time ? std::chrono::ceil<milliseconds>(*time - Clock::now()) : longest;
    std::array<pollfd, 2> events = {{{signals_.descriptor(), POLLIN, 0}, {descriptor, POLLIN, 0}}};
    ::poll(events.data(), events.size(), static_cast<int>(std::clamp(left, milliseconds(0), longest).count()));
    return events[1].revents != 0;
  }

  /// Reaps any child, since PID 1 of a container inherits orphans.
  void reap(const std::function<void(pid_t, int)>& note_exit) {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command_) {
        status_ = status;
      } else if (child == helper_) {
        helper_ = -1;
        was_busy_ = WIFEXITED(status) && WEXITSTATUS(status) == still_busy;
        snapshot_ended_ = Clock::now();
      }
      for (Relay& relay : relays_) {
        relay.note_exit(child, status);
      }
      note_exit(child, status);
    }
  }

  /// Each silence gets one snapshot. It is repeated only while the snapshots show that the silent job is busy.
  std::optional<Clock::time_point> next_snapshot() const {
    if (!hang_after_ || helper_ > 0) {
      return std::nullopt;
    }
    const Clock::time_point last = output_.last_output;
    if (last != explained_silence_) {
      return last + *hang_after_;
    }
    // No signal tells of new output, so this looks again later.
    return was_busy_ ? snapshot_ended_ + *hang_after_ : Clock::now() + *hang_after_;
  }

  void start_snapshot() {
    const Clock::time_point last = output_.last_output;
    const bool known_busy = std::exchange(was_busy_, false) && last == explained_silence_;
    explained_silence_ = last;
    start_helper([&] { return explain_silence(job_, output_, *hang_after_, known_busy) ? still_busy : 0; });
  }

  /// In a process group of its own, so that it can be ended with all that it started.
  void start_helper(const std::function<int()>& work) {
    helper_ = start_child([&] {
      ::setpgid(0, 0);
      signals_.restore();
      for (const int signal : {SIGTTOU, SIGPIPE, SIGXFSZ}) {
        std::signal(signal, SIG_IGN);
      }
      reset_signal(SIGCHLD);
      return work();
    });
    if (helper_ > 0) {
      ::setpgid(helper_, helper_);
    }
  }

  void stop_helper() {
    if (helper_ > 0) {
      ::kill(-std::exchange(helper_, -1), SIGKILL);
    }
  }

  /// Whether a signal has told this process to stop since the command ended. The signal that ended the command may
  /// reach this process a moment later, and does not count.
  bool is_interrupted() const {
    bool is_told = false;
    while (const std::optional<int> signal = signals_.next()) {
      is_told = is_told || signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
    }
    return is_told && Clock::now() - ended_at_ > std::chrono::seconds(1);
  }

  /// It waits for a slow reader, as the command would have. False if it was interrupted.
  bool drain_relays() const {
    for (const Relay& relay : relays_) {
      while (!wait_until(std::nullopt, relay.drain())) {
        if (is_interrupted()) {
          return false;
        }
      }
    }
    return true;
  }

  void finish() {
    // Death by SIGPIPE, as with `| head`, is not a failure of the job.
    const bool lost_its_reader = WIFSIGNALED(*status_) && WTERMSIG(*status_) == SIGPIPE;
    const bool has_failed = has_started_ && *status_ != 0 && !lost_its_reader;
    start_helper([&] {
      remove_pipes(job_.recorder);
      if (has_failed) {
        explain_failure(job_, *status_, output_.save_error);
      } else {
        mark_ended(job_.folder);
      }
      return 0;
    });
    // The wait is limited, since the nodes sit idle meanwhile and a file system may hang.
    const Clock::time_point deadline = Clock::now() + std::chrono::seconds(has_failed ? 300 : 10);
    const pid_t helper = helper_;
    bool has_finished = false;
    while (helper_ > 0 && Clock::now() < deadline) {
      wait_until(deadline);
      if (is_interrupted()) {
        break;
      }
      reap([&](pid_t child, int status) { has_finished = has_finished || (child == helper && status == 0); });
    }
    stop_helper();
    if (has_failed && !has_finished) {
      say("the verdict was not finished. The job's files are in " + printable(job_.folder.attempt.string()));
    }
  }

  static constexpr int still_busy = 3;  ///< The exit code of a snapshot's helper.

  std::optional<std::chrono::milliseconds> hang_after_;
  SupervisedJob job_;
  const SignalQueue& signals_;
  OutputState& output_;
  std::vector<Relay> relays_;
  pid_t command_ = -1;
  bool has_started_ = false;
  std::optional<int> status_;
  Clock::time_point ended_at_;
  pid_t helper_ = -1;
  std::optional<Clock::time_point> explained_silence_;  ///< The start of the last silence to get a snapshot.
  Clock::time_point snapshot_ended_;
  bool was_busy_ = false;
};

}  // namespace

int run_job(const RunOptions& options) {
  if (options.command.empty()) {
    throw InputError("give the job's command after --");
  }
  fill_closed_streams();
  const Environment environment = own_environment();
  std::optional<SignalQueue> signals;
  std::optional<Supervisor> supervisor;
  std::string trouble;
  try {
    SupervisedJob job{.identity = identify_node(environment, options.command), .started = std::time(nullptr)};
    job.folder = claim_run_folder(options.folder, job.identity);
    job.recorder = set_up_recorder(environment, job.folder.own);
    supervisor.emplace(options, std::move(job), signals.emplace());
  } catch (const std::filesystem::filesystem_error& error) {
    trouble = fmt::format("{}: {}", error.path1().string(), error.code().message());
  } catch (const std::exception& error) {
    trouble = error.what();
  }
  if (supervisor) {
    return supervisor->run();
  }
  // The job has waited in the queue for its nodes, so run it anyway, unsupervised.
  say(printable(trouble) + ". The command runs, but nothing is saved and there will be no verdict.");
  const int code = become_command(options.command, set_up_recorder(environment, std::nullopt),
                                  signals ? *signals : signals.emplace());
  return W_EXITCODE(code, 0);
}

}  // namespace culprit

#include "live/run/signals.hpp"

#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

namespace culprit {

// While SIGCHLD is ignored, the system discards a child's status.
SignalQueue::SignalQueue() : ignored_children_(std::signal(SIGCHLD, SIG_DFL) == SIG_IGN) {
  sigset_t queued;
  sigfillset(&queued);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTSTP, SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ}) {
    sigdelset(&queued, signal);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  ::sigprocmask(SIG_BLOCK, &queued, &mask_before_);
  queue_ = Descriptor(::signalfd(-1, &queued, SFD_NONBLOCK | SFD_CLOEXEC));
}

std::optional<int> SignalQueue::next() const {
  signalfd_siginfo signal{};
  return ::read(queue_.get(), &signal, sizeof signal) > 0 ? std::optional(static_cast<int>(signal.ssi_signo))
                                                          : std::nullopt;
}

void SignalQueue::restore() const {
  std::signal(SIGCHLD, ignored_children_ ? SIG_IGN : SIG_DFL);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  ::sigprocmask(SIG_SETMASK, &mask_before_, nullptr);
}

SignalForwarder::SignalForwarder(pid_t job) : job_(job) { start_witness(); }

void SignalForwarder::start_witness() {
  Channel input = open_socket_pair();
  witness_ = start_child([&] {
    const rlimit no_core{};
    ::setrlimit(RLIMIT_CORE, &no_core);
    for (int signal = 1; signal < NSIG; ++signal) {
      reset_signal(signal);
    }
    return ::dup2(input.reader.get(), STDIN_FILENO) < 0 ? 1 : execute({"/bin/cat"});
  });
  witness_input_ = std::move(input.writer);
}

void SignalForwarder::note_exit(pid_t child, int status) {
  if (child != witness_) {
    return;
  }
  witness_ = -1;
  if (WIFSIGNALED(status)) {
    witnessed_ = WTERMSIG(status);
    witnessed_at_ = std::chrono::steady_clock::now();
  }
  // If `cat` could not be run, it is not restarted, and every signal is forwarded.
  if (WIFSIGNALED(status) || status == 0) {
    start_witness();
  }
}

bool SignalForwarder::was_witnessed(int signal) {
  // Slurm signals a step's processes one after another.
  constexpr std::chrono::milliseconds spread(50);
  constexpr std::chrono::seconds same_signal(1);
  const auto is_known = [&] {
    return witnessed_ == signal && std::chrono::steady_clock::now() - witnessed_at_ < same_signal;
  };
  if (!is_known() && witness_ > 0) {
    std::this_thread::sleep_for(spread);
    // Closing its input ends the witness if the signal has not. Its exit status tells which came first.
    ::shutdown(witness_input_.get(), SHUT_WR);
    ::kill(witness_, SIGCONT);
    note_exit(witness_, wait_for_child(witness_));
  }
  const bool is_witnessed = is_known();
  witnessed_ = is_witnessed ? 0 : witnessed_;
  return is_witnessed;
}

void SignalForwarder::forward(int signal) {
  // These signals kill nothing, so it is harmless if the job gets one twice.
  const bool is_harmless = signal == SIGWINCH || signal == SIGCONT || signal == SIGURG;
  if (is_harmless || ::getpgid(job_) != ::getpgrp() || !was_witnessed(signal)) {
    ::kill(job_, signal);
  }
}

}  // namespace culprit

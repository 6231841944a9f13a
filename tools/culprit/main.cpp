#include <malloc.h>

#include <csignal>
#include <iostream>

#include "command_line.hpp"
#include "run.hpp"

int main(int argc, char** argv) {
  using namespace culprit::command;
#ifdef __GLIBC__
  // These tune glibc's allocator, which the static binary uses instead of mimalloc.
  // Each dump briefly needs a few megabytes. Returning them to the OS and faulting them back in costs a fifth of a run.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_TOP_PAD, 2 << 20);
  // Reading a log frees many small blocks and then asks for a large one, at which glibc would merge them all anew.
  mallopt(M_MXFAST, 0);
#endif
  std::ios::sync_with_stdio(false);
  // A closed pipe or a file size limit then gives a write error that is reported, instead of a silent death.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  const std::optional<Request> request = parse_command_line(argc, argv);
  return static_cast<int>(request ? run_request(*request) : ExitStatus::unusable);
}

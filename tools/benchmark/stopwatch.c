// stopwatch RESULT COMMAND...: runs the command and writes "wall seconds, CPU seconds, peak KiB" to RESULT.
// A child's peak memory starts from that of its parent, so the parent must be as small as this and not Python.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("usage: stopwatch RESULT COMMAND...\n", stderr);
    return 125;
  }
  const double start = now();
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    _exit(127);
  }
  int status = 0;
  struct rusage usage;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    perror("stopwatch");
    return 125;
  }
  const double wall = now() - start;
  const double cpu = seconds(usage.ru_utime) + seconds(usage.ru_stime);
  FILE* result = fopen(argv[1], "w");
  if (result == NULL || fprintf(result, "%f %f %ld\n", wall, cpu, usage.ru_maxrss) < 0 || fclose(result) != 0) {
    perror(argv[1]);
    return 125;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// For LD_PRELOAD: makes a folder behave like a network file system, where each open, stat and first read of a file is
// a round trip. SLOW_FOLDER names the folder as the program will spell it, and SLOW_MICROSECONDS the delay.
// At exit "opens stats first-reads" is written to SLOW_COUNTS.
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

enum State { ELSEWHERE, UNREAD, READ };
enum { DESCRIPTORS = 1 << 16 };

static atomic_char states[DESCRIPTORS];
static atomic_long opens, stats, first_reads;
static const char* folder;
static useconds_t delay;

__attribute__((constructor)) static void configure(void) {
  const char* microseconds = getenv("SLOW_MICROSECONDS");
  delay = microseconds == NULL ? 0 : (useconds_t)atoi(microseconds);
  folder = getenv("SLOW_FOLDER");
}

__attribute__((destructor)) static void write_counts(void) {
  const char* path = getenv("SLOW_COUNTS");
  FILE* counts = path == NULL ? NULL : fopen(path, "w");
  if (counts != NULL) {
    fprintf(counts, "%ld %ld %ld\n", atomic_load(&opens), atomic_load(&stats), atomic_load(&first_reads));
    fclose(counts);
  }
}

static void round_trip(atomic_long* count) {
  const int error = errno;
  atomic_fetch_add(count, 1);
  usleep(delay);
  errno = error;
}

static bool has_state(int fd) { return fd >= 0 && fd < DESCRIPTORS; }

static bool is_slow(int directory, const char* path) {
  if (path[0] == '/') {
    return folder != NULL && strncmp(path, folder, strlen(folder)) == 0;
  }
  return has_state(directory) && states[directory] != ELSEWHERE;
}

// Every open sets the state of its descriptor, so close() needs no wrapper.
static void after_open(int directory, const char* path, int fd) {
  const bool slow = is_slow(directory, path);
  if (has_state(fd)) {
    states[fd] = slow ? UNREAD : ELSEWHERE;
  }
  if (slow) {
    round_trip(&opens);
  }
}

static void before_stat(int directory, const char* path) {
  if (is_slow(directory, path)) {
    round_trip(&stats);
  }
}

static void before_read(int fd) {
  char expected = UNREAD;
  if (has_state(fd) && atomic_compare_exchange_strong(&states[fd], &expected, READ)) {
    round_trip(&first_reads);
  }
}

static int open_at(int directory, const char* path, int flags, mode_t mode) {
  const int fd = REAL(openat64)(directory, path, flags, mode);
  after_open(directory, path, fd);
  return fd;
}

#define WRAP_OPEN(name, directory, ...)                                         \
  int name(__VA_ARGS__, int flags, ...) {                                       \
    va_list rest;                                                               \
    va_start(rest, flags);                                                      \
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE; \
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                     \
    va_end(rest);                                                               \
    return open_at(directory, path, flags, mode);                               \
  }

WRAP_OPEN(open, AT_FDCWD, const char* path)
WRAP_OPEN(open64, AT_FDCWD, const char* path)
WRAP_OPEN(openat, directory, int directory, const char* path)
WRAP_OPEN(openat64, directory, int directory, const char* path)

// What _FORTIFY_SOURCE turns some calls into.
int __open_2(const char* path, int flags) { return open_at(AT_FDCWD, path, flags, 0); }
int __open64_2(const char* path, int flags) { return open_at(AT_FDCWD, path, flags, 0); }
int __openat_2(int directory, const char* path, int flags) { return open_at(directory, path, flags, 0); }
int __openat64_2(int directory, const char* path, int flags) { return open_at(directory, path, flags, 0); }

// These open inside the C library, out of reach of the wrappers above.
#define WRAP_STREAM(Stream, name, descriptor_of, parameters, arguments)      \
  Stream* name parameters {                                                  \
    Stream* stream = REAL(name) arguments;                                   \
    after_open(AT_FDCWD, path, stream == NULL ? -1 : descriptor_of(stream)); \
    return stream;                                                           \
  }

WRAP_STREAM(DIR, opendir, dirfd, (const char* path), (path))
WRAP_STREAM(FILE, fopen, fileno, (const char* path, const char* mode), (path, mode))
WRAP_STREAM(FILE, fopen64, fileno, (const char* path, const char* mode), (path, mode))

#define WRAP(Result, name, before, parameters, arguments) \
  Result name parameters {                                \
    before;                                               \
    return REAL(name) arguments;                          \
  }

WRAP(int, stat, before_stat(AT_FDCWD, path), (const char* path, struct stat* out), (path, out))
WRAP(int, stat64, before_stat(AT_FDCWD, path), (const char* path, struct stat64* out), (path, out))
WRAP(int, lstat, before_stat(AT_FDCWD, path), (const char* path, struct stat* out), (path, out))
WRAP(int, lstat64, before_stat(AT_FDCWD, path), (const char* path, struct stat64* out), (path, out))
WRAP(int, fstat, before_stat(fd, ""), (int fd, struct stat* out), (fd, out))
WRAP(int, fstat64, before_stat(fd, ""), (int fd, struct stat64* out), (fd, out))
WRAP(int, fstatat, before_stat(fd, path), (int fd, const char* path, struct stat* out, int flags),
     (fd, path, out, flags))
WRAP(int, fstatat64, before_stat(fd, path), (int fd, const char* path, struct stat64* out, int flags),
     (fd, path, out, flags))
WRAP(int, statx, before_stat(fd, path), (int fd, const char* path, int flags, unsigned mask, struct statx* out),
     (fd, path, flags, mask, out))

WRAP(ssize_t, read, before_read(fd), (int fd, void* out, size_t size), (fd, out, size))
WRAP(ssize_t, readv, before_read(fd), (int fd, const struct iovec* out, int count), (fd, out, count))
WRAP(ssize_t, pread, before_read(fd), (int fd, void* out, size_t size, off_t at), (fd, out, size, at))
WRAP(ssize_t, pread64, before_read(fd), (int fd, void* out, size_t size, off64_t at), (fd, out, size, at))
WRAP(void*, mmap, before_read(fd), (void* where, size_t size, int access, int flags, int fd, off_t at),
     (where, size, access, flags, fd, at))
WRAP(void*, mmap64, before_read(fd), (void* where, size_t size, int access, int flags, int fd, off64_t at),
     (where, size, access, flags, fd, at))

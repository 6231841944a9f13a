#include "util/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "util/format.hpp"

namespace culprit {
namespace {

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) {
      return last_error();
    }
    bytes.remove_prefix(count > 0 ? static_cast<std::size_t>(count) : 0);
  }
  return {};
}

/// A report quotes the logs, so it must be no more open than the file that it replaces.
void take_permissions(int descriptor, const struct stat& old) {
  constexpr auto same_owner = static_cast<uid_t>(-1);
  const bool has_group =
      ::fchown(descriptor, old.st_uid, old.st_gid) == 0 || ::fchown(descriptor, same_owner, old.st_gid) == 0;
  // On a file system without modes this fails, and the temporary file keeps its own.
  ::fchmod(descriptor, old.st_mode & (S_IRWXU | S_IRWXO | (has_group ? S_IRWXG : 0U)));
}

}  // namespace

std::error_code write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  if (path == "-") {
    return write_all(STDOUT_FILENO, bytes);
  }
  // Renaming would put a file in the place of a device, a pipe or a link such as /dev/stdout.
  struct stat old{};
  const bool exists = ::lstat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC);
    const std::error_code error = descriptor < 0 ? last_error() : write_all(descriptor, bytes);
    return descriptor >= 0 && ::close(descriptor) != 0 && !error ? last_error() : error;
  }
  // The name is random, because nodes that share the folder can have the same pid.
  const std::filesystem::path draft = path.parent_path() / fmt::format(".culprit-{:08x}.tmp", std::random_device()());
  constexpr mode_t subject_to_umask = 0666;
  const int descriptor =
      ::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? S_IRUSR | S_IWUSR : subject_to_umask);
  if (descriptor < 0) {
    return last_error();
  }
  if (exists) {
    take_permissions(descriptor, old);
  }
  std::error_code error = write_all(descriptor, bytes);
  error = !error && ::fsync(descriptor) != 0 && errno != EINVAL ? last_error() : error;
  error = ::close(descriptor) != 0 && !error ? last_error() : error;
  error = !error && std::rename(draft.c_str(), path.c_str()) != 0 ? last_error() : error;
  if (error) {
    ::unlink(draft.c_str());
  }
  return error;
}

}  // namespace culprit

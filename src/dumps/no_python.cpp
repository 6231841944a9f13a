// Takes the place of python_pickle.cpp where CULPRIT_WITH_PYTHON is off. It hands a pickle to the Python that is
// installed beside the command, as in a virtual environment, and reads the answer as JSON.
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>

#include "dumps/decoders.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// check_pickle() has already refused every opcode that names code; find_class is a second safeguard. The answer's first
// byte says what follows: J for JSON, B for the bytes that the pickle wraps, E for an error.
constexpr const char* converter_source = R"py(
import io, json, math, pickle, sys

class PlainUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        raise pickle.UnpicklingError("it names a class or function")

def plain(value):
    global budget
    budget -= 1 + (len(value) // 16 if isinstance(value, str) else 0)
    if budget < 0:
        raise ValueError("it refers to far more data than it holds")
    if isinstance(value, dict):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, str):
        return value.encode("utf-8", "replace").decode()
    if isinstance(value, int):
        return value if -2**63 <= value < 2**63 else None
    return value if isinstance(value, float) and math.isfinite(value) else None

data = sys.stdin.buffer.read()
# Shared references can make a few bytes stand for any number of values.
budget = min(100_000 + 16 * len(data), 64_000_000)
try:
    value = PlainUnpickler(io.BytesIO(data), encoding="latin-1").load()
    answer = b"B" + value if isinstance(value, bytes) else b"J" + json.dumps(plain(value)).encode()
except Exception as error:
    answer = b"E" + f"{type(error).__name__}: {error}".encode("utf-8", "replace")
sys.stdout.buffer.write(answer)
)py";

/// PATH is not searched, since it may lead into the folder of logs.
std::string find_python() {
  if (const char* given = std::getenv("CULPRIT_PYTHON"); given != nullptr && *given != '\0') {
    return given;
  }
  std::error_code error;
  const std::filesystem::path command = std::filesystem::read_symlink("/proc/self/exe", error);
  return error ? "" : (command.parent_path() / "python3").string();
}

/// Isolated: no environment, no site packages, and nothing imported from the current folder. Returns -1 if it failed.
pid_t start_converter(int channel) {
  std::string python = find_python();
  std::string flags = "-ISBc";
  std::string source = converter_source;
  const std::array<char*, 4> words = {python.data(), flags.data(), source.data(), nullptr};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = -1;
  const int error = ::posix_spawn(&child, python.c_str(), &actions, nullptr, words.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : -1;
}

/// Empty where no Python answered.
std::string ask_python(std::string_view bytes) {
  // Python needs many times a dump's size in memory.
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return "";
  }
  const pid_t child = start_converter(ends[1]);
  ::close(ends[1]);
  // Python reads all its input before it writes, so this cannot deadlock.
  for (ssize_t count = 0; !bytes.empty() && (count = ::send(ends[0], bytes.data(), bytes.size(), MSG_NOSIGNAL)) > 0;) {
    bytes.remove_prefix(count);
  }
  ::shutdown(ends[0], SHUT_WR);
  std::string answer;
  std::array<char, 65536> buffer{};
  // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the others are meant to wait.
  for (ssize_t count = 0; (count = ::read(ends[0], buffer.data(), buffer.size())) > 0;) {
    answer.append(buffer.data(), count);
  }
  ::close(ends[0]);
  int status = 0;
  while (child > 0 && ::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0 ? answer : "";
}

}  // namespace

void decode_python_pickle(std::string_view bytes, DumpStack& stack) {
  std::string answer = ask_python(bytes);
  // A script that pickles what PyTorch returned, which is already a pickle, wraps it as bytes.
  if (answer.starts_with('B')) {
    const std::string inner = answer.substr(1);
    check_pickle(inner);
    answer = ask_python(inner);
  }
  if (answer.starts_with('J')) {
    decode_json(std::string_view(answer).substr(1), stack);
  } else if (answer.starts_with('E')) {
    throw DumpError("was refused by Python: " + clip(answer.substr(1, answer.find('\n') - 1), 120));
  } else if (!answer.starts_with('B')) {
    throw DumpError("needs the Python decoder, and no Python answered; set CULPRIT_PYTHON to the path of a python3");
  }
}

std::optional<std::string> embedded_python_version() { return std::nullopt; }

}  // namespace culprit

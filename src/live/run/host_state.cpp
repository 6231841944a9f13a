#include "live/run/host_state.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <map>

#include "live/run/process.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

struct NodeScript {
  const char* name;
  const char* text;
};

constexpr auto node_scripts = std::to_array<NodeScript>({
#include "node_scripts.inc"
});

/// Tries several folders, since a full /tmp may be what killed the job. Returns an empty path if none has room.
fs::path unpack_scripts(const fs::path& last_resort) {
  for (const fs::path& parent : {fs::path("/dev/shm"), fs::path("/tmp"), last_resort}) {
    std::string folder = (parent / "culprit-XXXXXX").string();
    if (::mkdtemp(folder.data()) == nullptr) {
      continue;
    }
    bool is_whole = true;
    for (const NodeScript& script : node_scripts) {
      is_whole = is_whole && (std::ofstream(fs::path(folder) / script.name) << script.text).flush().good();
    }
    if (is_whole) {
      return folder;
    }
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }
  return {};
}

/// A line of the status is ITEM, RESULT and DETAIL, with tabs between. The last line of an item counts, since the
/// journal may have made up for dmesg.
std::vector<std::string> read_troubles(std::istream& status) {
  std::map<std::string, std::string> results;
  for (std::string line; std::getline(status, line);) {
    const std::vector<std::string_view> fields = split(line, "\t");
    if (fields.size() > 1 && fields[1] != "absent" && !fields[0].ends_with("digest")) {
      const bool is_trouble = fields[1] == "failed" || fields[1] == "timed-out";
      results[std::string(fields[0])] = is_trouble ? fields.back() : "";
    }
  }
  std::vector<std::string> troubles;
  for (const auto& [item, trouble] : results) {
    if (!trouble.empty()) {
      troubles.push_back(printable(fmt::format("{} ({})", item, trouble)));
    }
  }
  return troubles;
}

}  // namespace

std::vector<std::string> save_host_state(const SupervisedJob& job) {
  const fs::path scripts = unpack_scripts(job.folder.own);
  if (scripts.empty()) {
    return {"the host's state (no folder can be written to)"};
  }
  const std::vector<std::string> command = {
      "bash", scripts / "culprit-node", "--name", job.identity.node, "--raw-dir", job.folder.own, "--timeout", "120",
      // File times lag the clock by a tick.
      "--since", std::to_string(job.started - 1),
      // Dumps in the node's own folder need no copy. With a shared prefix, every node would copy all the dumps.
      "--dumps", job.recorder.own_dumps ? (scripts / "none_").string() : job.recorder.dumps, "--dumps-on",
      job.is_part() ? "auto" : "local",
      // The files are read where they lie, so no digest is wanted.
      "--culprit", scripts / "none", scripts / "hosts"};
  const pid_t child = start_child([&] {
    const int nothing = ::open("/dev/null", O_RDWR);
    if (nothing < 0) {
      return 1;
    }
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      ::dup2(nothing, stream);
    }
    reset_signal(SIGPIPE);
    return execute(command);
  });
  if (child > 0) {
    wait_for_child(child);
  }
  std::ifstream status(scripts / "hosts" / "status" / job.identity.node);
  std::vector<std::string> troubles =
      status ? read_troubles(status) : std::vector<std::string>{"the host's state (it takes bash and coreutils)"};
  std::error_code ignored;
  fs::remove_all(scripts, ignored);
  return troubles;
}

}  // namespace culprit

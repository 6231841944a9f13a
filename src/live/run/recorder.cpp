#include "live/run/recorder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <vector>

#include "live/environment.hpp"
#include "live/pipes.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

/// PyTorch raises an error if it cannot create its pipe, so a test pipe is made first. The folder must exist on every
/// node, since the command may start the other nodes.
std::string find_place_for_pipes() {
  for (const char* folder : {"/tmp", "/dev/shm"}) {
    std::string prefix = fmt::format("{}/culprit_pipe_{:08x}_", folder, std::random_device()());
    if (::mkfifo(prefix.c_str(), 0600) == 0) {
      ::unlink(prefix.c_str());
      return prefix;
    }
  }
  return "";
}

class RecorderSettings {
 public:
  RecorderSettings(const Environment& environment, Environment& added)
      : environment_(environment),
        added_(added),
        backends_{find_backend(environment, find_torch(environment)), CommBackend::nccl_legacy} {}

  /// What the user has set for the purpose, under any name.
  std::string chosen(Purpose purpose) const {
    for (const CommBackend backend : backends_) {
      if (const Setting* setting = find_set(environment_, purpose, newest_known, backend)) {
        return value_of(environment_, setting->name);
      }
    }
    return "";
  }

  /// Releases read different variables, and one overrides another. So all get the same value, the user's if set.
  std::string fill(Purpose purpose, const std::string& advised) {
    const std::string given = chosen(purpose);
    std::string value = given.empty() ? advised : given;
    for (const CommBackend backend : backends_) {
      for (const Setting& setting : torch_settings(backend)) {
        if (setting.purpose == purpose && !value.empty() && !environment_.contains(std::string(setting.name))) {
          added_.emplace(setting.name, value);
        }
      }
    }
    return value;
  }

  void fill_as_advised(Purpose purpose) {
    for (const CommBackend backend : backends_) {
      if (const std::string_view advised = advised_setting(purpose, newest_known, backend).advised; !advised.empty()) {
        fill(purpose, std::string(advised));
      }
    }
  }

 private:
  const Environment& environment_;
  Environment& added_;
  std::vector<CommBackend> backends_;  ///< The job's code may choose NCCL, whatever the environment points to.
};

}  // namespace

Recorder set_up_recorder(const Environment& environment, const std::optional<std::filesystem::path>& folder) {
  Recorder recorder;
  RecorderSettings settings(environment, recorder.added);
  for (const Purpose purpose : {Purpose::buffer_size, Purpose::dump_on_timeout, Purpose::monitoring}) {
    settings.fill_as_advised(purpose);
  }
  if (!folder) {
    return recorder;
  }
  recorder.own_dumps = settings.chosen(Purpose::dump_path).empty();
  recorder.own_pipes = settings.chosen(Purpose::pipe).empty();
  recorder.dumps = settings.fill(Purpose::dump_path, (*folder / "rank_").string());
  recorder.pipes = settings.fill(Purpose::pipe, find_place_for_pipes());
  // NCCL's lines tie each rank to its GPU. They go to files, so that the job prints what it did before.
  if (!environment.contains("NCCL_DEBUG")) {
    recorder.added["NCCL_DEBUG"] = "INFO";
    if (!environment.contains("NCCL_DEBUG_FILE")) {
      recorder.added["NCCL_DEBUG_FILE"] = (*folder / "nccl.%h.%p.log").string();
    }
  }
  return recorder;
}

void remove_pipes(const Recorder& recorder) {
  if (recorder.own_pipes && !recorder.pipes.empty()) {
    for (const auto& [rank, pipe] : find_pipes(recorder.pipes)) {
      ::unlink(pipe.c_str());
    }
  }
}

}  // namespace culprit

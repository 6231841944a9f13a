#include <fmt/core.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "action/steps.hpp"
#include "live/environment.hpp"
#include "util/nearest.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;
using Level = Check::Level;

std::string name_version(TorchVersion version) { return fmt::format("{}.{}", version / 100, version % 100); }

bool is_on_own_disk(const fs::path& folder) {
  // ext, XFS, Btrfs, ZFS, F2FS, tmpfs, ramfs and overlayfs.
  constexpr std::array<std::uint32_t, 8> local = {0xEF53,     0x58465342, 0x9123683E, 0x2FC12FC1,
                                                  0xF2F52010, 0x01021994, 0x858458F6, 0x794C7630};
  struct statfs status{};
  return ::statfs(folder.c_str(), &status) == 0 &&
         std::ranges::find(local, static_cast<std::uint32_t>(status.f_type)) != local.end();
}

/// Where the version is not known, a setting must work in the oldest with a recorder, and harm none up to the newest.
class Doctor {
 public:
  Doctor(const Environment& environment, std::optional<TorchVersion> version, Checkup& checkup)
      : environment_(environment),
        oldest_(version.value_or(first_with_recorder)),
        newest_(version.value_or(newest_known)),
        checkup_(checkup) {}

  void examine() {
    if (oldest_ < first_with_recorder) {
      check_without_recorder();
    } else {
      check_buffer();
      check_dump_on_timeout();
      check_dump_path();
      check_pipe();
      check_recorder_options();
    }
    check_error_handling();
    check_nccl_log();
    check_unread();
  }

 private:
  void say(Level level, std::string_view setting, std::string text) {
    checkup_.checks.push_back({level, std::string(setting), std::move(text)});
  }
  void advise(Purpose purpose) { checkup_.exports.push_back("export " + advised_assignment(purpose, oldest_)); }
  void advise_unset(std::string_view name) { checkup_.exports.push_back(fmt::format("unset {}", name)); }

  std::string value(const Setting* setting) const {
    return setting != nullptr ? value_of(environment_, setting->name) : "";
  }
  const Setting* set(Purpose purpose) const { return find_set(environment_, purpose, newest_); }
  std::string_view name_for(Purpose purpose) const { return setting_for(purpose, oldest_).name; }

  /// Nothing where it is not set.
  std::optional<bool> is_on(Purpose purpose) const {
    const std::string text = lower_case(value(set(purpose)));
    return text.empty() ? std::nullopt
                        : std::optional(text == "1" || text == "y" || text == "yes" || text == "t" || text == "true");
  }

  bool is_on_by_default(Purpose purpose) const {
    const TorchVersion since = setting_for(purpose, oldest_).on_by_default_since;
    return since > 0 && since <= oldest_;
  }

  bool has_watchdog() const { return newest_ < 206 || is_on(Purpose::blocking_wait) != true; }

  void check_without_recorder() {
    const bool has_report = is_on(Purpose::desync_report) == true;
    say(has_report ? Level::ok : Level::problem, name_for(Purpose::desync_report),
        fmt::format("PyTorch {} has no flight recorder to rely on. Its desync report names the ranks that did not "
                    "join, and is {}.",
                    name_version(oldest_), has_report ? "on" : "off"));
    if (!has_report) {
      advise(Purpose::desync_report);
    }
  }

  void check_buffer() {
    constexpr std::int64_t few = 200;
    const Setting* newer = set(Purpose::buffer_size);
    const Setting* older = find_set(environment_, Purpose::buffer_size, oldest_);
    const std::int64_t unset = is_on_by_default(Purpose::buffer_size) ? 2000 : 0;
    const auto size_of = [&](const Setting* one) {
      return one != nullptr ? parse_integer(value(one)).value_or(0) : unset;
    };
    const Setting* worst = size_of(newer) <= size_of(older) ? newer : older;
    const std::string_view name = worst != nullptr ? worst->name : name_for(Purpose::buffer_size);
    if (contains(value(worst), "$")) {
      say(Level::warning, name,
          fmt::format("{} cannot be worked out from here. It should come to 2000 or more.", value(worst)));
      return;
    }
    if (size_of(worst) >= few) {
      say(Level::ok, name, fmt::format("The recorder keeps {} entries.", size_of(worst)));
      return;
    }
    if (size_of(worst) > 0) {
      say(Level::warning, name,
          fmt::format("{} entries may not reach back to the operation that hangs.", size_of(worst)));
    } else if (worst != nullptr) {
      say(Level::problem, name,
          fmt::format("It is {}, so the recorder is off{}.", value(worst),
                      name != name_for(Purpose::buffer_size) ? ", whatever the other name says" : ""));
    } else {
      say(Level::problem, name,
          "It is not set, and through PyTorch 2.11 the recorder is then off: dumps come out empty.");
    }
    if (name != name_for(Purpose::buffer_size)) {
      advise_unset(name);
    }
    advise(Purpose::buffer_size);
  }

  void check_dump_on_timeout() {
    const std::optional<bool> given = is_on(Purpose::dump_on_timeout);
    if (given.value_or(is_on_by_default(Purpose::dump_on_timeout))) {
      if (has_watchdog()) {
        say(Level::ok, name_for(Purpose::dump_on_timeout), "A timeout makes every rank dump.");
      }
      return;
    }
    say(Level::problem, name_for(Purpose::dump_on_timeout),
        given ? "It is off, so a timeout leaves no dump."
              : "It is not set, and through PyTorch 2.6 a timeout then leaves no dump.");
    advise(Purpose::dump_on_timeout);
  }

  void check_dump_path() {
    const Setting* setting = set(Purpose::dump_path);
    const std::string_view name = setting != nullptr ? setting->name : name_for(Purpose::dump_path);
    const std::string prefix = value(setting);
    const fs::path folder = fs::path(prefix).has_parent_path() ? fs::path(prefix).parent_path() : ".";
    std::error_code ignored;
    if (setting == nullptr) {
      say(Level::warning, name,
          fmt::format("It is not set, so dumps go to {}N{}, where the next job overwrites them and they may not "
                      "outlive the node.",
                      default_dump_prefix(environment_, oldest_), oldest_ == newest_ ? "" : " or ~/.cache/torch"));
      advise_shared_folder(name);
    } else if (contains(prefix, "$") || prefix.starts_with('~')) {
      say(Level::warning, name,
          fmt::format("{} cannot be tried from here. Its folder must exist on every node.", prefix));
    } else if (!fs::is_directory(folder, ignored)) {
      say(Level::problem, name,
          fmt::format("The folder {} does not exist, and PyTorch does not make it.", folder.string()));
      checkup_.exports.push_back("mkdir -p -- " + quote_for_shell(folder.string()));
    } else if (::access(folder.c_str(), W_OK) != 0) {
      say(Level::problem, name, fmt::format("The folder {} cannot be written to.", folder.string()));
      advise_shared_folder(name);
    } else if (is_digit(prefix.back()) || (!prefix.ends_with('/') && fs::is_directory(prefix, ignored))) {
      say(Level::warning, name, fmt::format("It is a prefix, and the rank is put straight after it: {}0.", prefix));
      checkup_.exports.push_back(fmt::format(
          "export {}={}", name, quote_for_shell(prefix + (fs::is_directory(prefix, ignored) ? "/rank_" : "_"))));
    } else if (is_on_own_disk(folder)) {
      say(Level::warning, name,
          fmt::format("{} is on this node's own disk, and does not outlive it. Use a shared folder, or collect with "
                      "culprit-run.",
                      folder.string()));
    } else {
      say(Level::ok, name, fmt::format("Dumps go to {}N, which is not on this node's own disk.", prefix));
    }
  }

  /// Without the variable, the shell stops with its message.
  void advise_shared_folder(std::string_view name) {
    checkup_.exports.push_back(
        fmt::format(R"(export {}="${{RUN_DIR:?a shared folder that exists, new for each run}}/rank_")", name));
  }

  void check_pipe() {
    const std::string_view name = name_for(Purpose::pipe);
    const std::string prefix = value(set(Purpose::pipe));
    std::error_code ignored;
    if (prefix.empty()) {
      say(Level::warning, name, "It is not set, so culprit snapshot cannot dump the job while it hangs.");
      checkup_.exports.push_back(fmt::format(R"(export {}="/tmp/pipe_${{SLURM_JOB_ID:-$$}}_")", name));
    } else if (const fs::path folder = fs::path(prefix).parent_path();
               !folder.empty() && !contains(prefix, "$") && !fs::is_directory(folder, ignored)) {
      say(Level::problem, name,
          fmt::format("The folder {} does not exist, so the pipe cannot be made.", folder.string()));
      checkup_.exports.push_back("mkdir -p -- " + quote_for_shell(folder.string()));
    } else if (oldest_ < 212 && parse_integer(value_of(environment_, name_for(Purpose::buffer_size))) <= 0 &&
               !contains(value_of(environment_, name_for(Purpose::buffer_size)), "$")) {
      say(Level::warning, name,
          fmt::format("Through PyTorch 2.10 the pipe needs {} itself.", name_for(Purpose::buffer_size)));
      advise(Purpose::buffer_size);
    } else if (!has_watchdog() ||
               !is_on(Purpose::dump_on_timeout).value_or(is_on_by_default(Purpose::dump_on_timeout))) {
      say(Level::warning, name, "Without the watchdog and dump on timeout, the pipe is read seldom or never.");
    } else {
      say(Level::ok, name, "culprit snapshot can dump the job while it hangs.");
    }
  }

  void object_if(bool holds, Level level, Purpose purpose, std::string text) {
    if (const Setting* setting = set(purpose); holds && setting != nullptr) {
      say(level, setting->name, std::move(text));
      for (const Setting& other : torch_settings()) {
        if (other.purpose == purpose && !value(&other).empty()) {
          advise_unset(other.name);
        }
      }
    }
  }

  void check_recorder_options() {
    object_if(is_on(Purpose::blocking_wait) == true, newest_ >= 206 ? Level::problem : Level::warning,
              Purpose::blocking_wait,
              "From PyTorch 2.6 it turns off the watchdog, and with it the pipe and every automatic dump.");
    object_if(is_on(Purpose::monitoring) == false, oldest_ == 203 ? Level::problem : Level::warning,
              Purpose::monitoring,
              "It is off, so a rank whose watchdog is stuck hangs for good. In PyTorch 2.3 it stops the dumps too.");
    object_if(is_on(Purpose::dynamic_name) == true, Level::warning, Purpose::dynamic_name,
              "It leaves the rank out of the dump's name, so ranks overwrite one another unless the job adds it.");
    object_if(is_on(Purpose::stacks) == false, Level::warning, Purpose::stacks,
              "It is off, so dumps show no call site.");
  }

  void check_error_handling() {
    const Setting* setting = set(Purpose::error_handling);
    const std::string mode = value(setting);
    if (mode == "0" && setting != nullptr) {
      say(Level::warning, setting->name, "It is 0, so a timeout does not end the job.");
      advise(Purpose::error_handling);
    } else if (newest_ == 203 && mode != "3") {
      say(Level::warning, name_for(Purpose::error_handling),
          "torchrun sets it to 1, and PyTorch 2.3 then aborts before the waiting ranks have dumped.");
      advise(Purpose::error_handling);
    }
  }

  void check_nccl_log() {
    const std::string level = lower_case(value_of(environment_, "NCCL_DEBUG"));
    const std::string parts = lower_case(value_of(environment_, "NCCL_DEBUG_SUBSYS"));
    const std::string file = value_of(environment_, "NCCL_DEBUG_FILE");
    if (level != "info" && level != "trace") {
      say(Level::warning, "NCCL_DEBUG",
          "Without INFO, nothing ties a rank to its GPU, and an Xid blames only the host.");
      checkup_.exports.emplace_back("export NCCL_DEBUG=INFO");
    } else if (!parts.empty() && parts.starts_with('^') == contains_any(parts, {"init", "all"})) {
      say(Level::warning, "NCCL_DEBUG_SUBSYS", "It drops the INIT lines, which tie each rank to its host and GPU.");
      advise_unset("NCCL_DEBUG_SUBSYS");
    } else if (!file.empty() && !file.starts_with("/dev/") && !contains(file, "%p")) {
      say(Level::warning, "NCCL_DEBUG_FILE", "Without %h and %p in it, the ranks overwrite one another's lines.");
    } else {
      say(Level::ok, "NCCL_DEBUG", "The log ties each rank to its host and GPU.");
    }
  }

  void check_unread() {
    std::vector<std::string_view> names;
    for (const Setting& setting : torch_settings()) {
      names.push_back(setting.name);
      if (setting.since > oldest_ && !value(&setting).empty()) {
        say(Level::warning, setting.name,
            fmt::format("Nothing reads it before PyTorch {}.", name_version(setting.since)));
      }
    }
    for (const auto& [name, text] : environment_) {
      if (name == "NCCL_TIMEOUT" || name == "TORCH_NCCL_TIMEOUT") {
        say(Level::warning, name,
            "Neither PyTorch nor NCCL reads it. The limit is timeout= in init_process_group and new_group.");
      } else if (name == "TORCH_DISTRIBUTED_DEBUG" && text == "DETAIL") {
        say(Level::warning, name, "DETAIL checks every collective, at a cost. It does not turn the recorder on.");
      } else if (name.starts_with("TORCH_") || name.starts_with("NCCL_")) {
        const Nearest nearest = nearest_word(name, names);
        const bool lacks_prefix = nearest.word == "TORCH_" + name;
        if (std::ranges::find(names, name) == names.end() && (nearest.edits <= 2 || lacks_prefix)) {
          say(Level::warning, name, fmt::format("Nothing reads it; did you mean {}?", nearest.word));
        }
      }
    }
  }

  const Environment& environment_;
  TorchVersion oldest_;
  TorchVersion newest_;
  Checkup& checkup_;
};

}  // namespace

Checkup check_environment(const Environment& environment, const std::optional<std::string>& torch) {
  Checkup checkup{.torch = torch ? torch : find_torch(environment)};
  const std::optional<TorchVersion> version = parse_version(checkup.torch.value_or(""));
  if (torch && !version) {
    throw InputError(printable(fmt::format("{} is no PyTorch version; give one such as 2.10", *torch)));
  }
  Doctor(environment, version, checkup).examine();
  std::ranges::stable_sort(checkup.checks, std::greater(), &Check::level);
  std::vector<std::string> lines;
  std::ranges::copy_if(checkup.exports, std::back_inserter(lines),
                       [&](const std::string& line) { return std::ranges::find(lines, line) == lines.end(); });
  checkup.exports = std::move(lines);
  checkup.leaves_evidence = checkup.checks.front().level != Level::problem;
  const std::string subject =
      version ? "PyTorch " + checkup.torch.value_or("") : "any PyTorch from 2.3 on; --torch gives yours";
  checkup.summary = fmt::format("A hang {} leave the evidence that names its culprit ({}).",
                                checkup.leaves_evidence ? "would" : "would not", subject);
  return checkup;
}

}  // namespace culprit

#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "action/steps.hpp"
#include "live/examination.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;
using Level = Check::Level;

bool is_on_own_disk(const fs::path& folder) {
  // ext, XFS, Btrfs, ZFS, F2FS, tmpfs, ramfs and overlayfs.
  constexpr std::array<std::uint32_t, 8> local = {0xEF53,     0x58465342, 0x9123683E, 0x2FC12FC1,
                                                  0xF2F52010, 0x01021994, 0x858458F6, 0x794C7630};
  struct statfs status{};
  return ::statfs(folder.c_str(), &status) == 0 &&
         std::ranges::find(local, static_cast<std::uint32_t>(status.f_type)) != local.end();
}

void check_without_recorder(Examination& exam) {
  const bool has_report = exam.is_on(Purpose::desync_report) == true;
  exam.say(has_report ? Level::ok : Level::problem, exam.name_for(Purpose::desync_report),
           fmt::format("PyTorch {} has no flight recorder to rely on. Its desync report names the ranks that did not "
                       "join, and is {}.",
                       name_version(exam.oldest), has_report ? "on" : "off"));
  if (!has_report) {
    exam.advise(Purpose::desync_report);
  }
}

void check_buffer(Examination& exam) {
  constexpr std::int64_t few = 200;
  const Setting* newer = exam.set(Purpose::buffer_size);
  const Setting* older = find_set(exam.environment, Purpose::buffer_size, exam.oldest, exam.backend);
  const std::int64_t unset = exam.is_on_by_default(Purpose::buffer_size) ? 2000 : 0;
  const auto size_of = [&](const Setting* one) {
    return one != nullptr ? parse_integer(exam.value(one)).value_or(0) : unset;
  };
  const Setting* worst = size_of(newer) <= size_of(older) ? newer : older;
  const std::string_view name = worst != nullptr ? worst->name : exam.name_for(Purpose::buffer_size);
  if (contains(exam.value(worst), "$")) {
    exam.say(Level::warning, name,
             fmt::format("{} cannot be worked out from here. It should come to 2000 or more.", exam.value(worst)));
    return;
  }
  if (size_of(worst) >= few) {
    exam.say(Level::ok, name, fmt::format("The recorder keeps {} entries.", size_of(worst)));
    return;
  }
  if (size_of(worst) > 0) {
    exam.say(Level::warning, name,
             fmt::format("{} entries may not reach back to the operation that hangs.", size_of(worst)));
  } else if (worst != nullptr) {
    exam.say(Level::problem, name,
             fmt::format("It is {}, so the recorder is off{}.", exam.value(worst),
                         name != exam.name_for(Purpose::buffer_size) ? ", whatever the other name says" : ""));
  } else {
    exam.say(Level::problem, name,
             fmt::format("It is not set, and {} the recorder is then off: dumps come out empty.",
                         exam.backend == CommBackend::hccl ? "under HCCL" : "through PyTorch 2.11"));
  }
  if (name != exam.name_for(Purpose::buffer_size)) {
    exam.advise_unset(name);
  }
  exam.advise(Purpose::buffer_size);
}

void check_dump_on_timeout(Examination& exam) {
  const Setting* setting = exam.set(Purpose::dump_on_timeout);
  const std::string_view name = setting != nullptr ? setting->name : exam.name_for(Purpose::dump_on_timeout);
  if (exam.holds(Purpose::dump_on_timeout)) {
    if (exam.has_monitor()) {
      exam.say(Level::ok, name, "A timeout makes every rank dump.");
    }
    return;
  }
  exam.say(Level::problem, name,
           setting != nullptr ? "It is off, so a timeout leaves no dump."
                              : fmt::format("It is not set, and {} a timeout then leaves no dump.",
                                            exam.is_legacy_nccl() ? "through PyTorch 2.6" : "under HCCL"));
  exam.advise(Purpose::dump_on_timeout);
}

void check_hccl_monitor(Examination& exam) {
  if (!exam.has_monitor()) {
    exam.say(Level::problem, exam.name_for(Purpose::monitoring),
             "It is off, as it is by default, and only HCCL's monitor dumps at a timeout and reads the pipe.");
    exam.advise(Purpose::monitoring);
  }
}

/// torchcomms dumps only through PyTorch's debug server, and the environment does not show whether that is started.
void check_torchcomms_timeout(Examination& exam) {
  constexpr std::string_view name = "TORCHCOMM_HEALTH_CHECK_WAIT_MS";
  const std::string given = value_of(exam.environment, name);
  exam.say(Level::problem, name,
           fmt::format("Under torchcomms a timeout writes no dump. The rank waits {} ms for PyTorch's debug server to "
                       "ask for one, so the job's code must call torch.distributed.debug.start_debug_server.",
                       given.empty() ? "15000" : given));
}

void check_xccl_timeout(Examination& exam) {
  const bool has_pipe = exam.set(Purpose::pipe) != nullptr;
  exam.say(has_pipe ? Level::warning : Level::problem, exam.name_for(Purpose::pipe),
           "Under XCCL no setting makes a timeout dump, so run culprit snapshot while the job hangs.");
}

void check_gloo(Examination& exam) {
  const std::string_view name = exam.name_for(Purpose::buffer_size);
  if (exam.oldest < first_recording_gloo) {
    exam.say(
        Level::problem, name,
        "Before PyTorch 2.8 the recorder does not record Gloo. monitored_barrier names the ranks that did not join.");
    return;
  }
  check_buffer(exam);
  exam.say(Level::problem, name,
           "Under Gloo no setting makes a timeout dump. The job's code must save what "
           "torch._C._distributed_c10d._dump_fr_trace() returns, in a file whose name ends in the rank.");
}

/// The advised line makes the shell stop with a message if RUN_DIR is not set.
void advise_shared_folder(Examination& exam, std::string_view name) {
  exam.advise(fmt::format(R"(export {}="${{RUN_DIR:?a shared folder that exists, new for each run}}/rank_")", name));
}

void check_dump_path(Examination& exam) {
  const Setting* setting = exam.set(Purpose::dump_path);
  const std::string_view name = setting != nullptr ? setting->name : exam.name_for(Purpose::dump_path);
  const std::string prefix = exam.value(setting);
  const fs::path folder = fs::path(prefix).has_parent_path() ? fs::path(prefix).parent_path() : ".";
  std::error_code ignored;
  if (setting == nullptr) {
    exam.say(
        Level::warning, name,
        fmt::format("It is not set, so dumps go to {}N{}, where the next job overwrites them and they may not "
                    "outlive the node.",
                    default_dump_prefix(exam.environment, exam.oldest, exam.backend),
                    exam.oldest == exam.newest || exam.backend == CommBackend::torchcomms ? "" : " or ~/.cache/torch"));
    advise_shared_folder(exam, name);
  } else if (contains(prefix, "$") || prefix.starts_with('~')) {
    exam.say(Level::warning, name,
             fmt::format("{} cannot be tried from here. Its folder must exist on every node.", prefix));
  } else if (!fs::is_directory(folder, ignored)) {
    exam.say(Level::problem, name,
             fmt::format("The folder {} does not exist, and PyTorch does not make it.", folder.string()));
    exam.advise("mkdir -p -- " + quote_for_shell(folder.string()));
  } else if (::access(folder.c_str(), W_OK) != 0) {
    exam.say(Level::problem, name, fmt::format("The folder {} cannot be written to.", folder.string()));
    advise_shared_folder(exam, name);
  } else if (is_digit(prefix.back()) || (!prefix.ends_with('/') && fs::is_directory(prefix, ignored))) {
    exam.say(Level::warning, name, fmt::format("It is a prefix, and the rank is put straight after it: {}0.", prefix));
    exam.advise(fmt::format("export {}={}", name,
                            quote_for_shell(prefix + (fs::is_directory(prefix, ignored) ? "/rank_" : "_"))));
  } else if (is_on_own_disk(folder)) {
    exam.say(Level::warning, name,
             fmt::format("{} is on this node's own disk, and does not outlive it. Use a shared folder, or collect with "
                         "culprit-run.",
                         folder.string()));
  } else {
    exam.say(Level::ok, name, fmt::format("Dumps go to {}N, which is not on this node's own disk.", prefix));
  }
}

/// Some versions and backends make the pipe work only if the buffer size is set under the advised name, even if the
/// recorder reads it from another. True if that variable is needed and not set.
bool pipe_lacks_size(const Examination& exam) {
  const std::string size = value_of(exam.environment, exam.name_for(Purpose::buffer_size));
  const bool needs_it = exam.backend == CommBackend::xccl || (exam.is_legacy_nccl() && exam.oldest < 212);
  return needs_it && parse_integer(size) <= 0 && !contains(size, "$");
}

void check_pipe(Examination& exam) {
  const std::string_view name = exam.name_for(Purpose::pipe);
  const std::string prefix = exam.value(exam.set(Purpose::pipe));
  std::error_code ignored;
  if (prefix.empty()) {
    exam.say(Level::warning, name, "It is not set, so culprit snapshot cannot dump the job while it hangs.");
    exam.advise(fmt::format(R"(export {}="/tmp/pipe_${{SLURM_JOB_ID:-$$}}_")", name));
    if (exam.backend == CommBackend::xccl && pipe_lacks_size(exam)) {
      exam.advise(Purpose::buffer_size);
    }
  } else if (const fs::path folder = fs::path(prefix).parent_path();
             !folder.empty() && !contains(prefix, "$") && !fs::is_directory(folder, ignored)) {
    exam.say(Level::problem, name,
             fmt::format("The folder {} does not exist, so the pipe cannot be made.", folder.string()));
    exam.advise("mkdir -p -- " + quote_for_shell(folder.string()));
  } else if (pipe_lacks_size(exam)) {
    exam.say(exam.is_legacy_nccl() ? Level::warning : Level::problem, name,
             fmt::format("{} the pipe needs {} itself.",
                         exam.is_legacy_nccl() ? "Through PyTorch 2.10, and perhaps in 2.11," : "Under XCCL",
                         exam.name_for(Purpose::buffer_size)));
    exam.advise(Purpose::buffer_size);
  } else if (!exam.has_monitor() || (exam.is_legacy_nccl() && !exam.holds(Purpose::dump_on_timeout))) {
    exam.say(Level::warning, name,
             exam.is_legacy_nccl() ? "Without the watchdog and dump on timeout, the pipe is read seldom or never."
                                   : "Without the monitor, the pipe is not made.");
  } else {
    exam.say(Level::ok, name, "culprit snapshot can dump the job while it hangs.");
  }
}

void object_if(Examination& exam, bool holds, Level level, Purpose purpose, std::string text) {
  if (const Setting* setting = exam.set(purpose); holds && setting != nullptr) {
    exam.say(level, setting->name, std::move(text));
    for (const Setting& other : torch_settings(exam.backend)) {
      if (other.purpose == purpose && !exam.value(&other).empty()) {
        exam.advise_unset(other.name);
      }
    }
  }
}

void check_recorder_options(Examination& exam) {
  const bool blocks = exam.is_on(Purpose::blocking_wait) == true;
  const bool lacks_monitor = exam.is_on(Purpose::monitoring) == false;
  if (exam.is_legacy_nccl()) {
    object_if(exam, blocks, exam.newest >= 206 ? Level::problem : Level::warning, Purpose::blocking_wait,
              "From PyTorch 2.6 it turns off the watchdog, and with it the pipe and every automatic dump.");
    object_if(exam, lacks_monitor, exam.oldest == 203 ? Level::problem : Level::warning, Purpose::monitoring,
              "It is off, so a rank whose watchdog is stuck hangs for good. In PyTorch 2.3 it stops the dumps too.");
  } else if (exam.backend != CommBackend::xccl) {
    object_if(exam, blocks, Level::warning, Purpose::blocking_wait,
              "With it a timeout is raised in the job's own thread, which may end the rank before all have dumped.");
    object_if(exam, lacks_monitor && exam.backend == CommBackend::nccl2, Level::warning, Purpose::monitoring,
              "It is off, so a rank whose watchdog is stuck hangs for good.");
  }
  object_if(exam, exam.is_on(Purpose::dynamic_name) == true, Level::warning, Purpose::dynamic_name,
            "It leaves the rank out of the dump's name, so ranks overwrite one another unless the job adds it.");
  object_if(exam, exam.is_on(Purpose::stacks) == false, Level::warning, Purpose::stacks,
            "It is off, so dumps show no call site.");
}

}  // namespace

void check_recorder(Examination& exam) {
  if (exam.is_legacy_nccl() && exam.oldest < first_with_recorder) {
    check_without_recorder(exam);
    return;
  }
  if (exam.backend == CommBackend::gloo) {
    check_gloo(exam);
    return;
  }
  if (exam.backend == CommBackend::nccl2 && exam.oldest < nccl2_by_default) {
    exam.say(Level::problem, "TORCH_DIST_USE_NCCL2",
             "PyTorch 2.14 attaches no flight recorder to nccl2, so a timeout leaves no dump. Use 2.15, or the older "
             "backend.");
    exam.advise("export TORCH_DIST_USE_NCCL2=0");
    return;
  }
  check_buffer(exam);
  if (exam.backend == CommBackend::torchcomms) {
    check_torchcomms_timeout(exam);
  } else if (exam.backend == CommBackend::xccl) {
    check_xccl_timeout(exam);
  } else {
    check_dump_on_timeout(exam);
  }
  if (exam.backend == CommBackend::hccl) {
    check_hccl_monitor(exam);
  }
  check_dump_path(exam);
  if (!exam.name_for(Purpose::pipe).empty()) {
    check_pipe(exam);
  }
  check_recorder_options(exam);
}

}  // namespace culprit

#include "action/settings.hpp"

#include <array>

#include "util/format.hpp"

namespace culprit {
namespace {

constexpr auto settings = std::to_array<Setting>({
    {"TORCH_FR_BUFFER_SIZE", Purpose::buffer_size, 208, "", 212},
    {"TORCH_NCCL_TRACE_BUFFER_SIZE", Purpose::buffer_size, 202, "2000", 212},
    {"TORCH_NCCL_DUMP_ON_TIMEOUT", Purpose::dump_on_timeout, 202, "1", 207},
    {"TORCH_FR_DUMP_TEMP_FILE", Purpose::dump_path, 208},
    {"TORCH_NCCL_DEBUG_INFO_TEMP_FILE", Purpose::dump_path, 202, "DIR/rank_"},
    {"TORCH_NCCL_DEBUG_INFO_PIPE_FILE", Purpose::pipe, 203, "/tmp/pipe_JOB_"},
    {"TORCH_NCCL_ENABLE_TIMING", Purpose::timing, 202, "1"},
    {"NCCL_ENABLE_TIMING", Purpose::timing, 0},
    {"TORCH_NCCL_DESYNC_DEBUG", Purpose::desync_report, 202, "1"},
    {"NCCL_DESYNC_DEBUG", Purpose::desync_report, 0, "1"},
    {"TORCH_NCCL_BLOCKING_WAIT", Purpose::blocking_wait, 202},
    {"NCCL_BLOCKING_WAIT", Purpose::blocking_wait, 0},
    {"TORCH_NCCL_ASYNC_ERROR_HANDLING", Purpose::error_handling, 202, "3"},
    {"NCCL_ASYNC_ERROR_HANDLING", Purpose::error_handling, 0, "1"},
    {"TORCH_NCCL_ENABLE_MONITORING", Purpose::monitoring, 202, "", 203},
    {"TORCH_FR_DUMP_DYNAMIC_FILE_NAME", Purpose::dynamic_name, 210},
    {"TORCH_INCLUDE_STACK_TRACE", Purpose::stacks, 210, "", 210},
    {"TORCH_INCLUDE_ONLY_ACTIVE", Purpose::other, 210},
    {"TORCH_FR_CPP_STACK", Purpose::other, 208},
    {"TORCH_NCCL_TRACE_CPP_STACK", Purpose::other, 202},
    {"TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC", Purpose::other, 202},
    {"TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC", Purpose::other, 202},
    {"TORCH_NCCL_COORD_CHECK_MILSEC", Purpose::other, 202},
    {"TORCH_NCCL_NAN_CHECK", Purpose::other, 204},
    {"TORCH_NCCL_PROPAGATE_ERROR", Purpose::other, 207},
    {"TORCH_NCCL_EXTRA_DUMP_ON_EXEC", Purpose::other, 210},
});

}  // namespace

std::span<const Setting> torch_settings() { return settings; }

const Setting& advised_setting(Purpose purpose, TorchVersion version) {
  const Setting* found = &settings.front();
  for (const Setting& setting : settings) {
    if (setting.purpose == purpose) {
      found = &setting;
      if (setting.since <= version && !setting.advised.empty()) {
        break;
      }
    }
  }
  return *found;
}

std::string advised_assignment(Purpose purpose, TorchVersion version) {
  const Setting& setting = advised_setting(purpose, version);
  return fmt::format("{}={}", setting.name, setting.advised);
}

}  // namespace culprit

#include "action/settings.hpp"

#include <array>

#include "util/format.hpp"

namespace culprit {
namespace {

constexpr auto nccl_legacy = std::to_array<Setting>({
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
    {"TORCH_NCCL_TEARDOWN_ON_TIMEOUT", Purpose::other, 215},
});

constexpr auto nccl2 = std::to_array<Setting>({
    {"TORCH_FR_BUFFER_SIZE", Purpose::buffer_size, 0, "", 214},
    {"TORCH_NCCL_TRACE_BUFFER_SIZE", Purpose::buffer_size, 0, "2000", 214},
    {"TORCH_FR_DUMP_ON_TIMEOUT", Purpose::dump_on_timeout, 215, "1", 215},
    {"TORCH_NCCL_DUMP_ON_TIMEOUT", Purpose::dump_on_timeout, 0},
    {"TORCH_FR_DUMP_TEMP_FILE", Purpose::dump_path, 0, "DIR/rank_"},
    {"TORCH_NCCL_DEBUG_INFO_TEMP_FILE", Purpose::dump_path, 0},
    {"TORCH_NCCL_DEBUG_INFO_PIPE_FILE", Purpose::pipe, 0, "/tmp/pipe_JOB_"},
    {"TORCH_NCCL_ENABLE_TIMING", Purpose::timing, 0},
    {"TORCH_NCCL_BLOCKING_WAIT", Purpose::blocking_wait, 0},
    {"NCCL_BLOCKING_WAIT", Purpose::blocking_wait, 0},
    {"TORCH_NCCL_ASYNC_ERROR_HANDLING", Purpose::error_handling, 0, "3"},
    {"NCCL_ASYNC_ERROR_HANDLING", Purpose::error_handling, 0},
    {"TORCH_NCCL_ENABLE_MONITORING", Purpose::monitoring, 0, "", 214},
    {"TORCH_FR_DUMP_DYNAMIC_FILE_NAME", Purpose::dynamic_name, 0},
    {"TORCH_INCLUDE_STACK_TRACE", Purpose::stacks, 0, "", 214},
    {"TORCH_FR_WAIT_TIMEOUT_DUMP_MILSEC", Purpose::other, 215},
    {"TORCH_FR_COORD_CHECK_MILSEC", Purpose::other, 215},
    {"TORCH_NCCL2_RECONFIGURE_SHRINK_GROW", Purpose::other, 215},
    {"TORCH_DIST_USE_NCCL2", Purpose::other, 0},
});

constexpr auto torchcomms = std::to_array<Setting>({
    {"TORCHCOMM_FR_BUFFER_SIZE", Purpose::buffer_size, 0, "2000", 1},
    {"TORCHCOMM_FR_DUMP_TEMP_FILE", Purpose::dump_path, 0, "DIR/rank_"},
    {"TORCHCOMM_ABORT_ON_ERROR", Purpose::error_handling, 0, "1", 1},
    {"TORCHCOMM_FR_DUMP_DYNAMIC_FILE_NAME", Purpose::dynamic_name, 0},
    {"TORCH_INCLUDE_STACK_TRACE", Purpose::stacks, 0, "", 1},
    {"TORCHCOMM_FR_CPP_STACK", Purpose::other, 0},
    {"TORCHCOMM_HEALTH_CHECK_WAIT_MS", Purpose::other, 0},
    {"TORCHCOMM_TIMEOUT_SECONDS", Purpose::other, 0},
    {"TORCH_DISTRIBUTED_USE_TORCHCOMMS", Purpose::other, 0},
});

constexpr auto hccl = std::to_array<Setting>({
    {"TORCH_FR_BUFFER_SIZE", Purpose::buffer_size, 215},
    {"TORCH_HCCL_TRACE_BUFFER_SIZE", Purpose::buffer_size, 0, "2000"},
    {"TORCH_HCCL_DUMP_ON_TIMEOUT", Purpose::dump_on_timeout, 0, "1"},
    {"TORCH_FR_DUMP_TEMP_FILE", Purpose::dump_path, 215},
    {"TORCH_HCCL_DEBUG_INFO_TEMP_FILE", Purpose::dump_path, 0, "DIR/rank_"},
    {"TORCH_HCCL_DEBUG_INFO_PIPE_FILE", Purpose::pipe, 0, "/tmp/pipe_JOB_"},
    {"TORCH_HCCL_ENABLE_TIMING", Purpose::timing, 0, "1"},
    {"TORCH_HCCL_DESYNC_DEBUG", Purpose::desync_report, 0, "1"},
    {"TORCH_HCCL_BLOCKING_WAIT", Purpose::blocking_wait, 0},
    {"TORCH_HCCL_ASYNC_ERROR_HANDLING", Purpose::error_handling, 0, "1"},
    {"TORCH_HCCL_ENABLE_MONITORING", Purpose::monitoring, 0, "1"},
    {"TORCH_HCCL_TRACE_CPP_STACK", Purpose::other, 0},
    {"TORCH_HCCL_HEARTBEAT_TIMEOUT_SEC", Purpose::other, 0},
    {"TORCH_HCCL_WAIT_TIMEOUT_DUMP_MILSEC", Purpose::other, 0},
    {"TORCH_HCCL_COORD_CHECK_MILSEC", Purpose::other, 0},
    {"TORCH_HCCL_EXTRA_DUMP_ON_EXEC", Purpose::other, 0},
});

constexpr auto xccl = std::to_array<Setting>({
    {"TORCH_FR_BUFFER_SIZE", Purpose::buffer_size, 0, "2000", 212},
    {"TORCH_NCCL_TRACE_BUFFER_SIZE", Purpose::buffer_size, 0},
    {"TORCH_FR_DUMP_TEMP_FILE", Purpose::dump_path, 0, "DIR/rank_"},
    {"TORCH_NCCL_DEBUG_INFO_TEMP_FILE", Purpose::dump_path, 0},
    {"TORCH_FR_DEBUG_INFO_PIPE_FILE", Purpose::pipe, 0, "/tmp/pipe_JOB_"},
    {"TORCH_XCCL_ENABLE_TIMING", Purpose::timing, 0, "1"},
    {"TORCH_XCCL_BLOCKING_WAIT", Purpose::blocking_wait, 0},
    {"TORCH_FR_DUMP_DYNAMIC_FILE_NAME", Purpose::dynamic_name, 210},
    {"TORCH_XCCL_NAN_CHECK", Purpose::other, 0},
});

constexpr auto gloo = std::to_array<Setting>({
    {"TORCH_FR_BUFFER_SIZE", Purpose::buffer_size, 0, "2000", 212},
    {"TORCH_NCCL_TRACE_BUFFER_SIZE", Purpose::buffer_size, 0},
});

}  // namespace

std::string_view to_string(CommBackend backend) {
  constexpr std::array words = {"nccl-legacy", "nccl2", "torchcomms", "hccl", "xccl", "gloo"};
  return words.at(static_cast<std::size_t>(backend));
}

std::span<const Setting> torch_settings(CommBackend backend) {
  constexpr std::array<std::span<const Setting>, comm_backends.size()> tables = {nccl_legacy, nccl2, torchcomms,
                                                                                 hccl,        xccl,  gloo};
  return tables.at(static_cast<std::size_t>(backend));
}

const Setting& advised_setting(Purpose purpose, TorchVersion version, CommBackend backend) {
  static constexpr Setting none;
  const Setting* found = &none;
  for (const Setting& setting : torch_settings(backend)) {
    if (setting.purpose == purpose) {
      found = &setting;
      if (setting.since <= version && !setting.advised.empty()) {
        break;
      }
    }
  }
  return *found;
}

std::string advised_assignment(Purpose purpose, TorchVersion version, CommBackend backend) {
  const Setting& setting = advised_setting(purpose, version, backend);
  return fmt::format("{}={}", setting.name, setting.advised);
}

}  // namespace culprit

// PyTorch's settings by backend and version. `culprit doctor` and a report's advice both read this table.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace culprit {

/// 100 times the major version plus the minor: 210 is PyTorch 2.10.
using TorchVersion = int;

constexpr TorchVersion first_with_recorder = 203;
constexpr TorchVersion first_recording_gloo = 208;
constexpr TorchVersion first_with_nccl2 = 214;
constexpr TorchVersion nccl2_by_default = 215;
constexpr TorchVersion newest_known = 215;

/// Each backend reads its own settings. RCCL runs under the first two.
enum class CommBackend : std::uint8_t { nccl_legacy, nccl2, torchcomms, hccl, xccl, gloo };

inline constexpr std::array comm_backends = {CommBackend::nccl_legacy, CommBackend::nccl2, CommBackend::torchcomms,
                                             CommBackend::hccl,        CommBackend::xccl,  CommBackend::gloo};

/// As `--backend` spells it.
std::string_view to_string(CommBackend backend);

enum class Purpose : std::uint8_t {
  buffer_size,
  dump_on_timeout,
  dump_path,
  pipe,
  timing,
  desync_report,
  blocking_wait,
  error_handling,
  monitoring,
  dynamic_name,
  stacks,
  other,
};

struct Setting {
  std::string_view name;
  Purpose purpose = Purpose::other;
  TorchVersion since = 0;
  std::string_view advised;              ///< Empty where it is best left alone.
  TorchVersion on_by_default_since = 0;  ///< 0 for never, and 1 for always.
};

/// What the backend reads. Of two names for one purpose, the first takes precedence.
std::span<const Setting> torch_settings(CommBackend backend = CommBackend::nccl_legacy);

/// The setting to advise from this version on, or the oldest one if this version has none. Its name is empty if the
/// backend has no setting for the purpose.
const Setting& advised_setting(Purpose purpose, TorchVersion version, CommBackend backend = CommBackend::nccl_legacy);

/// "TORCH_NCCL_DUMP_ON_TIMEOUT=1".
std::string advised_assignment(Purpose purpose, TorchVersion version = first_with_recorder,
                               CommBackend backend = CommBackend::nccl_legacy);

}  // namespace culprit

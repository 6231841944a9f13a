// PyTorch's settings by version. `culprit doctor` and a report's advice both read this table.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace culprit {

/// 100 times the major version plus the minor: 210 is PyTorch 2.10.
using TorchVersion = int;

constexpr TorchVersion first_with_recorder = 203;
constexpr TorchVersion newest_known = 214;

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
  TorchVersion on_by_default_since = 0;  ///< 0 for never.
};

/// Of two names for one purpose, the first takes precedence.
std::span<const Setting> torch_settings();

/// The name to advise from this version on; for a purpose that has none, its oldest name.
const Setting& advised_setting(Purpose purpose, TorchVersion version);

/// "TORCH_NCCL_DUMP_ON_TIMEOUT=1".
std::string advised_assignment(Purpose purpose, TorchVersion version = first_with_recorder);

}  // namespace culprit

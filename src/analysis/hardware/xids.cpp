#include "analysis/hardware/xids.hpp"

#include <algorithm>
#include <array>

#include "util/format.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;

constexpr int xid_context_switch_timeout = 109;

struct Xid {
  int code = 0;
  Kind kind = Kind::gpu_error;
  std::string_view meaning;
  bool may_follow = false;
};

constexpr auto xids = std::to_array<Xid>({
    {13, Kind::program_error, "graphics engine exception"},
    {31, Kind::program_error, "page fault"},
    {46, Kind::gpu_error, "stopped processing"},
    {48, Kind::gpu_error, "double-bit ECC error"},
    {54, Kind::gpu_error, "auxiliary power missing"},
    {62, Kind::gpu_error, "controller halted"},
    {64, Kind::gpu_error, "row remapping failed"},
    {74, Kind::nvlink_error, "NVLink error"},
    {79, Kind::gpu_error, "fell off the bus"},
    {94, Kind::gpu_error, "contained memory error"},
    {95, Kind::gpu_error, "uncontained memory error"},
    {xid_context_switch_timeout, Kind::program_error, "context switch timeout"},
    {110, Kind::gpu_error, "security fault"},
    {119, Kind::gpu_error, "GSP firmware timeout", true},
    {120, Kind::gpu_error, "GSP firmware error", true},
    {136, Kind::nvlink_error, "link training failed"},
    {137, Kind::program_error, "NVLink privilege error"},
    {140, Kind::gpu_error, "unrecovered ECC error"},
    {143, Kind::gpu_error, "initialization failed"},
    {155, Kind::nvlink_error, "NVLink error"},
    {158, Kind::gpu_error, "fatal timeout", true},
});

std::optional<Xid> find_xid(int code, bool says_fatal) {
  const bool is_of_nvlink_5 = code >= 144 && code <= 150;
  if (is_of_nvlink_5 && says_fatal) {
    return Xid{code, Kind::nvlink_error, "NVLink error"};
  }
  const auto* const xid = std::ranges::find(xids, code, &Xid::code);
  return xid != xids.end() ? std::optional(*xid) : std::nullopt;
}

}  // namespace

std::optional<HostSign> sign_of_xid(int code, bool says_fatal, std::string_view verb) {
  const std::optional<Xid> xid = find_xid(code, says_fatal);
  if (!xid) {
    return std::nullopt;
  }
  return HostSign{.kind = xid->kind,
                  .what = fmt::format("{} Xid {} ({})", verb, code, xid->meaning),
                  .may_follow = xid->may_follow,
                  .may_be_hardware = code == xid_context_switch_timeout};
}

std::optional<HostSign> sign_of_recovery(RecoveryAction action, std::string_view witness) {
  if (action == RecoveryAction::none) {
    return std::nullopt;
  }
  const bool is_reset = action == RecoveryAction::reset;
  return HostSign{.kind = is_reset ? Kind::gpu_recovery : Kind::host_recovery,
                  .what = fmt::format("needs a {} ({})", is_reset ? "reset" : "reboot", witness)};
}

}  // namespace culprit

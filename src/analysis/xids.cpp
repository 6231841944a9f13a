// NVIDIA's Xid codes. One that is not here, such as 43, 45 or 63, follows from another fault or is routine.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/host_view.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;

struct Xid {
  int code = 0;
  Kind kind = Kind::gpu_error;
  std::string_view meaning;
};

constexpr std::array<Xid, 21> xids = {{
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
    {109, Kind::program_error, "context switch timeout"},
    {110, Kind::gpu_error, "security fault"},
    {119, Kind::gpu_error, "GSP firmware timeout"},
    {120, Kind::gpu_error, "GSP firmware error"},
    {136, Kind::nvlink_error, "link training failed"},
    {137, Kind::program_error, "NVLink privilege error"},
    {140, Kind::gpu_error, "unrecovered ECC error"},
    {143, Kind::gpu_error, "initialization failed"},
    {155, Kind::nvlink_error, "NVLink error"},
    {158, Kind::gpu_error, "fatal timeout"},
}};

bool is_of_nvlink_5(int code) { return code >= 144 && code <= 150; }

}  // namespace

std::optional<Kind> kind_of_xid(int code, bool says_fatal) {
  if (is_of_nvlink_5(code)) {
    return says_fatal ? std::optional(Kind::nvlink_error) : std::nullopt;
  }
  const auto* const xid = std::ranges::find(xids, code, &Xid::code);
  return xid != xids.end() ? std::optional(xid->kind) : std::nullopt;
}

std::string name_xid(int code) {
  const auto* const xid = std::ranges::find(xids, code, &Xid::code);
  return fmt::format("Xid {} ({})", code, xid != xids.end() ? xid->meaning : "NVLink error");
}

}  // namespace culprit

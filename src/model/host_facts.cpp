#include "model/host_facts.hpp"

#include <algorithm>
#include <charconv>

#include "util/format.hpp"
#include "util/regex.hpp"

namespace culprit {

std::optional<BusId> parse_bus_id(std::string_view text) {
  constexpr BusId past_last = BusId{1} << 40U;
  std::string digits(text);
  // The PCI function comes last, and the kernel omits it. A GPU's is 0.
  if (digits.find(':') != std::string::npos) {
    digits = digits.substr(0, digits.find('.')) + "0";
    std::erase(digits, ':');
  }
  BusId bus = 0;
  const char* const end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, bus, 16);
  const bool is_whole = result.ec == std::errc() && result.ptr == end;
  return is_whole && bus >= 0 && bus < past_last ? std::optional(bus / 16 * 16) : std::nullopt;
}

std::optional<RecoveryAction> parse_recovery_action(std::string_view name) {
  const std::string lower = lower_case(name);
  if (contains(lower, "reboot")) {
    return RecoveryAction::reboot;
  }
  if (contains(lower, "reset")) {
    return RecoveryAction::reset;
  }
  return lower == "none" || lower == "drain p2p" ? std::optional(RecoveryAction::none) : std::nullopt;
}

std::optional<RecoveryAction> KernelEvent::recovery() const {
  constexpr int xid_recovery_action = 154;
  static const Regex new_action(R"( to 0x\w+ \(([^)]*)\))");
  const auto groups = kind == Kind::xid && code == xid_recovery_action ? new_action.find(text) : std::nullopt;
  return groups ? parse_recovery_action((*groups)[1]) : std::nullopt;
}

std::string name_bus(BusId bus) {
  return fmt::format("{:04x}:{:02x}:{:02x}", bus / 0x100000, bus / 0x1000 % 0x100, bus / 0x10 % 0x100);
}

}  // namespace culprit

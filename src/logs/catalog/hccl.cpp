// Ascend's HCCL. Its watchdog prints what ProcessGroupNCCL does; its error codes are signatures.
#include "logs/pattern.hpp"

namespace culprit {

/// "[3571] [2026-01-22 02:25:37:370] torch.distributed: " or "[ERROR] 2026-01-22-02:25:37 (PID:3571, Device:1,
/// RankID:1) ". The second ties the pid of the first to a rank.
bool read_ascend_label(Cursor& at, Line& line) {
  if (at.skip("[ERROR] 20")) {
    const auto pid = at.take_until(" (PID:", 20) ? at.number() : std::nullopt;
    if (!pid || !at.take_until("RankID:", 20)) {
      return false;
    }
    // It is -1 where RANK is not set.
    const std::optional<Rank> rank = as_rank(at.number());
    line.origin.pid = pid;
    line.origin.rank = line.origin.rank ? line.origin.rank : rank;
    at.take_until(") ", 2);
    return true;
  }
  const auto pid = at.skip("[") ? at.number() : std::nullopt;
  if (!pid || !at.skip("] [20") || !at.take_until("] torch.", 24) || !at.take_until(": ", 24)) {
    return false;
  }
  line.origin.pid = pid;
  return true;
}

std::vector<Pattern> hccl_patterns() {
  return {
      {.id = "hccl-exec-timeout",
       .needle = "First watchdog exec timeout",
       .yield = [](const Match&) -> std::optional<Event> {
         return Timeout{.unnamed = true, .library = std::string("HCCL")};
       },
       .samples = {"[PG 0 (default_pg) Rank 3] First watchdog exec timeout to set the dump signal."}},
  };
}

}  // namespace culprit

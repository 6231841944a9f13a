// What the doctor's checks share.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "live/environment.hpp"
#include "util/text.hpp"

namespace culprit {

/// An environment as PyTorch reads it, and the findings so far. If the version is not known, a setting must work in the
/// oldest version with a flight recorder, and do no harm in any later one.
struct Examination {
  const Environment& environment;
  CommBackend backend = CommBackend::nccl_legacy;
  TorchVersion oldest = first_with_recorder;
  TorchVersion newest = newest_known;
  Checkup& checkup;

  /// The name that is set for the purpose, if any.
  const Setting* set(Purpose purpose) const { return find_set(environment, purpose, newest, backend); }
  std::string value(const Setting* setting) const {
    return setting != nullptr ? value_of(environment, setting->name) : "";
  }
  std::string_view name_for(Purpose purpose) const { return advised_setting(purpose, oldest, backend).name; }

  /// Nothing where it is not set.
  std::optional<bool> is_on(Purpose purpose) const { return parse_switch(value(set(purpose))); }

  bool is_on_by_default(Purpose purpose) const {
    const TorchVersion since = advised_setting(purpose, oldest, backend).on_by_default_since;
    return since > 0 && since <= oldest;
  }

  /// Whether it is on, by its setting or by default.
  bool holds(Purpose purpose) const { return is_on(purpose).value_or(is_on_by_default(purpose)); }

  bool is_legacy_nccl() const { return backend == CommBackend::nccl_legacy; }

  /// Whether the monitor thread runs. It dumps at a timeout, and reads the pipe.
  bool has_monitor() const {
    if (backend == CommBackend::hccl) {
      return holds(Purpose::monitoring);
    }
    return !is_legacy_nccl() || newest < 206 || is_on(Purpose::blocking_wait) != true;
  }

  void say(Check::Level level, std::string_view setting, std::string text) {
    checkup.checks.push_back({level, std::string(setting), std::move(text)});
  }

  void advise(std::string shell_line) {
    if (std::ranges::find(checkup.exports, shell_line) == checkup.exports.end()) {
      checkup.exports.push_back(std::move(shell_line));
    }
  }

  void advise(Purpose purpose) { advise("export " + advised_assignment(purpose, oldest, backend)); }
  void advise_unset(std::string_view name) { advise("unset " + std::string(name)); }
};

/// Whether a failure would leave dumps, and where; or, from a PyTorch without the recorder, a desync report.
void check_recorder(Examination& exam);

}  // namespace culprit

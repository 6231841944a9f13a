#include <algorithm>

#include "live/examination.hpp"
#include "util/format.hpp"
#include "util/nearest.hpp"

namespace culprit {
namespace {

using Level = Check::Level;

void check_error_handling(Examination& exam) {
  const Setting* setting = exam.set(Purpose::error_handling);
  const std::string mode = exam.value(setting);
  if (mode == "0" && setting != nullptr) {
    exam.say(Level::warning, setting->name, "It is 0, so a timeout does not end the job.");
    exam.advise(Purpose::error_handling);
  } else if (exam.newest == 203 && mode != "3") {
    exam.say(Level::warning, exam.name_for(Purpose::error_handling),
             "torchrun sets it to 1, and PyTorch 2.3 then aborts before the waiting ranks have dumped.");
    exam.advise(Purpose::error_handling);
  }
}

void check_nccl_log(Examination& exam) {
  const std::string level = lower_case(value_of(exam.environment, "NCCL_DEBUG"));
  const std::string parts = lower_case(value_of(exam.environment, "NCCL_DEBUG_SUBSYS"));
  const std::string file = value_of(exam.environment, "NCCL_DEBUG_FILE");
  if (level != "info" && level != "trace") {
    exam.say(Level::warning, "NCCL_DEBUG",
             "Without INFO, nothing ties a rank to its GPU, and an Xid blames only the host.");
    exam.advise("export NCCL_DEBUG=INFO");
  } else if (!parts.empty() && parts.starts_with('^') == contains_any(parts, {"init", "all"})) {
    exam.say(Level::warning, "NCCL_DEBUG_SUBSYS", "It drops the INIT lines, which tie each rank to its host and GPU.");
    exam.advise_unset("NCCL_DEBUG_SUBSYS");
  } else if (!file.empty() && !file.starts_with("/dev/") && !contains(file, "%p")) {
    exam.say(Level::warning, "NCCL_DEBUG_FILE", "Without %h and %p in it, the ranks overwrite one another's lines.");
  } else {
    exam.say(Level::ok, "NCCL_DEBUG", "The log ties each rank to its host and GPU.");
  }
}

void check_unread(Examination& exam) {
  std::vector<std::string_view> names;
  for (const Setting& setting : torch_settings()) {
    names.push_back(setting.name);
    if (setting.since > exam.oldest && !exam.value(&setting).empty()) {
      exam.say(Level::warning, setting.name,
               fmt::format("Nothing reads it before PyTorch {}.", name_version(setting.since)));
    }
  }
  for (const auto& [name, text] : exam.environment) {
    if (name == "NCCL_TIMEOUT" || name == "TORCH_NCCL_TIMEOUT") {
      exam.say(Level::warning, name,
               "Neither PyTorch nor NCCL reads it. The limit is timeout= in init_process_group and new_group.");
    } else if (name == "TORCH_DISTRIBUTED_DEBUG" && text == "DETAIL") {
      exam.say(Level::warning, name, "DETAIL checks every collective, at a cost. It does not turn the recorder on.");
    } else if (name.starts_with("TORCH_") || name.starts_with("NCCL_")) {
      const Nearest nearest = nearest_word(name, names);
      const bool lacks_prefix = nearest.word == "TORCH_" + name;
      if (std::ranges::find(names, name) == names.end() && (nearest.edits <= 2 || lacks_prefix)) {
        exam.say(Level::warning, name, fmt::format("Nothing reads it; did you mean {}?", nearest.word));
      }
    }
  }
}

}  // namespace

Checkup check_environment(const Environment& environment, const std::optional<std::string>& torch) {
  Checkup checkup{.torch = torch ? torch : find_torch(environment)};
  const std::optional<TorchVersion> version = parse_version(checkup.torch.value_or(""));
  if (torch && !version) {
    throw InputError(printable(fmt::format("{} is no PyTorch version; give one such as 2.10", *torch)));
  }
  Examination exam{environment, version.value_or(first_with_recorder), version.value_or(newest_known), checkup};
  check_recorder(exam);
  check_error_handling(exam);
  check_nccl_log(exam);
  check_unread(exam);
  std::ranges::stable_sort(checkup.checks, std::greater(), &Check::level);
  checkup.leaves_evidence = checkup.checks.front().level != Level::problem;
  const std::string subject =
      version ? "PyTorch " + checkup.torch.value_or("") : "any PyTorch from 2.3 on; --torch gives yours";
  checkup.summary = fmt::format("A hang {} leave the evidence that names its culprit ({}).",
                                checkup.leaves_evidence ? "would" : "would not", subject);
  return checkup;
}

}  // namespace culprit

#include <algorithm>
#include <set>

#include "live/examination.hpp"
#include "util/format.hpp"
#include "util/nearest.hpp"

namespace culprit {
namespace {

using Level = Check::Level;

void check_error_handling(Examination& exam) {
  const Setting* setting = exam.set(Purpose::error_handling);
  const std::string mode = exam.value(setting);
  if ((mode == "0" || lower_case(mode) == "false") && setting != nullptr) {
    exam.say(Level::warning, setting->name, fmt::format("It is {}, so a timeout does not end the job.", mode));
    exam.advise(Purpose::error_handling);
  } else if (exam.is_legacy_nccl() && exam.newest == 203 && mode != "3") {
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

bool is_named(std::span<const Setting> settings, std::string_view name) {
  return std::ranges::find(settings, name, &Setting::name) != settings.end();
}

/// Warns of another backend's variable, but only if this backend's own variable for that purpose is not set. One script
/// may serve both backends.
void check_other_backends(Examination& exam) {
  std::set<std::string_view> told;
  for (const CommBackend other : comm_backends) {
    for (const Setting& setting : torch_settings(other)) {
      if (setting.purpose == Purpose::other || exam.value(&setting).empty() || exam.set(setting.purpose) != nullptr ||
          is_named(torch_settings(exam.backend), setting.name) || !told.insert(setting.name).second) {
        continue;
      }
      const std::string_view own = exam.name_for(setting.purpose);
      exam.say(Level::warning, setting.name,
               fmt::format("The {} backend does not read it{}.", to_string(exam.backend),
                           own.empty() ? "" : fmt::format(", but {}", own)));
    }
  }
}

/// The variable that `name` is probably a typo of. Nothing if some backend reads `name`, or no known name is close.
std::optional<std::string_view> find_intended_name(const Examination& exam, const std::string& name) {
  if (std::ranges::any_of(comm_backends, [&](CommBackend other) { return is_named(torch_settings(other), name); })) {
    return std::nullopt;
  }
  std::vector<std::string_view> names;
  for (const CommBackend backend : comm_backends) {
    for (const Setting& setting : torch_settings(backend)) {
      names.push_back(setting.name);
    }
  }
  // nearest_word() takes the first of a tie, so this backend's names go first.
  std::ranges::stable_partition(names,
                                [&](std::string_view one) { return is_named(torch_settings(exam.backend), one); });
  const Nearest nearest = nearest_word(name, names);
  // The tables are incomplete, and HCCL and XCCL names differ from NCCL's by one letter, which is not a typo.
  const auto is_in_both = [&](std::string_view library) {
    return contains(name, library) == contains(nearest.word, library);
  };
  const bool is_near = nearest.edits <= 2 && is_in_both("HCCL") && is_in_both("XCCL");
  return is_near || nearest.word == "TORCH_" + name ? std::optional<std::string_view>(nearest.word) : std::nullopt;
}

void check_unread(Examination& exam) {
  for (const Setting& setting : torch_settings(exam.backend)) {
    if (setting.since > exam.oldest && !exam.value(&setting).empty()) {
      exam.say(Level::warning, setting.name,
               fmt::format("{} before PyTorch {}.",
                           exam.is_legacy_nccl() ? "Nothing reads it" : "This backend does not read it",
                           name_version(setting.since)));
    }
  }
  for (const auto& [name, text] : exam.environment) {
    if (name == "NCCL_TIMEOUT" || name == "TORCH_NCCL_TIMEOUT") {
      exam.say(Level::warning, name,
               "Neither PyTorch nor NCCL reads it. The limit is timeout= in init_process_group and new_group.");
    } else if (name == "TORCH_DISTRIBUTED_DEBUG" && text == "DETAIL") {
      exam.say(Level::warning, name, "DETAIL checks every collective, at a cost. It does not turn the recorder on.");
    } else if (name.starts_with("TORCH") || name.starts_with("NCCL_")) {
      if (const std::optional<std::string_view> intended = find_intended_name(exam, name)) {
        exam.say(Level::warning, name, fmt::format("Nothing reads it; did you mean {}?", *intended));
      }
    }
  }
}

/// Whether the word leaves it to the version and the environment which of NCCL's two backends runs.
bool means_any_nccl(std::string_view word) { return word == "nccl" || word == "rccl"; }

CommBackend parse_backend(const std::string& word, const Environment& environment,
                          const std::optional<std::string>& torch) {
  if (means_any_nccl(word)) {
    return find_backend({{"TORCH_DIST_USE_NCCL2", value_of(environment, "TORCH_DIST_USE_NCCL2")}},
                        torch ? std::optional(torch->substr(0, torch->find('+'))) : std::nullopt);
  }
  std::vector<std::string> words = {"nccl", "rccl"};
  for (const CommBackend backend : comm_backends) {
    if (words.emplace_back(to_string(backend)) == word) {
      return backend;
    }
  }
  throw InputError(printable(fmt::format("{} is no backend; give one of: {}", word, join(words, " "))));
}

/// If no version is given, PyTorch may be new enough to default to nccl2, where the newer variable takes precedence.
void check_against_nccl2(Examination& exam) {
  const Setting& newer = advised_setting(Purpose::dump_on_timeout, nccl2_by_default, CommBackend::nccl2);
  if (find_backend(exam.environment, name_version(nccl2_by_default)) == CommBackend::nccl2 &&
      parse_switch(exam.value(&newer)) == false) {
    std::erase_if(exam.checkup.checks, [&](const Check& check) {
      return check.level == Level::ok && check.setting == exam.name_for(Purpose::dump_on_timeout);
    });
    exam.say(Level::problem, newer.name, "It is off, so from PyTorch 2.15 a timeout leaves no dump.");
    exam.advise_unset(newer.name);
  }
}

TorchVersion oldest_with(CommBackend backend) {
  if (backend == CommBackend::gloo) {
    return first_recording_gloo;
  }
  return backend == CommBackend::nccl2 ? first_with_nccl2 : first_with_recorder;
}

}  // namespace

Checkup check_environment(const Environment& environment, const std::optional<std::string>& torch,
                          const std::optional<std::string>& backend) {
  Checkup checkup{.torch = torch ? torch : find_torch(environment)};
  const std::optional<TorchVersion> version = parse_version(checkup.torch.value_or(""));
  if (torch && !version) {
    throw InputError(printable(fmt::format("{} is no PyTorch version; give one such as 2.10", *torch)));
  }
  const CommBackend found =
      backend ? parse_backend(*backend, environment, checkup.torch) : find_backend(environment, checkup.torch);
  checkup.backend = to_string(found);
  Examination exam{environment, found, version.value_or(oldest_with(found)), version.value_or(newest_known), checkup};
  check_recorder(exam);
  if (!version && exam.is_legacy_nccl() && means_any_nccl(backend.value_or("nccl"))) {
    check_against_nccl2(exam);
  }
  check_error_handling(exam);
  if (found != CommBackend::hccl && found != CommBackend::xccl && found != CommBackend::gloo) {
    check_nccl_log(exam);
  }
  check_unread(exam);
  check_other_backends(exam);
  std::ranges::stable_sort(checkup.checks, std::greater(), &Check::level);
  checkup.leaves_evidence = checkup.checks.front().level != Level::problem;
  const std::string subject =
      (exam.is_legacy_nccl() ? "" : checkup.backend + ", ") +
      (version ? "PyTorch " + checkup.torch.value_or("")
               : fmt::format("any PyTorch from {} on; --torch gives yours", name_version(exam.oldest)));
  checkup.summary = fmt::format("A hang {} leave the evidence that names its culprit ({}).",
                                checkup.leaves_evidence ? "would" : "would not", subject);
  return checkup;
}

}  // namespace culprit

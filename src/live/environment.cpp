#include "live/environment.hpp"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "pipeline/gather.hpp"
#include "util/cursor.hpp"
#include "util/format.hpp"
#include "util/regex.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

void add_assignment(std::string_view text, Environment& environment) {
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    environment[std::string(text.substr(0, equals))] = text.substr(equals + 1);
  }
}

/// Expands $NAME and ${NAME} from the earlier lines. Unknown variables stay as written.
std::string expand(std::string_view value, const Environment& environment) {
  static const Regex variable(R"(\$(?:\{(\w+)\}|(\w+)))");
  constexpr std::size_t longest = 4096;
  std::string expanded;
  while (const auto groups = expanded.size() < longest ? variable.find(value) : std::nullopt) {
    const auto start = static_cast<std::size_t>((*groups)[0].data() - value.data());
    const auto known = environment.find(std::string((*groups)[(*groups)[1].empty() ? 2 : 1]));
    expanded += fmt::format("{}{}", value.substr(0, start), known != environment.end() ? known->second : (*groups)[0]);
    value.remove_prefix(start + (*groups)[0].size());
  }
  return expanded + std::string(value);
}

void read_line(std::string_view line, Environment& environment) {
  static const Regex assignment(R"re(^\s*(?:export\s+|declare -x\s+|ENV\s+)?(\w+)=((?:"[^"]*"|'[^']*'|[^\s;"'])*))re");
  static const Regex piece(R"re("([^"]*)"|'([^']*)'|([^"']+))re");
  if (line.starts_with("unset ")) {
    for (const std::string_view name : split(line.substr(0, line.find_first_of(";#")), " \t")) {
      environment.erase(std::string(name));
    }
  }
  while (const auto groups = assignment.find(line)) {
    std::string value;
    for (std::string_view rest = (*groups)[2]; const auto part = piece.find(rest);) {
      value += expand((*part)[1], environment) + std::string((*part)[2]) + expand((*part)[3], environment);
      rest.remove_prefix((*part)[0].size());
    }
    environment[std::string((*groups)[1])] = value;
    line.remove_prefix((*groups)[0].size());
  }
}

std::optional<std::string> read_version_file(const std::string& pattern) {
  static const Regex version(R"(^__version__\s*(?::\s*\w+\s*)?=\s*['"](\d[^'"]*))");
  glob_t found{};
  const bool exists = ::glob((pattern + "/torch/version.py").c_str(), 0, nullptr, &found) == 0;
  const std::string path = exists ? found.gl_pathv[found.gl_pathc - 1] : "";
  ::globfree(&found);
  std::ifstream file;
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    file.open(path);
  }
  for (std::string line; std::getline(file, line);) {
    if (const auto groups = version.find(line)) {
      return std::string((*groups)[1]);
    }
  }
  return std::nullopt;
}

}  // namespace

Environment own_environment() {
  Environment environment;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    add_assignment(*entry, environment);
  }
  return environment;
}

Environment read_environment(const fs::path& file) {
  std::string text = read_setting(file);
  // Files in /proc state a size of 0.
  if (text.empty()) {
    std::ifstream stream(file);
    std::getline(stream, text, '\x04');
  }
  Environment environment;
  const bool is_of_process = text.find('\0') != std::string::npos;
  for (const std::string_view line : split(text, is_of_process ? std::string_view("\0", 1) : "\n")) {
    (is_of_process ? add_assignment : read_line)(line, environment);
  }
  return environment;
}

std::string value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(std::string(name));
  return found == environment.end() ? "" : found->second;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lower_case(text);
  return word.empty() ? std::nullopt
                      : std::optional(word == "1" || word == "y" || word == "yes" || word == "t" || word == "true");
}

const Setting* find_set(const Environment& environment, Purpose purpose, TorchVersion version, CommBackend backend) {
  for (const Setting& setting : torch_settings(backend)) {
    if (setting.purpose == purpose && setting.since <= version && !value_of(environment, setting.name).empty()) {
      return &setting;
    }
  }
  return nullptr;
}

CommBackend find_backend(const Environment& environment, const std::optional<std::string>& torch) {
  const auto has_any = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
      const auto next = environment.lower_bound(std::string(prefix));
      return next != environment.end() && next->first.starts_with(prefix);
    });
  };
  const std::string build = torch.value_or("");
  const std::optional<TorchVersion> version = parse_version(build);
  if (parse_switch(value_of(environment, "TORCH_DISTRIBUTED_USE_TORCHCOMMS")) == true) {
    return CommBackend::torchcomms;
  }
  if (!contains_any(build, {"+cu", "+rocm"})) {
    if (has_any({"TORCH_HCCL_", "HCCL_EXEC_TIMEOUT", "ASCEND_"})) {
      return CommBackend::hccl;
    }
    if (contains(build, "+xpu") || has_any({"TORCH_XCCL_", "TORCH_FR_DEBUG_INFO_PIPE_FILE"})) {
      return CommBackend::xccl;
    }
  }
  const std::string choice = value_of(environment, "TORCH_DIST_USE_NCCL2");
  const bool is_nccl2 =
      version >= nccl2_by_default ? choice != "0" : choice == "1" && (!version || version >= first_with_nccl2);
  return is_nccl2 ? CommBackend::nccl2 : CommBackend::nccl_legacy;
}

std::optional<TorchVersion> parse_version(std::string_view text) {
  Cursor at(text);
  at.skip("v");
  const std::optional<std::int64_t> major = at.number();
  const std::optional<std::int64_t> minor = at.skip(".") ? at.number() : std::nullopt;
  return major && minor && *major < 10 && *minor < 100 ? std::optional(static_cast<int>((100 * *major) + *minor))
                                                       : std::nullopt;
}

std::string name_version(TorchVersion version) { return fmt::format("{}.{}", version / 100, version % 100); }

std::optional<std::string> find_torch(const Environment& environment) {
  const std::string python_path = value_of(environment, "PYTHONPATH");
  const std::string path = value_of(environment, "PATH");
  std::vector<std::string> places;
  for (const std::string_view folder : split(python_path, ":")) {
    places.emplace_back(folder);
  }
  std::vector<std::string> prefixes = {value_of(environment, "VIRTUAL_ENV"), value_of(environment, "CONDA_PREFIX")};
  for (const std::string_view folder : split(path, ":")) {
    if (std::error_code ignored;
        fs::exists(fs::path(folder) / "python3", ignored) || fs::exists(fs::path(folder) / "python", ignored)) {
      prefixes.insert(prefixes.end(), {std::string(folder) + "/..", std::string(folder) + "/../local",
                                       value_of(environment, "HOME") + "/.local"});
      break;
    }
  }
  for (const std::string& prefix : prefixes) {
    if (!prefix.empty()) {
      places.push_back(prefix + "/lib/python3*/*-packages");
    }
  }
  for (const std::string& place : places) {
    if (std::optional<std::string> version = read_version_file(place)) {
      return version;
    }
  }
  const std::string stated = value_of(environment, "PYTORCH_VERSION");
  return parse_version(stated) ? std::optional(stated) : std::nullopt;
}

std::string default_dump_prefix(const Environment& environment, TorchVersion version, CommBackend backend) {
  const std::string home = value_of(environment, "HOME");
  const std::string cache = value_of(environment, "XDG_CACHE_HOME");
  if (backend == CommBackend::hccl && version < 215) {
    return "/tmp/hccl_trace_rank_";
  }
  version = backend == CommBackend::torchcomms ? newest_known : version;
  if (version < 208) {
    return "/tmp/nccl_trace_rank_";
  }
  const std::string folder =
      version >= 212 && !cache.empty() ? cache : fmt::format("{}/.cache", home.empty() ? "/tmp" : home);
  return folder + (version == 208 ? "/torch/nccl_trace_rank_" : "/torch/comm_lib_trace_rank_");
}

}  // namespace culprit

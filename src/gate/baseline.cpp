#include "gate/baseline.hpp"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

#include "util/format.hpp"
#include "util/json.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::ordered_json;

constexpr int baseline_format = 1;

/// Whether the fingerprint has only a failure and a cause.
bool is_vague(std::string_view fingerprint) { return std::ranges::count(fingerprint, '=') <= 2; }

std::string normal_path(const std::string& job) {
  const std::string path = std::filesystem::path(job).lexically_normal().string();
  return printable(path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path);
}

std::uint64_t count_bytes(const std::filesystem::path& job) {
  namespace fs = std::filesystem;
  std::error_code error;
  const auto size_of = [](const fs::path& file) {
    std::error_code unreadable;
    const std::uintmax_t size = fs::file_size(file, unreadable);
    // The gate's own output may be written beside the logs.
    return unreadable || file.extension() == ".xml" || file.extension() == ".json" ? 0 : size;
  };
  std::uint64_t bytes = size_of(job);
  for (fs::recursive_directory_iterator entry(job, error); !error && entry != fs::end(entry); entry.increment(error)) {
    bytes += size_of(entry->path());
  }
  return bytes;
}

BaselineEntry entry_for(const std::string& job, const GateFailure& failure) {
  const Attempt& attempt = failure.attempt;
  BaselineEntry entry{printable(attempt.fingerprint.value_or(""))};
  if (is_vague(entry.fingerprint)) {
    // Unusual spaces become plain ones when a baseline is read, so the path is stored that way.
    std::string buffer;
    entry.job = with_plain_spaces(normal_path(job), buffer);
    entry.exit_code = failure.exit_code;
    entry.noticed_at = attempt.noticed_at;
    entry.bytes = attempt.noticed_at ? std::nullopt : std::optional(count_bytes(job));
    entry.ranks = ranks_in(attempt.culprits);
  }
  return entry;
}

/// The library's message, without its code.
std::string_view reason_of(const Json::exception& error) {
  const std::string_view message = error.what();
  return trim(message.substr(message.find(']') + 1));
}

}  // namespace

std::vector<BaselineEntry> parse_baseline(std::string_view text, std::string_view file) {
  const auto refusal = [&](std::string_view reason) {
    return InputError(
        printable(fmt::format("{} is no baseline, or is damaged: {}; --write-baseline makes one", file, reason)));
  };
  std::vector<BaselineEntry> entries;
  std::vector<std::size_t> lines;
  try {
    const Json json = parse_shallow<Json>(text);
    if (const int format = json.at("culprit_baseline"); format != baseline_format) {
      throw InputError(printable(fmt::format(
          "{} is a baseline of format {}, and this culprit reads format 1; a newer culprit may", file, format)));
    }
    lines = lines_of_items(text, "failures");
    for (const Json& entry : json.at("failures").get_ref<const Json::array_t&>()) {
      entries.push_back({entry.at("fingerprint"), field<std::string>(entry, "job"),
                         field<std::string>(entry, "noticed_at"), entry.value("ranks", std::vector<int>()),
                         field<std::uint64_t>(entry, "bytes"), entry.value("exit_code", 0)});
    }
  } catch (const Json::parse_error& error) {
    throw refusal(describe_syntax_error(text, error.byte, error.what()));
  } catch (const Json::exception& error) {
    throw refusal(entries.size() < lines.size() ? fmt::format("line {}: {}", lines[entries.size()], reason_of(error))
                                                : std::string(reason_of(error)));
  }
  return entries;
}

bool excuses(const BaselineEntry& entry, const std::string& job, const GateFailure& failure) {
  if (entry.fingerprint != printable(failure.attempt.fingerprint.value_or(""))) {
    return false;
  }
  if (!is_vague(entry.fingerprint)) {
    return true;
  }
  const BaselineEntry found = entry_for(job, failure);
  // An archive may have moved, and a new run may lie where the old one did.
  const bool is_that_path = entry.job == found.job || (entry.job && found.noticed_at &&
                                                       base_name(*entry.job) == base_name(found.job.value_or("")));
  return is_that_path && entry.noticed_at == found.noticed_at && entry.ranks == found.ranks &&
         entry.exit_code == found.exit_code && (!entry.bytes || entry.bytes == found.bytes);
}

void write_baseline(std::ostream& out, const GateResult& result) {
  std::set<BaselineEntry> entries;
  for (const GateJob& job : result.jobs) {
    for (const GateFailure& failure : job.failures) {
      entries.insert(entry_for(job.job, failure));
    }
  }
  out << fmt::format("{{\n  \"culprit_baseline\": {},\n  \"failures\": [", baseline_format);
  for (std::string_view separator; const BaselineEntry& entry : entries) {
    Json json = {{"fingerprint", entry.fingerprint}};
    if (entry.job) {
      json["job"] = *entry.job;
      json["noticed_at"] = entry.noticed_at ? Json(*entry.noticed_at) : Json();
      json["ranks"] = entry.ranks;
    }
    if (entry.exit_code != 0) {
      json["exit_code"] = entry.exit_code;
    }
    if (entry.bytes) {
      json["bytes"] = *entry.bytes;
    }
    out << std::exchange(separator, ",") << "\n    " << json.dump();
  }
  out << (entries.empty() ? "]\n}\n" : "\n  ]\n}\n");
}

}  // namespace culprit

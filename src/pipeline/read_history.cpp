#include <fmt/core.h>

#include <map>
#include <tuple>

#include "culprit/history.hpp"
#include "history/judge.hpp"
#include "history/saved_report.hpp"
#include "input/archive.hpp"
#include "input/file.hpp"
#include "input/file_kind.hpp"
#include "model/node_name.hpp"
#include "pipeline/gather.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

std::optional<Diagnosis> read_if_report(Stream& stream) {
  constexpr std::size_t largest = std::size_t{1} << 30U;
  if (classify("", stream.peek(head_size)) != FileKind::json_report) {
    return std::nullopt;
  }
  std::string buffer;
  const std::optional<std::string_view> text = stream.read_rest(buffer, largest);
  if (!text) {
    throw InputError("is too large to be a report");
  }
  return read_saved_report(*text);
}

Diagnosis read_job(const fs::path& path, const Options& options) {
  std::optional<Diagnosis> saved;
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    File file(path);
    Stream stream = file.stream();
    ExpansionGuard guard(options.limits.expansion);
    Stream counted = guard.count_input(stream);
    if (is_compressed(counted.peek(head_size)) && classify("", counted.peek(head_size)) != FileKind::digest) {
      Stream unpacked = decompress(counted, guard);
      saved = read_if_report(unpacked);
    } else {
      saved = read_if_report(counted);
    }
  }
  return saved ? std::move(*saved) : analyze({path}, options);
}

/// A saved report may have been written without the map.
void apply_host_map(const std::vector<Placement>& placements, Attempt& attempt) {
  for (Party& culprit : attempt.culprits) {
    for (const Placement& placement : placements) {
      if (!culprit.node && culprit.host && without_domain(*culprit.host) == without_domain(placement.host) &&
          is_plain_host_name(placement.node)) {
        culprit.node = placement.node;
      }
    }
  }
}

/// A job's folder and its saved report are one incident.
auto identity_of(const Attempt& attempt, const std::string& job) {
  return std::tuple(attempt.noticed_at ? *attempt.noticed_at : job, attempt.attempt, attempt.summary, attempt.nodes,
                    attempt.first_reporter);
}

}  // namespace

History read_history(const std::vector<fs::path>& jobs, const Options& options) {
  const std::vector<Placement> placements = load_host_map(options);
  std::vector<Incident> incidents;
  std::vector<Skipped> skipped;
  std::map<decltype(identity_of({}, {})), std::string> seen;
  Scheduler scheduler = Scheduler::unknown;
  int read = 0;
  for (const fs::path& path : jobs) {
    const std::string name = path.string();
    Diagnosis diagnosis;
    try {
      diagnosis = read_job(path, options);
    } catch (const std::runtime_error& error) {
      const std::string_view reason = error.what();
      skipped.push_back({name, std::string(reason.substr(0, reason.find(" Looked for")))});
      continue;
    }
    ++read;
    scheduler = diagnosis.scheduler == Scheduler::unknown ? scheduler : diagnosis.scheduler;
    for (Attempt& attempt : diagnosis.attempts) {
      if (!is_incident(attempt)) {
        continue;
      }
      if (const auto [first, is_new] = seen.try_emplace(identity_of(attempt, name), name); !is_new) {
        skipped.push_back({name, "tells of the same incident as " + first->second});
        continue;
      }
      apply_host_map(placements, attempt);
      incidents.push_back({name, std::move(attempt)});
    }
  }
  if (read == 0) {
    throw InputError(skipped.empty() ? "no job was given"
                                     : printable(fmt::format("no job could be read; {}: {}", skipped.front().file,
                                                             skipped.front().reason)));
  }
  History history = judge_incidents(std::move(incidents), scheduler).history;
  history.jobs = read;
  history.skipped = std::move(skipped);
  return history;
}

}  // namespace culprit

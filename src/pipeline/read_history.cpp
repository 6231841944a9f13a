#include <map>
#include <tuple>

#include "culprit/history.hpp"
#include "history/judge.hpp"
#include "history/saved_report.hpp"
#include "input/archive.hpp"
#include "input/file.hpp"
#include "input/file_kind.hpp"
#include "pipeline/gather.hpp"
#include "pipeline/no_job.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;
using Nodes = std::map<std::string, std::string>;

std::optional<Diagnosis> read_if_report(Stream& stream, const Nodes& nodes) {
  constexpr std::size_t largest = std::size_t{1} << 30U;
  if (classify("", stream.peek(head_size)) != FileKind::json_report) {
    return std::nullopt;
  }
  std::string buffer;
  const std::optional<std::string_view> text = stream.read_rest(buffer, largest);
  if (!text) {
    throw InputError("is too large to be a report");
  }
  return read_saved_report(*text, nodes);
}

Diagnosis read_job(const fs::path& path, const Options& options, const Nodes& nodes) {
  std::optional<Diagnosis> saved;
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    File file(path);
    Stream stream = file.stream();
    ExpansionGuard guard(options.limits.expansion);
    Stream counted = guard.count_input(stream);
    if (is_compressed(counted.peek(head_size)) && classify("", counted.peek(head_size)) != FileKind::digest) {
      Stream unpacked = decompress(counted, guard).stream;
      saved = read_if_report(unpacked, nodes);
    } else {
      saved = read_if_report(counted, nodes);
    }
  }
  return saved ? std::move(*saved) : analyze({path}, options);
}

/// A job's folder and its saved report are one incident.
auto identity_of(const Attempt& attempt) {
  std::vector<std::pair<std::optional<int>, std::optional<std::string>>> culprits;
  culprits.reserve(attempt.culprits.size());
  for (const Party& culprit : attempt.culprits) {
    culprits.emplace_back(culprit.rank, culprit.host);
  }
  return std::tuple(attempt.noticed_at, attempt.last_step, attempt.attempt, attempt.test, culprits, attempt.nodes,
                    attempt.first_reporter);
}

}  // namespace

History read_history(const std::vector<fs::path>& jobs, const Options& options) {
  Nodes nodes;
  for (const Placement& placement : load_host_map(options)) {
    nodes[std::string(without_domain(placement.host))] = placement.node;
  }
  std::vector<Incident> incidents;
  std::vector<Skipped> skipped;
  std::map<decltype(identity_of({})), std::string> seen;
  Scheduler scheduler = Scheduler::unknown;
  int read = 0;
  for (const fs::path& path : jobs) {
    const std::string name = path.string();
    Diagnosis diagnosis;
    try {
      diagnosis = read_job(path, options, nodes);
    } catch (const std::runtime_error& error) {
      skipped.push_back({name, NoJobError::briefly(error), true});
      continue;
    }
    ++read;
    scheduler = diagnosis.scheduler == Scheduler::unknown ? scheduler : diagnosis.scheduler;
    for (Attempt& attempt : diagnosis.attempts) {
      if (!is_incident(attempt)) {
        continue;
      }
      if (const auto [first, is_new] = seen.try_emplace(identity_of(attempt), name); !is_new) {
        skipped.push_back({name, "tells of the same incident as " + first->second});
        continue;
      }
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

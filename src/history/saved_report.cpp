#include "history/saved_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "action/table.hpp"
#include "culprit/analyze.hpp"
#include "model/node_name.hpp"
#include "model/time.hpp"
#include "model/vocabulary.hpp"
#include "util/format.hpp"
#include "util/json.hpp"
#include "util/ranges.hpp"
#include "util/secrets.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;

const Json& part(const Json& object, const char* key) {
  static const Json nothing;
  const auto found = object.find(key);
  return found == object.end() ? nothing : *found;
}

/// A word that a later release added is read as `otherwise`.
template <typename Word>
Word word(const Json& object, const char* key, Word last, Word otherwise) {
  return parse_word(field<std::string>(object, key).value_or(""), last).value_or(otherwise);
}

/// The first release wrote no nodes, so its hosts are judged by their names.
std::optional<std::string> node_of(const Json& party) {
  std::optional<std::string> node = field<std::string>(party, "node");
  if (const auto host = field<std::string>(party, "host"); host && !party.contains("node")) {
    node = looks_like_container(*host) ? std::nullopt : std::optional<std::string>(without_domain(*host));
  }
  return node && is_plain_host_name(*node) ? node : std::nullopt;
}

std::vector<Party> read_parties(const Json& list) {
  std::vector<Party> parties;
  for (const Json& party : list) {
    parties.push_back({field<int>(party, "rank"), field<std::string>(party, "host"), node_of(party),
                       field<std::int64_t>(party, "pid"), field<std::string>(party, "gpu")});
  }
  return parties;
}

std::vector<HostOrder> read_orders(const Json& list) {
  std::vector<HostOrder> orders;
  for (const Json& order : list) {
    if (const std::optional<std::string> node = node_of(order)) {
      orders.push_back(
          {field<std::string>(order, "host").value_or(*node), *node, field<std::string>(order, "reason").value_or("")});
    }
  }
  return orders;
}

Plan read_plan(const Json& json, const Attempt& attempt) {
  if (!json.contains("action")) {
    return decide({attempt.failure, attempt.cause, attempt.confidence});
  }
  return {word(json, "action", last_action, Action::collect_more), word(json, "retry", Retry::no, Retry::unknown),
          read_orders(part(json, "drain")), read_orders(part(json, "exclude"))};
}

Times read_times(const Json& json) {
  return {field<std::string>(json, "started"), field<std::string>(json, "stuck"), field<std::string>(json, "noticed"),
          field<std::string>(json, "ended")};
}

/// Nothing for a figure that no job could have, which would overflow a sum.
std::optional<std::int64_t> read_seconds(const Json& json, const char* key) {
  constexpr std::int64_t most = 10'000'000'000'000;
  const std::optional<std::int64_t> seconds = field<std::int64_t>(json, key);
  return seconds >= 0 && seconds <= most ? seconds : std::nullopt;
}

Cost read_cost(const Json& json) {
  return {field<int>(json, "gpus"), field<bool>(json, "is_lower_bound").value_or(false),
          read_seconds(json, "idle_gpu_seconds"), read_seconds(json, "lost_gpu_seconds"),
          read_seconds(json, "unsaved_gpu_seconds")};
}

/// The first release wrote "12-25 06:00:53".
std::optional<std::string> with_year(const std::optional<std::string>& time, std::chrono::sys_seconds written) {
  const std::optional<TypedTime> parsed = time ? parse_time("2024-" + *time) : std::nullopt;
  if (!parsed) {
    return std::nullopt;
  }
  const LogTime yearless = LogTime::from_stored(LogTime::from_utc(parsed->clock).seconds_into_year());
  const LogTime dated = yearless.in_year_before(LogTime::from_utc(written));
  return dated.has_year() ? std::optional(dated.to_iso() + (parsed->zone ? "Z" : "")) : std::nullopt;
}

Attempt read_attempt(const Json& json) {
  Attempt attempt{.attempt = field<int>(json, "attempt").value_or(0),
                  .test = field<std::string>(json, "test"),
                  .failure = word(json, "failure", last_failure, Failure::unknown),
                  .cause = word(json, "cause", last_cause, Cause::unknown),
                  .confidence = word(json, "confidence", Confidence::high, Confidence::low),
                  .summary = mask_secrets(field<std::string>(json, "summary").value_or("")),
                  .culprits = read_parties(part(json, "culprits")),
                  .suspects = read_parties(part(json, "suspects")),
                  .fingerprint = field<std::string>(json, "fingerprint"),
                  .last_step = field<std::int64_t>(json, "last_step"),
                  .noticed_at = field<std::string>(json, "noticed_at"),
                  .first_reporter = field<int>(json, "first_reporter"),
                  .nodes = field<std::vector<std::string>>(json, "nodes").value_or(std::vector<std::string>())};
  sort_unique(attempt.nodes);
  attempt.plan = read_plan(json, attempt);
  attempt.times = read_times(part(json, "times"));
  attempt.cost = read_cost(part(json, "cost"));
  return attempt;
}

/// The attempt that the top level describes, which every release writes in full.
Attempt read_main_attempt(const Json& report) {
  Attempt attempt = read_attempt(report);
  attempt.last_step = field<std::int64_t>(part(report, "timeline"), "last_step");
  attempt.noticed_at = field<std::string>(part(report, "timeline"), "noticed_at");
  if (!report.contains("cost")) {
    const std::optional<std::int64_t> idle = read_seconds(part(report, "timeline"), "idle_gpu_seconds");
    attempt.cost = {.gpus = field<int>(report, "world_size"), .idle_gpu_seconds = idle, .lost_gpu_seconds = idle};
  }
  if (const Json& reporters = part(report, "reporters"); reporters.is_array() && !reporters.empty()) {
    attempt.first_reporter = reporters.front().get<int>();
  }
  for (const Json& rank : part(report, "ranks")) {
    if (std::optional<std::string> node = node_of(rank)) {
      attempt.nodes.push_back(std::move(*node));
    }
  }
  sort_unique(attempt.nodes);
  return attempt;
}

void apply_host_map(const std::map<std::string, std::string>& nodes, Json& object, const char* key) {
  for (Json& party : object[key]) {
    const std::string host = field<std::string>(party, "host").value_or("");
    if (const auto node = nodes.find(std::string(without_domain(host)));
        node != nodes.end() && part(party, "node").is_null()) {
      party["node"] = node->second;
    }
  }
}

Diagnosis read_report(const Json& report, std::chrono::sys_seconds written) {
  Diagnosis diagnosis{.scheduler = word(report, "scheduler", Scheduler::kubernetes, Scheduler::unknown),
                      .job_id = field<std::string>(report, "job_id")};
  const Attempt main = read_main_attempt(report);
  for (const Json& json : part(report, "attempts")) {
    Attempt& attempt = diagnosis.attempts.emplace_back(read_attempt(json));
    if (attempt.attempt == main.attempt) {
      // The top level's plan may be that of all attempts together.
      const Attempt alone = std::exchange(attempt, main);
      attempt.plan = alone.plan;
      attempt.test = alone.test;
    } else if (attempt.nodes.empty()) {
      attempt.nodes = main.nodes;
    }
  }
  if (diagnosis.attempts.empty()) {
    diagnosis.attempts = {main};
  }
  for (Attempt& attempt : diagnosis.attempts) {
    if (!report.contains("times")) {
      attempt.times.noticed = attempt.times.ended = with_year(attempt.noticed_at, written);
    }
  }
  return diagnosis;
}

}  // namespace

Diagnosis read_saved_report(std::string_view text, const std::map<std::string, std::string>& nodes,
                            std::chrono::sys_seconds written) {
  try {
    Json report = parse_shallow<Json>(text);
    if (const std::optional<int> schema = field<int>(report, "schema"); schema != 1) {
      throw InputError(schema ? fmt::format("is a report of schema {}, which needs a newer culprit", *schema)
                              : "is no report of one job");
    }
    if (!report.contains("failure")) {
      throw InputError("is no report of one job");
    }
    apply_host_map(nodes, report, "ranks");
    apply_host_map(nodes, report, "culprits");
    for (Json& attempt : report["attempts"]) {
      apply_host_map(nodes, attempt, "culprits");
    }
    return read_report(report, written);
  } catch (const Json::exception&) {
    throw InputError("is a report whose JSON is cut or damaged");
  }
}

}  // namespace culprit

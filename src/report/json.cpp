#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>
#include <sstream>

#include "culprit/entries.hpp"
#include "culprit/gate.hpp"
#include "culprit/history.hpp"
#include "culprit/live.hpp"
#include "culprit/report.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

// Text is made printable here too, because `jq -r` would hand a log's escape codes to the terminal.
Json to_json(std::string_view text) { return printable(text); }
Json to_json(const std::string& text) { return printable(text); }

template <typename Number>
  requires std::is_arithmetic_v<Number>
Json to_json(Number number) {
  return number;
}

template <typename T>
Json to_json(const std::optional<T>& value) {
  return value ? to_json(*value) : Json();
}

/// Writes an object as text, as Json::dump() would. It builds no document, which 100,000 rows could not afford.
class RowWriter {
 public:
  explicit RowWriter(std::string& text) : text_(text) {}

  /// Writes the key alone, for a value that the caller appends.
  void key(std::string_view name) {
    text_ += std::exchange(is_empty_, false) ? '{' : ',';
    append_quoted(name);
    text_ += ':';
  }

  template <typename T>
  void member(std::string_view name, const T& value) {
    key(name);
    write(value);
  }

  void finish() { text_ += is_empty_ ? "{}" : "}"; }

 private:
  void append_quoted(std::string_view plain) {
    text_ += '"';
    text_ += plain;
    text_ += '"';
  }

  void write(std::string_view value) {
    if (is_plain_ascii(value) && !contains_any(value, {"\"", "\\"})) {
      append_quoted(value);
    } else {
      text_ += to_json(value).dump();
    }
  }

  void write(std::integral auto value) { text_ += std::to_string(value); }

  void write(double value) { text_ += Json(value).dump(); }

  template <typename T>
  void write(const std::optional<T>& value) {
    if (value) {
      write(*value);
    } else {
      text_ += "null";
    }
  }

  std::string& text_;
  bool is_empty_ = true;
};

void append_json(const Coordinates& at, std::string& text) {
  if (!at.tensor && !at.pipeline && !at.data) {
    text += "null";
    return;
  }
  RowWriter object(text);
  object.member("tensor", at.tensor);
  object.member("pipeline", at.pipeline);
  object.member("data", at.data);
  object.finish();
}

Json to_json(const Coordinates& at) {
  std::string text;
  append_json(at, text);
  return Json::parse(text);
}

Json to_json(const Party& party) {
  return {{"rank", to_json(party.rank)},
          {"host", to_json(party.host)},
          {"node", to_json(party.node)},
          {"pid", to_json(party.pid)},
          {"gpu", to_json(party.gpu)},
          {"local_rank", to_json(party.local_rank)},
          {"coordinates", to_json(party.coordinates)}};
}

Json to_json(const HostOrder& order) {
  return {{"host", to_json(order.host)}, {"node", to_json(order.node)}, {"reason", to_json(order.reason)}};
}

Json to_json(const Evidence& evidence);
Json to_json(Circumstance circumstance) { return to_string(circumstance); }

template <typename T>
Json to_list(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) {
    list.push_back(to_json(item));
  }
  return list;
}

Json to_json(const Times& times) {
  return {{"started", to_json(times.started)},
          {"stuck", to_json(times.stuck)},
          {"noticed", to_json(times.noticed)},
          {"ended", to_json(times.ended)}};
}

Json to_json(const Cost& cost) {
  return {{"gpus", to_json(cost.gpus)},
          {"is_lower_bound", cost.is_lower_bound},
          {"idle_gpu_seconds", to_json(cost.idle_gpu_seconds)},
          {"lost_gpu_seconds", to_json(cost.lost_gpu_seconds)},
          {"unsaved_gpu_seconds", to_json(cost.unsaved_gpu_seconds)}};
}

Json to_json(const Attempt& attempt) {
  return {{"attempt", attempt.attempt},
          {"test", to_json(attempt.test)},
          {"failure", to_string(attempt.failure)},
          {"cause", to_string(attempt.cause)},
          {"confidence", to_string(attempt.confidence)},
          {"summary", to_json(attempt.summary)},
          {"culprits", to_list(attempt.culprits)},
          {"suspects", to_list(attempt.suspects)},
          {"fingerprint", to_json(attempt.fingerprint)},
          {"last_step", to_json(attempt.last_step)},
          {"noticed_at", to_json(attempt.noticed_at)},
          {"first_reporter", to_json(attempt.first_reporter)},
          {"action", to_string(attempt.plan.action)},
          {"retry", to_string(attempt.plan.retry)},
          {"drain", to_list(attempt.plan.drain)},
          {"exclude", to_list(attempt.plan.exclude)},
          {"nodes", to_list(attempt.nodes)},
          {"times", to_json(attempt.times)},
          {"cost", to_json(attempt.cost)}};
}

Json to_json(const Evidence& evidence) {
  return {{"file", to_json(evidence.file)},       {"line", to_json(evidence.line)},   {"rank", to_json(evidence.rank)},
          {"pattern", to_json(evidence.pattern)}, {"group", to_json(evidence.group)}, {"text", to_json(evidence.text)}};
}

Json to_json(const Lead& lead) {
  return {{"kind", to_string(lead.kind)},
          {"text", to_json(lead.text)},
          {"ranks", lead.ranks},
          {"evidence", to_list(lead.evidence)}};
}

Json to_json(const std::optional<KnownError>& error) {
  if (!error) {
    return nullptr;
  }
  return {{"id", to_json(error->id)}, {"meaning", to_json(unless_empty(error->meaning))}, {"fix", to_json(error->fix)}};
}

Json to_json(const Moment& moment) {
  return {{"time", to_json(moment.time)},        {"time_is_inferred", moment.time_is_inferred},
          {"until", to_json(moment.until)},      {"writer", to_string(moment.writer)},
          {"kind", to_json(moment.kind)},        {"ranks", moment.ranks},
          {"hosts", to_list(moment.hosts)},      {"count", moment.count},
          {"evidence", to_json(moment.evidence)}};
}

Json to_json(const std::optional<RankStory>& story) {
  if (!story) {
    return nullptr;
  }
  Json moments = Json::array();
  for (const Moment& moment : story->moments) {
    moments.push_back(to_json(moment));
  }
  return {{"rank", story->rank}, {"verdict", to_json(story->verdict)}, {"moments", std::move(moments)}};
}

Json to_json(const Skipped& skipped) {
  return {{"file", to_json(skipped.file)}, {"reason", to_json(skipped.reason)}, {"damaged", skipped.damaged}};
}

Json to_json(const WaitLink& link) {
  return {{"ranks", link.ranks},
          {"operation", to_json(link.operation)},
          {"group", to_json(link.group)},
          {"waits_for", link.waits_for}};
}

Json to_json(const Timeline& timeline) {
  return {{"stuck_since", to_json(timeline.stuck_since)},
          {"noticed_at", to_json(timeline.noticed_at)},
          {"last_step", to_json(timeline.last_step)},
          {"idle_gpu_seconds", to_json(timeline.idle_gpu_seconds)}};
}

Json to_json(const Coverage& coverage) {
  return {{"logs", coverage.logs},
          {"dumps", coverage.dumps},
          {"host_files", coverage.host_files},
          {"ranks_without_log", coverage.ranks_without_log},
          {"ranks_without_dump", coverage.ranks_without_dump},
          {"logs_begun_mid_run", to_list(coverage.logs_begun_mid_run)},
          {"missing_nodes", to_list(coverage.missing_nodes)}};
}

/// Formatted by hand: there may be 100,000 ranks, and a JSON document for each costs a fifth of the whole run.
std::string dump_item(const RankStatus& status) {
  constexpr std::size_t usual_size = 640;
  std::string text;
  text.reserve(usual_size);
  RowWriter row(text);
  row.member("rank", status.rank);
  row.member("host", status.host);
  row.member("node", status.node);
  row.member("pid", status.pid);
  row.member("gpu", status.gpu);
  row.member("local_rank", status.local_rank);
  row.key("coordinates");
  append_json(status.coordinates, text);
  row.member("fate", to_string(status.fate));
  row.member("waiting_in", status.waiting_in);
  row.member("call_site", status.call_site);
  row.key("progress");
  RowWriter progress(text);
  progress.member("step", status.progress.step);
  progress.member("time", status.progress.time);
  progress.member("collective", status.progress.collective);
  progress.member("step_seconds", status.progress.step_seconds);
  progress.finish();
  row.key("groups");
  text += '[';
  for (const GroupDepth& depth : status.groups) {
    text += &depth == status.groups.data() ? "" : ",";
    RowWriter group(text);
    group.member("group", depth.group);
    group.member("description", depth.description);
    group.member("enqueued", depth.enqueued);
    group.member("completed", depth.completed);
    group.member("stall_depth", depth.stall_depth);
    group.finish();
  }
  text += ']';
  row.finish();
  return text;
}

Json to_json(const Command& command) { return {{"step", command.step}, {"command", to_json(command.text)}}; }

Json to_json(const HostEvent& event) {
  Json json = to_json(event.party);
  json["what"] = to_json(event.what);
  json["role"] = event.is_cause ? "cause" : "lead";
  json["evidence"] = to_json(event.evidence);
  return json;
}

Json to_json(const Straggler& straggler) {
  Json json = to_json(straggler.party);
  json["kind"] = to_string(straggler.kind);
  json["late_ms"] = to_json(straggler.late_ms);
  json["cost"] = to_json(straggler.cost);
  json["group"] = to_json(straggler.group);
  json["summary"] = to_json(straggler.summary);
  json["notes"] = to_list(straggler.notes);
  json["evidence"] = to_list(straggler.evidence);
  return json;
}

Json to_json(const std::optional<LastWords>& words) {
  if (!words) {
    return nullptr;
  }
  return {{"rank", words->rank},
          {"collective", to_json(words->collective)},
          {"call_site", to_json(words->call_site)},
          {"lines", to_list(words->lines)}};
}

Json to_json(const CallVariant& call) {
  return {{"ranks", call.ranks},          {"operation", to_json(call.operation)}, {"elements", to_json(call.elements)},
          {"dtype", to_json(call.dtype)}, {"call_site", to_json(call.call_site)}, {"usual", call.usual},
          {"shape", to_json(call.shape)}};
}

Json to_json(const Decision& decision) {
  return {{"rule", to_json(decision.rule)},
          {"question", to_string(decision.question)},
          {"outcome", to_string(decision.outcome)},
          {"reason", to_json(decision.reason)}};
}

Json to_json(const Incident& incident) {
  Json json = {{"job", to_json(incident.job)}, {"job_id", to_json(incident.job_id)}};
  json.update(to_json(incident.attempt));
  return json;
}

Json to_json(const Tally& tally) {
  return {{"jobs", tally.jobs},
          {"incidents", tally.incidents},
          {"lost_gpu_seconds", to_json(tally.lost_gpu_seconds)},
          {"idle_gpu_seconds", to_json(tally.idle_gpu_seconds)},
          {"unsaved_gpu_seconds", to_json(tally.unsaved_gpu_seconds)},
          {"without_lost", tally.without_lost},
          {"without_unsaved", tally.without_unsaved},
          {"lower_bounds", tally.lower_bounds}};
}

Json to_json(const CostGroup& group) {
  Json json = {{"name", to_json(group.name)}};
  json.update(to_json(group.tally));
  return json;
}

Json to_json(const NodeCost& node) {
  const auto rounded = [](double share) { return std::round(share * 1e6) / 1e6; };
  Json json = to_json(CostGroup{node.node, node.tally});
  json.update(
      {{"runs", node.runs}, {"blame_share", rounded(node.blame_share)}, {"run_share", rounded(node.run_share)}});
  return json;
}

Json to_json(const GateJob& job) {
  constexpr std::array outcomes = {"pass", "known", "fail", "broken"};
  Json failures = Json::array();
  for (const GateFailure& failure : job.failures) {
    Json& json = failures.emplace_back(to_json(failure.attempt));
    json["known"] = failure.excused;
    json["exit_code"] = failure.exit_code != 0 ? Json(failure.exit_code) : Json();
  }
  return {{"job", to_json(job.job)},
          {"job_id", to_json(job.job_id)},
          {"outcome", outcomes.at(static_cast<std::size_t>(job.outcome))},
          {"summary", to_json(job.summary)},
          {"failures", std::move(failures)}};
}

Json to_json(const Offender& offender) {
  return {{"host", to_json(offender.host)},
          {"node", to_json(offender.node)},
          {"incidents", offender.incidents},
          {"runs", offender.runs},
          {"chance", offender.chance}};
}

Json to_json(const Recurrence& recurrence) {
  return {
      {"kind", to_string(recurrence.kind)}, {"value", to_json(recurrence.value)}, {"incidents", recurrence.incidents}};
}

Json to_json(const std::optional<Snapshot>& snapshot) {
  if (!snapshot) {
    return nullptr;
  }
  return {{"moving", snapshot->moving},
          {"seconds", snapshot->seconds},
          {"asked", snapshot->asked},
          {"unanswered", snapshot->unanswered}};
}

Json to_json(const Round& round) {
  Json sides = Json::array();
  for (const RoundPart& side : round.sides) {
    sides.push_back({{"ranks", side.call.ranks},
                     {"state", to_string(side.state)},
                     {"odd", side.odd},
                     {"operation", to_json(unless_empty(side.call.operation))},
                     {"elements", to_json(side.call.elements)},
                     {"dtype", to_json(side.call.dtype)},
                     {"call_site", to_json(side.call.call_site)},
                     {"issued_ms", to_json(side.issued_ms)},
                     {"completed_ms", to_json(side.completed_ms)},
                     {"stack", to_list(side.stack)}});
  }
  return {{"group", to_json(round.group)},
          {"description", to_json(round.description)},
          {"seq", to_json(round.seq)},
          {"parts", round.parts},
          {"sides", std::move(sides)}};
}

Json to_json(const Check& check) {
  constexpr std::array levels = {"ok", "warning", "problem"};
  return {{"level", levels.at(static_cast<std::size_t>(check.level))},
          {"setting", to_json(check.setting)},
          {"text", to_json(check.text)}};
}

template <typename T>
std::string dump_item(const T& item) {
  return to_json(item).dump();
}

/// Writes an object a member at a time, and a list an item to a line: no document of 100,000 ranks is ever held.
class ObjectWriter {
 public:
  explicit ObjectWriter(std::ostream& out) : out_(out) {}

  template <typename T>
  void member(std::string_view name, const T& value) {
    key(name) << to_json(value).dump();
  }

  void member(std::string_view name, const std::vector<int>& numbers) { key(name) << Json(numbers).dump(); }

  template <typename T>
  void member(std::string_view name, const std::vector<T>& items) {
    key(name) << '[';
    for (const T& item : items) {
      out_ << (&item == items.data() ? "\n    " : ",\n    ") << dump_item(item);
    }
    out_ << (items.empty() ? "]" : "\n  ]");
  }

  void finish() { out_ << "\n}\n"; }

 private:
  std::ostream& key(std::string_view name) { return out_ << std::exchange(separator_, ",\n  \"") << name << "\": "; }

  std::ostream& out_;
  std::string_view separator_ = "{\n  \"";
};

void write_plan(ObjectWriter& report, const Plan& plan) {
  report.member("action", to_string(plan.action));
  report.member("retry", to_string(plan.retry));
  report.member("drain", plan.drain);
  report.member("exclude", plan.exclude);
}

}  // namespace

void write_json(std::ostream& out, const Diagnosis& diagnosis) {
  ObjectWriter report(out);
  report.member("schema", schema_version);
  report.member("failure", to_string(diagnosis.failure));
  report.member("cause", to_string(diagnosis.cause));
  report.member("confidence", to_string(diagnosis.confidence));
  report.member("summary", diagnosis.summary);
  report.member("notes", diagnosis.notes);
  report.member("rule", diagnosis.rule);
  report.member("world_size", diagnosis.world_size);
  report.member("culprits", diagnosis.culprits);
  report.member("suspects", diagnosis.suspects);
  write_plan(report, diagnosis.plan);
  report.member("fingerprint", diagnosis.fingerprint);
  report.member("reporters", diagnosis.reporters);
  report.member("launcher_blamed", diagnosis.launcher_blamed);
  report.member("attempt", diagnosis.attempt);
  report.member("attempts", diagnosis.attempts);
  report.member("timeline", diagnosis.timeline);
  report.member("job_id", diagnosis.job_id);
  report.member("times", diagnosis.times);
  report.member("cost", diagnosis.cost);
  report.member("waits", diagnosis.waits);
  report.member("evidence", diagnosis.evidence);
  report.member("known_error", diagnosis.known_error);
  report.member("leads", diagnosis.leads);
  report.member("story", diagnosis.story);
  report.member("last_words", diagnosis.last_words);
  report.member("calls", diagnosis.calls);
  report.member("fits", diagnosis.fits);
  report.member("host_events", diagnosis.host_events);
  report.member("stragglers", diagnosis.stragglers);
  report.member("next_steps", diagnosis.next_steps);
  report.member("commands", diagnosis.commands);
  report.member("scheduler", diagnosis.scheduler == Scheduler::unknown ? std::nullopt
                                                                       : std::optional(to_string(diagnosis.scheduler)));
  report.member("snapshot", diagnosis.snapshot);
  report.member("coverage", diagnosis.coverage);
  report.member("skipped", diagnosis.skipped);
  report.member("decisions", diagnosis.decisions);
  report.member("ranks", diagnosis.ranks);
  report.finish();
}

void write_timeline_json(std::ostream& out, const Diagnosis& diagnosis) {
  ObjectWriter report(out);
  report.member("schema", schema_version);
  report.member("summary", diagnosis.summary);
  report.member("culprits", diagnosis.culprits);
  report.member("stragglers", diagnosis.stragglers);
  report.member("moments", diagnosis.moments);
  report.finish();
}

void write_json(std::ostream& out, const History& history) {
  ObjectWriter report(out);
  report.member("schema", schema_version);
  report.member("summary", history.summary);
  report.member("notes", history.notes);
  report.member("offenders", history.offenders);
  write_plan(report, history.plan);
  report.member("recurring", history.recurring);
  report.member("next_steps", history.next_steps);
  report.member("commands", history.commands);
  report.member("jobs", history.jobs);
  report.member("jobs_outside_period", history.jobs_outside_period);
  report.member("total", history.cost.total);
  report.member("mtbf_seconds", history.cost.mtbf_seconds);
  report.member("mean_gap_seconds", history.cost.mean_gap_seconds);
  report.member("by_cause", history.cost.by_cause);
  report.member("by_fingerprint", history.cost.by_fingerprint);
  report.member("by_node", history.cost.by_node);
  report.member("skipped", history.skipped);
  report.member("incidents", history.incidents);
  report.finish();
}

void write_json(std::ostream& out, const GateResult& result) {
  std::ostringstream text;
  ObjectWriter report(text);
  report.member("schema", schema_version);
  report.member("exit_status", result.exit_status());
  report.member("jobs", result.jobs);
  report.member("no_longer_seen", result.gone);
  report.finish();
  // GitHub's runner obeys "##[command]" anywhere in a line. The escape means the same to a parser.
  std::string_view rest = text.view();
  for (std::size_t at = rest.find("##["); at != std::string_view::npos; at = rest.find("##[")) {
    out << rest.substr(0, at) << R"(##\u005b)";
    rest.remove_prefix(at + 3);
  }
  out << rest;
}

void write_json(std::ostream& out, const Lineup& lineup) {
  for (const Round& round : lineup.rounds) {
    out << to_json(round).dump() << '\n';
  }
}

void write_json(std::ostream& out, const Checkup& checkup) {
  ObjectWriter report(out);
  report.member("schema", schema_version);
  report.member("leaves_evidence", checkup.leaves_evidence);
  report.member("summary", checkup.summary);
  report.member("torch", checkup.torch);
  report.member("backend", checkup.backend);
  report.member("checks", checkup.checks);
  report.member("exports", checkup.exports);
  report.finish();
}

}  // namespace culprit

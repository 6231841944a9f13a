#include <nlohmann/json.hpp>
#include <ostream>

#include "culprit/report.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

// Text is made printable here too, because `jq -r` would hand a log's escape codes to the terminal.
Json to_json(std::string_view text) { return printable(text); }
Json to_json(const std::string& text) { return printable(text); }

template <std::integral Number>
Json to_json(Number number) {
  return number;
}

template <typename T>
Json to_json(const std::optional<T>& value) {
  return value ? to_json(*value) : Json();
}

Json to_json(const Party& party) { return {{"rank", to_json(party.rank)}, {"host", to_json(party.host)}}; }

template <typename T>
Json to_list(const std::vector<T>& items) {
  Json list = Json::array();
  for (const T& item : items) {
    list.push_back(to_json(item));
  }
  return list;
}

Json to_json(const Attempt& attempt) {
  return {{"attempt", attempt.attempt},
          {"test", to_json(attempt.test)},
          {"failure", to_string(attempt.failure)},
          {"cause", to_string(attempt.cause)},
          {"confidence", to_string(attempt.confidence)},
          {"summary", to_json(attempt.summary)},
          {"culprits", to_list(attempt.culprits)},
          {"suspects", to_list(attempt.suspects)}};
}

Json to_json(const Evidence& evidence) {
  return {{"file", to_json(evidence.file)},
          {"line", to_json(evidence.line)},
          {"rank", to_json(evidence.rank)},
          {"pattern", to_json(evidence.pattern)},
          {"text", to_json(evidence.text)}};
}

Json to_json(const Skipped& skipped) { return {{"file", to_json(skipped.file)}, {"reason", to_json(skipped.reason)}}; }

Json to_json(const WaitLink& link) {
  return {{"ranks", link.ranks},
          {"operation", to_json(link.operation)},
          {"group", to_json(link.group)},
          {"waits_for", link.waits_for}};
}

Json to_json(const Timeline& timeline) {
  return {{"stuck_since", to_json(timeline.stuck_since)},
          {"noticed_at", to_json(timeline.noticed_at)},
          {"last_step", to_json(timeline.last_step)}};
}

Json to_json(const Coverage& coverage) {
  return {{"logs", coverage.logs},
          {"dumps", coverage.dumps},
          {"ranks_without_log", coverage.ranks_without_log},
          {"ranks_without_dump", coverage.ranks_without_dump},
          {"logs_begun_mid_run", to_list(coverage.logs_begun_mid_run)}};
}

Json to_json(const RankStatus& status) {
  Json groups = Json::array();
  for (const GroupDepth& depth : status.groups) {
    Json& group = groups.emplace_back();
    group["group"] = to_json(depth.group);
    group["description"] = to_json(depth.description);
    group["enqueued"] = to_json(depth.enqueued);
    group["completed"] = to_json(depth.completed);
    group["stall_depth"] = to_json(depth.stall_depth);
  }
  Json rank;
  rank["rank"] = status.rank;
  rank["host"] = to_json(status.host);
  rank["fate"] = to_string(status.fate);
  rank["waiting_in"] = to_json(status.waiting_in);
  rank["call_site"] = to_json(status.call_site);
  rank["groups"] = std::move(groups);
  return rank;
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
      out_ << (&item == items.data() ? "\n    " : ",\n    ") << to_json(item).dump();
    }
    out_ << (items.empty() ? "]" : "\n  ]");
  }

  void finish() { out_ << "\n}\n"; }

 private:
  std::ostream& key(std::string_view name) { return out_ << std::exchange(separator_, ",\n  \"") << name << "\": "; }

  std::ostream& out_;
  std::string_view separator_ = "{\n  \"";
};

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
  report.member("reporters", diagnosis.reporters);
  report.member("launcher_blamed", diagnosis.launcher_blamed);
  report.member("attempt", diagnosis.attempt);
  report.member("attempts", diagnosis.attempts);
  report.member("timeline", diagnosis.timeline);
  report.member("waits", diagnosis.waits);
  report.member("evidence", diagnosis.evidence);
  report.member("next_steps", diagnosis.next_steps);
  report.member("coverage", diagnosis.coverage);
  report.member("skipped", diagnosis.skipped);
  report.member("ranks", diagnosis.ranks);
  report.finish();
}

}  // namespace culprit

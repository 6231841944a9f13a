#include "dumps/value.hpp"

#include <array>

#include "util/format.hpp"

namespace culprit {

ValueStore::ValueStore() {
  constexpr std::array field_names = {"entries",
                                      "pg_config",
                                      "pg_status",
                                      "record_id",
                                      "pg_id",
                                      "process_group",
                                      "seq_id",
                                      "collective_seq_id",
                                      "p2p_seq_id",
                                      "profiling_name",
                                      "input_sizes",
                                      "input_dtypes",
                                      "state",
                                      "retired",
                                      "time_created_us",
                                      "time_created_ns",
                                      "time_discovered_started_ns",
                                      "time_discovered_completed_ns",
                                      "timeout_ms",
                                      "duration_ms",
                                      "frames",
                                      "name",
                                      "filename",
                                      "line",
                                      "desc",
                                      "ranks",
                                      "last_enqueued_collective",
                                      "last_completed_collective",
                                      "started",
                                      "completed"};
  static_assert(field_names.size() == static_cast<std::size_t>(Field::other));
  for (const char* name : field_names) {
    intern(name);
  }
}

Value ValueStore::intern(std::string_view text) {
  auto found = ids_.find(text);
  if (found == ids_.end()) {
    const auto id = static_cast<StringId>(strings_.size());
    found = ids_.emplace(strings_.emplace_back(text), id).first;
  }
  return {.kind = Value::Kind::string, .payload = found->second};
}

void refuse_past_fixed_limit(std::size_t limit, std::string_view what) {
  throw DumpError(fmt::format("holds more than {} {}, a fixed limit that no real dump reaches", limit, what));
}

}  // namespace culprit

#include "dumps/entry.hpp"

#include "model/operation.hpp"

namespace culprit {
namespace {

using Kind = Value::Kind;

// Entries can share one long list by reference, so a small file can ask for any amount of work.
constexpr std::size_t most_items_visited = 200'000'000;

std::optional<EpochTime> as_time(const Value& value, std::int64_t nanoseconds_per_unit = 1) {
  constexpr std::int64_t year_2100 = 4'102'444'800'000'000'000;
  const std::int64_t count = value.integer().value_or(0);  // JSON writes 0 for a time that is not known.
  if (count <= 0 || count > year_2100 / nanoseconds_per_unit) {
    return std::nullopt;
  }
  return EpochTime(std::chrono::nanoseconds(count * nanoseconds_per_unit));
}

}  // namespace

Entry EntryReader::read(const Value& dict) {
  Entry entry;
  for_each_pair(items(dict, Kind::dict), [&](const Value& key, const Value& value) {
    switch (key.field()) {
      case Field::record_id:
        entry.record_id = as_sequence_number(value.integer());
        break;
      case Field::pg_id:
        entry.local_group = value.integer();
        break;
      case Field::process_group:
        if (const auto pair = items(value, Kind::list); pair.size() == 2) {
          entry.group_name = pair[0].string();
          entry.group_description = pair[1].string();
        }
        break;
      case Field::seq_id:
      case Field::collective_seq_id:
        entry.seq = as_sequence_number(value.integer());
        break;
      case Field::p2p_seq_id:
        entry.p2p_seq = as_sequence_number(value.integer());
        break;
      case Field::profiling_name:
        entry.name = value.string();
        break;
      case Field::input_sizes:
        entry.input_elements = count_elements(value);
        break;
      case Field::input_dtypes:
        if (const auto types = items(value, Kind::list); !types.empty()) {
          entry.dtype = types.front().string();
        }
        break;
      case Field::state:
        entry.state = value.string();
        break;
      case Field::retired:
        entry.retired = value.integer() == 1;
        break;
      case Field::time_created_us:
        entry.created = as_time(value, 1000);
        break;
      case Field::time_created_ns:
        entry.created = as_time(value);
        break;
      case Field::time_discovered_started_ns:
        entry.start_seen = as_time(value).has_value();
        break;
      case Field::time_discovered_completed_ns:
        entry.completed = as_time(value);
        break;
      case Field::timeout_ms:
        if (const auto milliseconds = as_sequence_number(value.integer()); milliseconds > 0) {
          entry.timeout = Duration(*milliseconds);
        }
        break;
      case Field::frames:
        entry.site = find_user_frame(value);
        break;
      default:
        break;
    }
  });
  if (!entry.name || !entry.seq) {
    throw DumpError("is not a flight-recorder dump: an entry has no operation or no sequence number");
  }
  return entry;
}

std::span<const Value> EntryReader::items(const Value& value, Kind kind) {
  const std::span<const Value> found = store_.items(value, kind);
  items_visited_ += found.size();
  if (items_visited_ > most_items_visited) {
    throw DumpError("is malformed: its entries refer to too much data");
  }
  return found;
}

std::optional<std::int64_t> EntryReader::count_elements(const Value& sizes) {
  const std::span<const Value> tensors = items(sizes, Kind::list);
  std::int64_t total = 0;
  for (const Value& shape : tensors) {
    std::int64_t elements = 1;
    bool valid = shape.kind == Kind::list;
    for (const Value& extent : items(shape, Kind::list)) {
      valid = valid && extent.integer() >= 0 && !__builtin_mul_overflow(elements, extent.payload, &elements);
    }
    if (!valid || __builtin_add_overflow(total, elements, &total)) {
      throw DumpError("is malformed: an entry's sizes are not tensor shapes");
    }
  }
  return tensors.empty() ? std::nullopt : std::optional(total);
}

std::optional<Entry::Site> EntryReader::find_user_frame(const Value& frames) {
  for (const Value& frame : items(frames, Kind::list)) {
    std::optional<StringId> file;
    std::optional<StringId> function;
    std::int64_t line = 0;
    for_each_pair(items(frame, Kind::dict), [&](const Value& key, const Value& value) {
      if (key.field() == Field::filename) {
        file = value.string();
      } else if (key.field() == Field::name) {
        function = value.string();
      } else if (key.field() == Field::line) {
        line = value.integer().value_or(0);
      }
    });
    if (file && function && !is_library_file(*file)) {
      return Entry::Site{*file, *function, line};
    }
  }
  return std::nullopt;
}

bool EntryReader::is_library_file(StringId file) {
  if (file >= is_library_.size()) {
    is_library_.resize(store_.string_count());
  }
  std::optional<bool>& known = is_library_[file];
  if (!known) {
    known = is_library_frame(store_.text(file));
  }
  return *known;
}

}  // namespace culprit

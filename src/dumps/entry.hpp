#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dumps/value.hpp"
#include "model/operation.hpp"

namespace culprit {

/// One flight-recorder entry, with its strings still as ids: most entries are old, and are dropped unread.
struct Entry {
  struct Site {
    StringId file = 0;
    StringId function = 0;
    std::int64_t line = 0;

    bool operator==(const Site&) const = default;
  };

  /// The dimensions of all the input tensors, concatenated.
  struct Extents {
    std::array<std::int32_t, 5> sizes{};
    std::uint8_t count = 0;  ///< Greater than `sizes.size()` if they do not fit.

    void add(std::int64_t size) {
      const bool fits = count < sizes.size() && size <= INT32_MAX;
      if (fits) {
        sizes[count] = static_cast<std::int32_t>(size);
      }
      count = fits ? static_cast<std::uint8_t>(count + 1) : UINT8_MAX;
    }
    bool operator==(const Extents&) const = default;
  };

  std::optional<std::int64_t> record_id;
  std::optional<std::int64_t> local_group;
  std::optional<StringId> group_name;
  std::optional<StringId> group_description;
  std::optional<std::int64_t> seq;
  std::optional<std::int64_t> p2p_seq;
  std::optional<StringId> name;
  std::optional<StringId> dtype;
  std::optional<StringId> state;
  std::optional<std::int64_t> input_elements;
  Extents extents;
  bool has_one_input = false;
  std::optional<EpochTime> created;
  std::optional<EpochTime> completed;
  std::optional<Duration> timeout;
  std::optional<GpuTime> duration;
  std::optional<Site> site;
  std::uint32_t stack = 0;  ///< For EntryReader::stack().
  bool start_seen = false;
  bool retired = false;

  /// Takes a field whose value is a number; any other is passed over.
  void set_number(Field field, const Value& value);

  bool operator==(const Entry&) const = default;
};

inline std::optional<EpochTime> as_time(const Value& value, std::int64_t nanoseconds_per_unit = 1) {
  const std::int64_t count = value.integer().value_or(0);  // JSON writes 0 for a time that is not known.
  if (count <= 0 || count > latest_time.time_since_epoch().count() / nanoseconds_per_unit) {
    return std::nullopt;
  }
  return EpochTime(std::chrono::nanoseconds(count * nanoseconds_per_unit));
}

inline std::optional<GpuTime> as_gpu_time(std::optional<double> milliseconds) {
  if (!milliseconds || !(*milliseconds >= 0)) {
    return std::nullopt;
  }
  return GpuTime(static_cast<GpuTime::rep>(std::min<double>(*milliseconds * 1000, GpuTime::max().count())));
}

// Inline, because it runs some ten times for each of millions of entries.
inline void Entry::set_number(Field field, const Value& value) {
  switch (field) {
    case Field::record_id:
      record_id = as_sequence_number(value.integer());
      break;
    case Field::pg_id:
      local_group = value.integer();
      break;
    case Field::seq_id:
    case Field::collective_seq_id:
      seq = as_sequence_number(value.integer());
      break;
    case Field::p2p_seq_id:
      p2p_seq = as_sequence_number(value.integer());
      break;
    case Field::retired:
      retired = value.integer() == 1;
      break;
    case Field::time_created_us:
      created = as_time(value, 1000);
      break;
    case Field::time_created_ns:
      created = as_time(value);
      break;
    case Field::time_discovered_started_ns:
      start_seen = as_time(value).has_value();
      break;
    case Field::time_discovered_completed_ns:
      completed = as_time(value);
      break;
    case Field::timeout_ms: {
      timeout = value.integer() > 0 ? as_duration(value.integer()) : std::nullopt;
      break;
    }
    case Field::duration_ms:
      duration = as_gpu_time(value.real());
      break;
    default:
      break;
  }
}

/// Turns the dict of an entry, in any format version, into an Entry. Throws DumpError.
class EntryReader {
 public:
  EntryReader(const ValueStore& store, bool keeps_stacks) : store_(store), keeps_stacks_(keeps_stacks) {}

  Entry read(const Value& dict);

  /// Every frame, a line each. Empty unless stacks are kept.
  std::string_view stack(const Entry& entry) const {
    return entry.stack == 0 ? std::string_view() : *stacks_[entry.stack - 1];
  }

 private:
  std::span<const Value> items(const Value& value, Value::Kind kind);
  std::optional<std::int64_t> count_elements(const Value& sizes);
  std::optional<Entry::Site> find_user_frame(const Value& frames);
  std::optional<Entry::Site> read_frame(const Value& frame);
  std::uint32_t intern_stack(const Value& frames);
  bool is_library_file(StringId file);

  const ValueStore& store_;
  bool keeps_stacks_;
  std::map<std::string, std::uint32_t> stack_ids_;
  std::vector<const std::string*> stacks_;
  std::vector<std::optional<bool>> is_library_;  ///< By string id.
  std::size_t items_visited_ = 0;
};

}  // namespace culprit

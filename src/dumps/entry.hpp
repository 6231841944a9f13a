#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "dumps/value.hpp"
#include "model/time.hpp"

namespace culprit {

/// One flight-recorder entry, with its strings still as ids: most entries are old, and are dropped unread.
struct Entry {
  struct Site {
    StringId file = 0;
    StringId function = 0;
    std::int64_t line = 0;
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
  std::optional<EpochTime> created;
  std::optional<EpochTime> completed;
  std::optional<Duration> timeout;
  std::optional<Site> site;
  bool start_seen = false;
  bool retired = false;
};

/// Turns the dict of an entry, in any format version, into an Entry. Throws DumpError.
class EntryReader {
 public:
  explicit EntryReader(const ValueStore& store) : store_(store) {}

  Entry read(const Value& dict);

 private:
  std::span<const Value> items(const Value& value, Value::Kind kind);
  std::optional<std::int64_t> count_elements(const Value& sizes);
  std::optional<Entry::Site> find_user_frame(const Value& frames);
  bool is_library_file(StringId file);

  const ValueStore& store_;
  std::vector<std::optional<bool>> is_library_;  ///< By string id.
  std::size_t items_visited_ = 0;
};

}  // namespace culprit

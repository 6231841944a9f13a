#pragma once

#include <bit>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace culprit {

/// A dump is damaged, hostile or no dump at all. The message completes "the file ...".
class DumpError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The bytes end, or stop making sense, part way. What came before is sound.
class BrokenOff : public DumpError {
 public:
  using DumpError::DumpError;
};

/// Real dumps nest five deep.
constexpr std::size_t deepest_nesting = 32;

/// Throws DumpError. `what` follows the number: "values".
[[noreturn]] void refuse_past_fixed_limit(std::size_t limit, std::string_view what);

/// The keys that we read. They are interned first, so a key's string id is its Field.
enum class Field : std::uint8_t {
  entries,
  pg_config,
  pg_status,
  record_id,
  pg_id,
  process_group,
  seq_id,
  collective_seq_id,
  p2p_seq_id,
  profiling_name,
  input_sizes,
  input_dtypes,
  state,
  retired,
  time_created_us,
  time_created_ns,
  time_discovered_started_ns,
  time_discovered_completed_ns,
  timeout_ms,
  duration_ms,
  frames,
  name,
  filename,
  line,
  desc,
  ranks,
  last_enqueued_collective,
  last_completed_collective,
  // Values of `state`.
  started,
  completed,
  other,
};

using StringId = std::uint32_t;

constexpr StringId id_of(Field field) { return static_cast<StringId>(field); }

/// Plain data from any decoder. Tuples are lists and booleans are integers.
struct Value {
  enum class Kind : std::uint8_t { none, integer, real, string, list, dict };

  Kind kind = Kind::none;
  std::uint32_t size = 0;    ///< A container's items. A dict's keys and values alternate.
  std::int64_t payload = 0;  ///< The integer, the real's bits, the string's id, or where a container's items begin.

  static Value of(std::int64_t number) { return {.kind = Kind::integer, .payload = number}; }
  static Value of_real(double number) { return {.kind = Kind::real, .payload = std::bit_cast<std::int64_t>(number)}; }

  std::optional<double> real() const {
    return kind == Kind::real ? std::optional(std::bit_cast<double>(payload)) : std::nullopt;
  }
  bool is_container() const { return kind == Kind::list || kind == Kind::dict; }
  std::optional<std::int64_t> integer() const { return kind == Kind::integer ? std::optional(payload) : std::nullopt; }
  std::optional<StringId> string() const {
    return kind == Kind::string ? std::optional(static_cast<StringId>(payload)) : std::nullopt;
  }
  Field field() const {
    return kind == Kind::string && payload < static_cast<int>(Field::other) ? static_cast<Field>(payload)
                                                                            : Field::other;
  }
};

/// Holds one dump's strings, each once, and the items of its containers.
class ValueStore {
 public:
  ValueStore();

  Value intern(std::string_view text);
  std::string_view text(std::optional<StringId> id) const { return id ? std::string_view(strings_[*id]) : ""; }
  std::size_t string_count() const { return strings_.size(); }

  /// Empty unless the value is a container of this kind.
  std::span<const Value> items(const Value& value, Value::Kind kind) const {
    // A crafted file can keep hold of a container whose items were forgotten.
    const bool valid = value.kind == kind && static_cast<std::size_t>(value.payload) + value.size <= items_.size();
    return valid ? std::span(items_).subspan(value.payload, value.size) : std::span<const Value>();
  }

  /// Makes these the container's items.
  void fill(Value& container, std::span<const Value> items) {
    container.payload = static_cast<std::int64_t>(items_.size());
    container.size = static_cast<std::uint32_t>(items.size());
    items_.insert(items_.end(), items.begin(), items.end());
  }

  std::size_t item_count() const { return items_.size(); }
  void forget_items_from(std::size_t count) { items_.resize(count); }

 private:
  std::deque<std::string> strings_;
  std::unordered_map<std::string_view, StringId> ids_;
  std::vector<Value> items_;
};

/// Calls `visit(key, value)` for the alternating keys and values of a dict.
template <typename Visitor>
void for_each_pair(std::span<const Value> items, Visitor visit) {
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    visit(items[i], items[i + 1]);
  }
}

}  // namespace culprit

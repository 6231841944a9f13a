#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dumps/entry.hpp"
#include "dumps/value.hpp"

namespace culprit {

/// The stack machine that every decoder drives. Each entry is read and forgotten as soon as its dict closes, so no
/// tree of the whole dump is ever built. Misuse by a damaged file throws DumpError.
class DumpStack {
 public:
  explicit DumpStack(bool keeps_stacks = false) : reader_(store_, keeps_stacks) {}
  DumpStack(const DumpStack&) = delete;
  DumpStack& operator=(const DumpStack&) = delete;
  ~DumpStack() = default;

  void push(const Value& value) {
    if (stack_.size() >= most_values) {
      refuse_past_fixed_limit(most_values, "values");
    }
    stack_.push_back(value);
  }

  void push_string(std::string_view text) { push(store_.intern(text)); }

  /// Begins the items of the container on top of the stack.
  void mark();

  /// Ends the items that mark() began, and puts them in their container.
  void fill(Value::Kind kind);

  /// Pushes an empty container and begins its items.
  void open(Value::Kind kind) {
    push({.kind = kind});
    mark();
  }

  /// Whether the next value is an entry.
  bool is_inside_entries() const;

  /// For a decoder that has read an entry by itself.
  void add_entry(const Entry& entry) {
    if (entries_.size() >= most_entries) {
      refuse_past_fixed_limit(most_entries, "entries");
    }
    entries_.push_back(entry);
  }
  void reserve_entries(std::size_t count) { entries_.reserve(std::min(count, most_entries)); }

  /// Replaces the two values on top with a list of them.
  void make_pair();

  Value& top();

  /// The value on top, kept valid for as long as the stack lives.
  Value remember_top();

  /// Whether one whole value has been read, and nothing else is open.
  bool is_complete() const { return marks_.empty() && stack_.size() == 1 && stack_.front().is_container(); }

  /// The keys and values of the outermost dict. Of a dump that was cut, those that were read whole.
  std::span<const Value> header() const;

  const ValueStore& store() const { return store_; }
  const EntryReader& reader() const { return reader_; }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  static constexpr std::size_t most_values = 4'000'000;

  [[noreturn]] static void fail(const char* reason);

  ValueStore store_;
  EntryReader reader_;
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Entry> entries_;
  std::size_t items_in_use_ = 0;  ///< Items below this belong to the header, or to remembered values.
};

}  // namespace culprit

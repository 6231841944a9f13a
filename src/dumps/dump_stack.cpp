#include "dumps/dump_stack.hpp"

#include <bitset>

namespace culprit {
namespace {

bool repeats_a_field(std::span<const Value> items) {
  std::bitset<256> seen;
  bool repeats = false;
  for_each_pair(items, [&](const Value& key, const Value&) {
    const auto field = static_cast<std::size_t>(key.field());
    repeats = repeats || (key.field() != Field::other && seen[field]);
    seen[field] = true;
  });
  return repeats;
}

}  // namespace

using Kind = Value::Kind;

void DumpStack::fail(const char* reason) { throw DumpError(reason); }

void DumpStack::mark() {
  if (marks_.size() >= deepest_nesting) {
    refuse_past_fixed_limit(deepest_nesting, "containers inside one another");
  }
  if (!top().is_container()) {
    fail("is malformed: items follow a value that is no container");
  }
  marks_.push_back(stack_.size());
}

void DumpStack::fill(Kind kind) {
  if (marks_.empty()) {
    fail("is malformed: a container ends that never began");
  }
  const std::size_t first = marks_.back();
  marks_.pop_back();
  Value& container = stack_[first - 1];
  if (container.kind != kind || (kind == Kind::dict && (stack_.size() - first) % 2 != 0)) {
    fail("is malformed: a container's items do not fit it");
  }
  // Python would keep the last of two equal keys, and hide the damage.
  if (kind == Kind::dict && repeats_a_field(std::span(stack_).subspan(first))) {
    fail("is malformed: a key stands twice in one record");
  }
  store_.fill(container, std::span(stack_).subspan(first));
  stack_.resize(first);
  if (kind == Kind::dict && is_inside_entries()) {
    add_entry(reader_.read(container));
    container = {};
    store_.forget_items_from(items_in_use_);
  } else if (marks_.size() <= 2 && (marks_.empty() || stack_.front().kind == Kind::dict)) {
    items_in_use_ = store_.item_count();
  }
  if (store_.item_count() > most_values) {
    refuse_past_fixed_limit(most_values, "values");
  }
}

void DumpStack::make_pair() {
  if (store_.item_count() > most_values) {
    refuse_past_fixed_limit(most_values, "values");
  }
  if (stack_.size() < (marks_.empty() ? 0 : marks_.back()) + 2) {
    fail("is malformed: a pair lacks its items");
  }
  Value pair{.kind = Kind::list};
  store_.fill(pair, std::span(stack_).last(2));
  stack_.pop_back();
  stack_.back() = pair;
  if (marks_.size() <= 2 && (stack_.front().kind == Kind::dict || marks_.size() <= 1)) {
    items_in_use_ = store_.item_count();
  }
}

Value& DumpStack::top() {
  if (stack_.size() <= (marks_.empty() ? 0 : marks_.back())) {
    fail("is malformed: a value is missing");
  }
  return stack_.back();
}

Value DumpStack::remember_top() {
  const Value& value = top();
  if (value.is_container()) {
    items_in_use_ = store_.item_count();
  }
  return value;
}

std::span<const Value> DumpStack::header() const {
  if (stack_.empty() || stack_.front().kind != Kind::dict) {
    return {};
  }
  if (marks_.empty()) {
    return store_.items(stack_.front(), Kind::dict);
  }
  // The last value may still have been waiting for its items.
  const std::size_t end = marks_.size() > 1 ? marks_[1] : stack_.size();
  return std::span(stack_).subspan(marks_[0], end > marks_[0] ? end - marks_[0] - 1 : 0);
}

bool DumpStack::is_inside_entries() const {
  // The oldest format is a bare list of entries.
  if (marks_.size() == 1) {
    return stack_.front().kind == Kind::list;
  }
  return marks_.size() == 2 && stack_.front().kind == Kind::dict && stack_[marks_[1] - 1].kind == Kind::list &&
         stack_[marks_[1] - 2].field() == Field::entries;
}

}  // namespace culprit

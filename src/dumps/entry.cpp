#include "dumps/entry.hpp"

#include <algorithm>

#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Kind = Value::Kind;

// Entries can share one long list by reference, so a small file can ask for any amount of work.
constexpr std::size_t most_items_visited = 200'000'000;

}  // namespace

Entry EntryReader::read(const Value& dict) {
  Entry entry;
  for_each_pair(items(dict, Kind::dict), [&](const Value& key, const Value& value) {
    switch (key.field()) {
      case Field::process_group:
        if (const auto pair = items(value, Kind::list); pair.size() == 2) {
          entry.group_name = pair[0].string();
          entry.group_description = pair[1].string();
        }
        break;
      case Field::profiling_name:
        entry.name = value.string();
        break;
      case Field::input_sizes:
        entry.input_elements = count_elements(value);
        entry.extents = {};
        entry.has_one_input = items(value, Kind::list).size() == 1;
        for (const Value& shape : items(value, Kind::list)) {
          std::ranges::for_each(items(shape, Kind::list), [&](const Value& size) { entry.extents.add(size.payload); });
        }
        break;
      case Field::input_dtypes:
        if (const auto types = items(value, Kind::list); !types.empty()) {
          entry.dtype = types.front().string();
        }
        break;
      case Field::state:
        entry.state = value.string();
        break;
      case Field::frames:
        entry.site = find_user_frame(value);
        entry.stack = keeps_stacks_ ? intern_stack(value) : 0;
        break;
      default:
        entry.set_number(key.field(), value);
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

std::optional<Entry::Site> EntryReader::read_frame(const Value& frame) {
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
  return file && function ? std::optional(Entry::Site{*file, *function, line}) : std::nullopt;
}

std::optional<Entry::Site> EntryReader::find_user_frame(const Value& frames) {
  for (const Value& frame : items(frames, Kind::list)) {
    if (const std::optional<Entry::Site> site = read_frame(frame); site && !is_library_file(site->file)) {
      return site;
    }
  }
  return std::nullopt;
}

std::uint32_t EntryReader::intern_stack(const Value& frames) {
  constexpr std::size_t longest_stack = 8192;
  constexpr std::size_t most_stacks = 4096;
  std::string text;
  for (const Value& frame : items(frames, Kind::list)) {
    if (const std::optional<Entry::Site> site = read_frame(frame); site && text.size() < longest_stack) {
      text += fmt::format("{}:{} {}\n", printable(clip(store_.text(site->file), 200)), site->line,
                          printable(clip(store_.text(site->function), 100)));
    }
  }
  if (stacks_.size() == most_stacks && !stack_ids_.contains(text)) {
    return 0;
  }
  const auto [place, is_new] = stack_ids_.try_emplace(std::move(text), static_cast<std::uint32_t>(stacks_.size() + 1));
  if (is_new) {
    stacks_.push_back(&place->first);
  }
  return place->second;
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

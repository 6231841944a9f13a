#include "digest/columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "digest/records.hpp"
#include "util/cursor.hpp"

namespace culprit {
namespace {

using Cell = std::optional<std::int64_t>;

// No dump that the decoders accept holds more.
constexpr std::int64_t most_operations = most_entries;

template <typename T>
Cell to_cell(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? to_cell(*value) : std::nullopt;
  } else if constexpr (std::is_same_v<T, EpochTime>) {
    return value.time_since_epoch().count();
  } else if constexpr (std::is_same_v<T, GpuTime>) {
    return value.count();
  } else {
    return static_cast<std::int64_t>(value);
  }
}

template <typename T>
void set(T& member, std::int64_t number) {
  if constexpr (requires { member.has_value(); }) {
    set(member.emplace(), number);
  } else if constexpr (std::is_same_v<T, EpochTime>) {
    member = EpochTime(EpochTime::duration(number));
  } else {
    member = static_cast<T>(number);
  }
}

/// Calls `visit(name, member, highest)`. The two enums are stored as numbers, so their values may only be added to.
template <typename Visitor>
void for_each_column(Visitor visit) {
  visit("group", &Operation::group, max_world_size);
  visit("call", &Operation::call, max_world_size);
  visit("seq", &Operation::seq, largest_count);
  visit("created", &Operation::created, *to_cell(latest_time));
  visit("completed", &Operation::completed, *to_cell(latest_time));
  visit("duration", &Operation::duration, GpuTime::max().count());
  visit("peer", &Operation::peer, max_world_size);
  visit("pair_index", &Operation::pair_index, most_operations);
  visit("kind", &Operation::kind, *to_cell(OperationKind::batch));
  visit("state", &Operation::state, *to_cell(OperationState::completed));
  visit("timed_out", &Operation::timed_out, 1);
  visit("overtaken", &Operation::overtaken, 1);
  visit("continues_batch", &Operation::continues_batch, 1);
}

/// "7 1*3 ?*2 -9" is 7, 8, 9, 10, two that are unknown, and 1.
std::string encode_column(std::vector<Cell> cells) {
  std::int64_t previous = 0;
  for (Cell& cell : cells) {
    cell = cell ? Cell(*cell - std::exchange(previous, *cell)) : std::nullopt;
  }
  std::string text;
  for (auto run = cells.begin(); run != cells.end();) {
    const auto end = std::find_if(run, cells.end(), [&](const Cell& cell) { return cell != *run; });
    text += text.empty() ? "" : " ";
    text += *run ? fmt::format_int(**run).c_str() : "?";
    text += end - run > 1 ? fmt::format("*{}", end - run) : "";
    run = end;
  }
  return text;
}

void decode_column(std::string_view text, std::int64_t highest, std::vector<Cell>& cells) {
  cells.clear();
  std::int64_t value = 0;
  for (Cursor at(text); !at.done(); at.skip(" ")) {
    const bool is_unknown = at.skip("?");
    const std::int64_t sign = at.skip("-") ? -1 : 1;
    const Cell step = is_unknown ? 0 : at.number();
    const Cell count = at.skip("*") ? at.number() : 1;
    if (!step || *step > highest || !count || *count > most_operations - std::ssize(cells)) {
      throw RecordError("a dump's operations are malformed");
    }
    for (std::int64_t i = 0; i < *count; ++i) {
      value += sign * *step;
      if (value < 0 || value > highest) {
        throw RecordError("a number is out of range");
      }
      cells.push_back(is_unknown ? std::nullopt : Cell(value));
    }
  }
}

}  // namespace

Columns encode_columns(const std::vector<Operation>& operations) {
  Columns columns;
  for_each_column([&](const char* name, auto member, std::int64_t /*highest*/) {
    std::vector<Cell> cells;
    cells.reserve(operations.size());
    for (const Operation& operation : operations) {
      cells.push_back(to_cell(operation.*member));
    }
    columns[name] = encode_column(std::move(cells));
  });
  return columns;
}

std::vector<Operation> decode_columns(const Columns& columns, const Dump& dump) {
  std::optional<std::vector<Operation>> operations;
  std::vector<Cell> cells;
  for_each_column([&](const char* name, auto member, std::int64_t highest) {
    const auto column = columns.find(name);
    if (column == columns.end()) {
      return;
    }
    decode_column(column->second, highest, cells);
    if (!operations) {
      operations.emplace(cells.size(), Operation{.ordered = true});
    }
    if (cells.size() != operations->size()) {
      throw RecordError("a dump's columns differ in length");
    }
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (cells[index]) {
        set((*operations)[index].*member, *cells[index]);
      }
    }
  });
  const auto is_sound = [&](const Operation& operation) {
    return operation.group < dump.groups.size() && operation.call < dump.calls.size() &&
           operation.seq.has_value() == operation.is_collective();
  };
  if (!operations || !std::ranges::all_of(*operations, is_sound)) {
    throw RecordError("an operation does not fit its dump");
  }
  return std::move(*operations);
}

}  // namespace culprit

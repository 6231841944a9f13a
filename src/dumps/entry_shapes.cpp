#include "dumps/entry_shapes.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace culprit {
namespace {

// Limited, because an entry that matches no shape is compared with all of them.
constexpr std::size_t most_shapes = 128;
constexpr std::size_t longest_shape = 4096;

using Lanes = std::uint64_t __attribute__((vector_size(16)));
constexpr std::size_t step = 2 * sizeof(Lanes);

template <typename Number>
Number load(std::string_view bytes, std::size_t at) {
  Number number{};
  std::memcpy(&number, &bytes[at], sizeof number);
  return number;
}

Value number_at(std::string_view bytes, std::size_t at, Opcode opcode) {
  switch (opcode) {
    case Opcode::binint1:
      return Value::of(load<std::uint8_t>(bytes, at));
    case Opcode::binint2:
      return Value::of(load<std::uint16_t>(bytes, at));
    case Opcode::binint:
      return Value::of(load<std::int32_t>(bytes, at));
    case Opcode::binfloat:
      return real_of(load<std::uint64_t>(bytes, at));
    default:
      return Value::of(load<std::int64_t>(bytes, at));
  }
}

}  // namespace

/// Walks the opcodes of one entry, which have been decoded once already and so are well formed.
class EntryShapes::Tracer {
 public:
  Tracer(Shape& shape, std::span<const Value> memo) : shape_(shape), memo_(memo), in_(shape.bytes) {}

  bool run() {
    while (in_.position() < shape_.bytes.size()) {
      if (!follow(in_.opcode())) {
        return false;
      }
    }
    return true;
  }

 private:
  // How many marks are open around an entry's fields, the shapes of its inputs, and their extents.
  static constexpr int in_fields = 1;
  static constexpr int in_tensors = 2;
  static constexpr int in_extents = 3;

  bool follow(Opcode opcode) {
    switch (opcode) {
      case Opcode::binget:
        return constant(memo_[in_.number<std::uint8_t>()].field());
      case Opcode::long_binget:
        return constant(memo_[in_.number<std::uint32_t>()].field());
      case Opcode::none:
      case Opcode::newtrue:
      case Opcode::newfalse:
        return constant(Field::other);
      case Opcode::binint1:
        return number<std::uint8_t>(opcode);
      case Opcode::binint2:
        return number<std::uint16_t>(opcode);
      case Opcode::binint:
        return number<std::int32_t>(opcode);
      case Opcode::long1:
        in_.number<std::uint8_t>();
        return number<std::int64_t>(opcode);
      case Opcode::binfloat:
        return number<std::uint64_t>(opcode);
      case Opcode::empty_list:
      case Opcode::empty_dict:
        shape_.scalar_inputs += is_in_sizes() && depth_ == in_tensors ? 1 : 0;
        add_item(Field::other);
        return true;
      case Opcode::mark:
        ++depth_;
        return true;
      case Opcode::appends:
      case Opcode::setitems:
        close();
        return true;
      case Opcode::tuple2:
        return pair();
      default:
        return false;
    }
  }

  /// The items so far alternate between keys and values, so the open container's key is the last but one.
  Field key() const { return items_.size() < 2 || items_.size() % 2 != 0 ? Field::other : items_[items_.size() - 2]; }
  bool is_in_sizes() const { return depth_ > in_fields && key() == Field::input_sizes; }

  void add_item(Field field) {
    if (depth_ == in_fields) {
      items_.push_back(field);
    }
  }

  bool constant(Field field) {
    add_item(field);
    return !is_in_sizes();
  }

  template <typename Number>
  bool number(Opcode opcode) {
    const auto offset = static_cast<std::uint32_t>(in_.position());
    in_.number<Number>();
    add_item(Field::other);
    last_number_ = depth_ == in_fields ? items_.size() : last_number_;
    // The line number in a stack frame is not masked, since it must match.
    if (depth_ == in_fields || key() != Field::frames) {
      std::fill_n(&shape_.mask[offset], sizeof(Number), '\0');
    }
    if (is_in_sizes() || (depth_ == in_fields && key() != Field::other)) {
      shape_.holes.push_back({offset, opcode, key()});
    }
    return depth_ == in_fields ? key() != Field::input_sizes : !is_in_sizes() || depth_ == in_extents;
  }

  /// Only the group's name and description may be a pair. Any other pair could assign the holes to the wrong keys.
  bool pair() {
    if (depth_ != in_fields || items_.size() < 3 || last_number_ + 2 > items_.size()) {
      return false;
    }
    items_.pop_back();
    return key() == Field::process_group;
  }

  void close() {
    Hole* const last = shape_.holes.empty() ? nullptr : &shape_.holes.back();
    if (is_in_sizes() && depth_ == in_extents && last != nullptr && last->field == Field::input_sizes &&
        !std::exchange(last->ends_tensor, true)) {
      --shape_.scalar_inputs;
    }
    --depth_;
  }

  Shape& shape_;
  std::span<const Value> memo_;
  PickleReader in_;
  std::vector<Field> items_;
  std::size_t last_number_ = 0;  ///< The size of `items_` just after the last number was added.
  int depth_ = 0;
};

void EntryShapes::learn(std::string_view bytes, const Entry& entry, std::span<const Value> memo) {
  if (shapes_.size() >= most_shapes || bytes.size() > longest_shape || bytes.size() < step) {
    return;
  }
  Shape shape{.bytes = std::string(bytes), .mask = std::string(bytes.size(), '\xFF'), .entry = entry};
  // A record that PyTorch would not write may mean something else to the tracer than to the decoder.
  if (Entry again; Tracer(shape, memo).run() && fill(shape, bytes, again) && again == entry) {
    shapes_.push_back(std::move(shape));
  }
}

std::size_t EntryShapes::read(std::string_view bytes, Entry& entry) {
  if (shapes_.empty()) {
    return 0;
  }
  const auto fits_bytes = [&](std::size_t index) { return fits(shapes_[index], bytes); };
  std::vector<std::size_t>& successors = shapes_[last_].successors;
  if (const auto known = std::ranges::find_if(successors, fits_bytes); known != successors.end()) {
    std::rotate(successors.begin(), known, known + 1);
  } else if (const auto any = std::ranges::find_if(shapes_, [&](const Shape& shape) { return fits(shape, bytes); });
             any != shapes_.end()) {
    successors.insert(successors.begin(), any - shapes_.begin());
  } else {
    return 0;
  }
  last_ = successors.front();
  return fill(shapes_[last_], bytes, entry) ? shapes_[last_].bytes.size() : 0;
}

bool EntryShapes::fits(const Shape& shape, std::string_view bytes) {
  const std::size_t size = shape.bytes.size();
  if (bytes.size() < size) {
    return false;
  }
  const auto differences = [&](std::size_t at) {
    return (load<Lanes>(bytes, at) ^ load<Lanes>(shape.bytes, at)) & load<Lanes>(shape.mask, at);
  };
  for (std::size_t at = 0; at < size; at += step) {
    const std::size_t start = std::min(at, size - step);
    const Lanes found = differences(start) | differences(start + sizeof(Lanes));
    if ((found[0] | found[1]) != 0) {
      return false;
    }
  }
  return true;
}

bool EntryShapes::fill(const Shape& shape, std::string_view bytes, Entry& entry) {
  entry = shape.entry;
  entry.extents = {};
  std::int64_t total = shape.scalar_inputs;
  std::int64_t elements = 1;
  for (const Hole& hole : shape.holes) {
    const Value value = number_at(bytes, hole.offset, hole.opcode);
    if (hole.field != Field::input_sizes) {
      entry.set_number(hole.field, value);
    } else if (value.payload < 0 || __builtin_mul_overflow(elements, value.payload, &elements) ||
               (hole.ends_tensor && __builtin_add_overflow(total, std::exchange(elements, 1), &total))) {
      return false;
    } else {
      entry.input_elements = total;
      entry.extents.add(value.payload);
    }
  }
  return entry.seq.has_value();
}

}  // namespace culprit

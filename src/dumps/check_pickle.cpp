
#include <algorithm>
#include <span>
#include <vector>

#include "dumps/decoders.hpp"
#include "dumps/pickle_reader.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// CPython spends about 100 bytes on an object, and a pickle can ask for one with a single byte.
constexpr std::size_t most_objects = 8'000'000;

/// GLOBAL, INST, OBJ, REDUCE, BUILD, the persistent ids, NEWOBJ, the extension codes, and STACK_GLOBAL.
bool runs_code(Opcode opcode) {
  constexpr std::string_view opcodes = "cioRbPQ\x81\x82\x83\x84\x92\x93";
  return opcodes.find(static_cast<char>(opcode)) != std::string_view::npos;
}

/// Runs the pickle with each value reduced to how deeply it nests: 0 for a scalar.
class Checker {
 public:
  explicit Checker(std::string_view bytes) : in_(bytes) {}

  void run() {
    for (Opcode opcode = in_.opcode(); opcode != Opcode::stop; opcode = in_.opcode()) {
      if (skip_scalar(opcode)) {
        create(0);
      } else if (!run_container(opcode) && !run_bookkeeping(opcode)) {
        if (runs_code(opcode)) {
          throw DumpError("names a class or function, so it was refused and nothing in it ran");
        }
        throw BrokenOff(fmt::format("is corrupt at byte {}", in_.position() - 1));
      }
    }
    top();
  }

 private:
  using Depth = std::uint8_t;

  bool skip_scalar(Opcode opcode) {
    switch (opcode) {
      case Opcode::none:
      case Opcode::newtrue:
      case Opcode::newfalse:
        return true;
      case Opcode::binint1:
        in_.number<std::uint8_t>();
        return true;
      case Opcode::binint2:
        in_.number<std::uint16_t>();
        return true;
      case Opcode::binint:
        in_.number<std::int32_t>();
        return true;
      case Opcode::binfloat:
        in_.number<double>();
        return true;
      case Opcode::long1:
      case Opcode::short_binbytes:
      case Opcode::short_binstring:
      case Opcode::short_binunicode:
        in_.counted<std::uint8_t>();
        return true;
      case Opcode::long4:
      case Opcode::binbytes:
      case Opcode::binstring:
      case Opcode::binunicode:
        in_.counted<std::uint32_t>();
        return true;
      case Opcode::binbytes8:
      case Opcode::binunicode8:
      case Opcode::bytearray8:
        in_.counted<std::uint64_t>();
        return true;
      case Opcode::text_int:
      case Opcode::text_long:
      case Opcode::text_float:
      case Opcode::text_string:
      case Opcode::text_unicode:
        in_.line();
        return true;
      default:
        return false;
    }
  }

  bool run_container(Opcode opcode) {
    switch (opcode) {
      case Opcode::empty_list:
      case Opcode::empty_dict:
      case Opcode::empty_tuple:
      case Opcode::empty_set:
        create(1);
        return true;
      case Opcode::tuple1:
      case Opcode::tuple2:
      case Opcode::tuple3:
        create(pop_items(1 + static_cast<std::size_t>(opcode) - static_cast<std::size_t>(Opcode::tuple1), 0));
        return true;
      case Opcode::list:
      case Opcode::tuple:
        create(pop_items(pop_mark(), 0));
        return true;
      case Opcode::dict:
        create(pop_items(pop_mark(), 2));
        return true;
      case Opcode::frozenset:
        create(pop_items(pop_mark(), 1));
        return true;
      case Opcode::append:
        deepen(pop_items(1, 0));
        return true;
      case Opcode::appends:
        deepen(pop_items(pop_mark(), 0));
        return true;
      case Opcode::setitem:
        deepen(pop_items(2, 2));
        return true;
      case Opcode::setitems:
        deepen(pop_items(pop_mark(), 2));
        return true;
      case Opcode::additems:
        deepen(pop_items(pop_mark(), 1));
        return true;
      default:
        return false;
    }
  }

  bool run_bookkeeping(Opcode opcode) {
    switch (opcode) {
      case Opcode::proto:
        in_.number<std::uint8_t>();
        return true;
      case Opcode::frame: {
        // The frame's opcodes follow, so only its length is checked.
        PickleReader ahead = in_;
        ahead.counted<std::uint64_t>();
        in_.number<std::uint64_t>();
        return true;
      }
      case Opcode::mark:
        require_room_below(marks_.size());
        marks_.push_back(stack_.size());
        return true;
      case Opcode::pop:
        pop_items(1, 0);
        return true;
      case Opcode::pop_mark:
        pop_items(pop_mark(), 0);
        return true;
      case Opcode::dup:
        create(top());
        return true;
      case Opcode::memoize:
        remember(memo_.size());
        return true;
      case Opcode::put:
      case Opcode::binput:
      case Opcode::long_binput:
        remember(memo_index(opcode == Opcode::binput, opcode == Opcode::long_binput));
        return true;
      case Opcode::get:
      case Opcode::binget:
      case Opcode::long_binget: {
        const std::size_t index = memo_index(opcode == Opcode::binget, opcode == Opcode::long_binget);
        require(index < memo_.size(), "is malformed: it refers to a value that it never stored");
        stack_.push_back(memo_[index]);
        return true;
      }
      default:
        return false;
    }
  }

  std::size_t memo_index(bool is_short, bool is_long) {
    if (is_short) {
      return in_.number<std::uint8_t>();
    }
    return is_long ? in_.number<std::uint32_t>() : static_cast<std::size_t>(parse_integer(in_.line()).value_or(-1));
  }

  void remember(std::size_t index) {
    // CPython sizes its memo by the highest index. Python 2 counted from 1.
    require(index <= memo_.size() + 1, "is malformed: it stores a value under an impossible index");
    memo_.resize(std::max(memo_.size(), index + 1));
    memo_[index] = top();
  }

  void create(Depth depth) {
    if (++objects_ > most_objects) {
      refuse_past_fixed_limit(most_objects, "values");
    }
    stack_.push_back(depth);
  }

  void deepen(Depth depth) { top() = std::max(top(), depth); }

  Depth& top() {
    require(stack_.size() > floor(), "is malformed: a value is missing");
    return stack_.back();
  }

  std::size_t floor() const { return marks_.empty() ? 0 : marks_.back(); }

  /// How many values lay above the mark.
  std::size_t pop_mark() {
    require(!marks_.empty(), "is malformed: a container ends that never began");
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  /// Pops the items, and returns the depth of their container. Every `key_step`-th item is a key, and must be a scalar:
  /// hashing nested, shared tuples can take for ever.
  Depth pop_items(std::size_t count, std::size_t key_step) {
    require(stack_.size() - floor() >= count, "is malformed: a value is missing");
    const std::span<const Depth> items = std::span(stack_).last(count);
    Depth deepest = 0;
    for (std::size_t i = 0; i < count; ++i) {
      require(key_step == 0 || i % key_step != 0 || items[i] == 0,
              "is not a flight-recorder dump: a key is a container");
      deepest = std::max(deepest, items[i]);
    }
    require_room_below(deepest);
    stack_.resize(stack_.size() - count);
    return static_cast<Depth>(deepest + 1);
  }

  static void require_room_below(std::size_t depth) {
    if (depth >= deepest_nesting) {
      refuse_past_fixed_limit(deepest_nesting, "containers inside one another");
    }
  }

  static void require(bool holds, const char* reason) {
    if (!holds) {
      throw DumpError(reason);
    }
  }

  PickleReader in_;
  std::vector<Depth> stack_;
  std::vector<Depth> memo_;
  std::vector<std::size_t> marks_;
  std::size_t objects_ = 0;
};

}  // namespace

void check_pickle(std::string_view bytes) { Checker(bytes).run(); }

}  // namespace culprit

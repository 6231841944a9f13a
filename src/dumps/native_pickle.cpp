#include <vector>

#include "dumps/decoders.hpp"
#include "dumps/entry_shapes.hpp"
#include "dumps/pickle_reader.hpp"

namespace culprit {
namespace {

using Kind = Value::Kind;

class NativeDecoder {
 public:
  NativeDecoder(std::string_view bytes, DumpStack& stack) : bytes_(bytes), in_(bytes), stack_(stack) {
    constexpr std::size_t usual_least_entry = 160;
    stack.reserve_entries(bytes.size() / usual_least_entry);
  }

  bool run() {
    while (true) {
      switch (in_.opcode()) {
        case Opcode::binget:
          recall(in_.number<std::uint8_t>());
          break;
        case Opcode::long_binget:
          recall(in_.number<std::uint32_t>());
          break;
        case Opcode::binput:
          if (!remember(in_.number<std::uint8_t>())) {
            return false;
          }
          break;
        case Opcode::long_binput:
          if (!remember(in_.number<std::uint32_t>())) {
            return false;
          }
          break;
        case Opcode::binunicode:
          stack_.push_string(in_.counted<std::uint32_t>());
          break;
        case Opcode::binint1:
          stack_.push(Value::of(in_.number<std::uint8_t>()));
          break;
        case Opcode::binint2:
          stack_.push(Value::of(in_.number<std::uint16_t>()));
          break;
        case Opcode::binint:
          stack_.push(Value::of(in_.number<std::int32_t>()));
          break;
        case Opcode::long1:
          if (in_.number<std::uint8_t>() != sizeof(std::int64_t)) {
            return false;
          }
          stack_.push(Value::of(in_.number<std::int64_t>()));
          break;
        case Opcode::newtrue:
          stack_.push(Value::of(1));
          break;
        case Opcode::newfalse:
          stack_.push(Value::of(0));
          break;
        case Opcode::binfloat:
          stack_.push(real_of(in_.number<std::uint64_t>()));
          break;
        case Opcode::none:
          stack_.push({});
          break;
        case Opcode::empty_list:
          stack_.push({.kind = Kind::list});
          can_fill_ = true;
          continue;
        case Opcode::empty_dict:
          if (stack_.is_inside_entries() && read_known_entries()) {
            break;
          }
          stack_.push({.kind = Kind::dict});
          can_fill_ = true;
          continue;
        case Opcode::mark:
          // PyTorch fills a container once, straight away. Python's pickler memoizes it first, and fills it in batches.
          if (!can_fill_) {
            return false;
          }
          stack_.mark();
          break;
        case Opcode::appends:
          stack_.fill(Kind::list);
          break;
        case Opcode::setitems:
          stack_.fill(Kind::dict);
          if (stack_.is_inside_entries()) {
            shapes_.learn(bytes_.substr(entry_start_, in_.position() - entry_start_), stack_.entries().back(), memo_);
          }
          break;
        case Opcode::tuple2:
          stack_.make_pair();
          break;
        case Opcode::proto:
          in_.number<std::uint8_t>();
          break;
        case Opcode::stop:
          return true;
        default:
          return false;
      }
      can_fill_ = false;
    }
  }

 private:
  /// Call after the opcode that begins an entry. Reads as many as have a known shape; false if this one has none.
  bool read_known_entries() {
    entry_start_ = in_.position() - 1;
    std::size_t at = entry_start_;
    Entry entry;
    while (const std::size_t length = shapes_.read(bytes_.substr(at), entry)) {
      stack_.add_entry(entry);
      at += length;
      in_.move_to(at);
    }
    return at > entry_start_;
  }

  /// PyTorch numbers the memo from 0 without gaps.
  bool remember(std::size_t index) {
    if (index != memo_.size()) {
      return false;
    }
    memo_.push_back(stack_.remember_top());
    return true;
  }

  void recall(std::size_t index) {
    if (index >= memo_.size()) {
      throw DumpError("is malformed: it refers to a value that it never stored");
    }
    stack_.push(memo_[index]);
  }

  std::string_view bytes_;
  PickleReader in_;
  DumpStack& stack_;
  std::vector<Value> memo_;
  EntryShapes shapes_;
  std::size_t entry_start_ = 0;
  bool can_fill_ = false;
};

}  // namespace

bool decode_native_pickle(std::string_view bytes, DumpStack& stack) { return NativeDecoder(bytes, stack).run(); }

}  // namespace culprit

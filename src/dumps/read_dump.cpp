#include "dumps/read_dump.hpp"

#include <algorithm>
#include <memory>

#include "dumps/build_dump.hpp"
#include "dumps/decoders.hpp"

namespace culprit {
namespace {

bool looks_like_dump(const DumpStack& stack) {
  bool has_key = false;
  for_each_pair(stack.header(), [&](const Value& key, const Value&) {
    has_key = has_key || key.field() == Field::entries || key.field() == Field::pg_config;
  });
  return has_key || !stack.entries().empty();
}

void keep_whole(const DumpStack& stack, FileFacts& facts) {
  if (!stack.is_complete() || !looks_like_dump(stack)) {
    throw DumpError("is not a flight-recorder dump");
  }
  facts.dump = build_dump(stack, false);
}

/// Whatever came before the damage is sound, and PyTorch writes the counters first.
void salvage(const DumpStack& stack, const DumpError& damage, FileFacts& facts) {
  std::string problem = damage.what();
  if (dynamic_cast<const BrokenOff*>(&damage) != nullptr && !stack.header().empty()) {
    try {
      Dump dump = build_dump(stack, true);
      if (std::ranges::any_of(dump.groups, [](const DumpGroup& group) { return group.counters.has_value(); })) {
        facts.dump = std::move(dump);
        problem += "; only its counters were used";
      }
    } catch (const DumpError& further) {
      problem += std::string(", and ") + further.what();
    }
  }
  facts.problems.push_back(std::move(problem));
}

}  // namespace

void read_pickle_dump(std::string_view bytes, PickleDecoder decoder, FileFacts& facts, bool keep_stacks) {
  auto stack = std::make_unique<DumpStack>(keep_stacks);
  try {
    if (decoder == PickleDecoder::python || !decode_native_pickle(bytes, *stack)) {
      // Damage is found here, while the stack still holds what can be salvaged.
      check_pickle(bytes);
      if (decoder == PickleDecoder::native) {
        throw DumpError("is a pickle that only the Python decoder reads; use --pickle-decoder auto");
      }
      stack = std::make_unique<DumpStack>(keep_stacks);
      decode_python_pickle(bytes, *stack);
    }
    keep_whole(*stack, facts);
  } catch (const DumpError& damage) {
    salvage(*stack, damage, facts);
  }
}

void read_json_dump(std::string_view bytes, FileFacts& facts, bool keep_stacks) {
  DumpStack stack(keep_stacks);
  try {
    decode_json(bytes, stack);
    keep_whole(stack, facts);
  } catch (const DumpError& damage) {
    salvage(stack, damage, facts);
  }
}

}  // namespace culprit

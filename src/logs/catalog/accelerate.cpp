// Hugging Face's Accelerate, whose debug mode compares the ranks' shapes before each operation.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

/// "  - Process 2: [0]", a line for each rank.
class ShapeReader : public Follower {
 public:
  bool read(std::string_view body, const Sink& sink) override {
    constexpr int most_other_lines = 8;
    Cursor at(trim(body));
    const std::optional<Rank> rank = at.skip("- Process ") ? as_rank(at.number()) : std::nullopt;
    if (rank && at.skip(": ")) {
      sink(
          {CallMismatch{.own_call = "the shape " + clip(at.rest(), 120), .self = static_cast<GroupRank>(*rank)}, rank});
      return true;
    }
    return ++other_lines_ < most_other_lines;
  }

 private:
  int other_lines_ = 0;
};

}  // namespace

std::vector<Pattern> accelerate_patterns() {
  return {
      {.id = "accelerate-shapes",
       .needle = "due to shape mismatches",
       .follow = follow_with<ShapeReader>,
       .samples = {"accelerate.utils.operations.DistributedOperationException: Cannot apply desired operation due to "
                   "shape mismatches."}},
  };
}

}  // namespace culprit

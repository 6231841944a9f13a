#include "signatures/activities.hpp"

#include "util/text.hpp"

namespace culprit {

SideWork side_work_in(std::string_view text) {
  const std::string lower = lower_case(text);
  // A step line may mention anything, and says only that all was well.
  if (contains(lower, "loss") && contains_any(lower, {"step", "iter"})) {
    return SideWork::none;
  }
  if (contains_any(lower, {"checkpoint", "saving", "save", "ckpt"})) {
    return SideWork::saving;
  }
  const bool is_preparing =
      contains_any(lower, {"eval", "validat", "download", "upload", "preprocess", "tokeniz", "wandb"});
  return is_preparing ? SideWork::preparing : SideWork::none;
}

}  // namespace culprit

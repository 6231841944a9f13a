#include "signatures/activities.hpp"

#include "util/text.hpp"

namespace culprit {

SideWork side_work_in(std::string_view text) {
  const std::string lower = lower_case(text);
  // A step line may mention anything, and says only that all was well.
  if (contains(lower, "loss") && contains_any(lower, {"step", "iter"})) {
    return SideWork::none;
  }
  if (contains_any(lower, {"download", "upload", "preprocess", "tokeniz", "tokenis", "wandb"})) {
    return SideWork::preparing;
  }
  const bool is_saving = contains_any(lower, {"saving", "save", "writing", "wrote"});
  if (!is_saving && !contains(lower, "offload") &&
      contains_any(lower, {"load", "resum", "restor", "fetching", "reading"})) {
    return contains(lower, "validat") ? SideWork::evaluating : SideWork::loading;
  }
  if (is_saving || contains_any(lower, {"checkpoint", "ckpt"})) {
    return SideWork::saving;
  }
  if (contains_any(lower, {"eval", "validat", "sampling", "generating samples"})) {
    return SideWork::evaluating;
  }
  return contains_any(lower, {"compil", "autotun", "building extension"}) ? SideWork::compiling : SideWork::none;
}

SideWork side_work_of_bar(std::string_view description) {
  if (const SideWork work = side_work_in(description); work != SideWork::none) {
    return work;
  }
  const std::string lower = lower_case(trim(description));
  if (lower.starts_with("map") || contains_any(lower, {"filter", "dataset", "split", "packing", "data files", "cach",
                                                       "extract", "convert", "encod", "index", "scanning"})) {
    return SideWork::preparing;
  }
  if (lower.starts_with("val") || contains_any(lower, {"test", "predict", "sanity", "inference"})) {
    return SideWork::evaluating;
  }
  return contains_any(lower, {"capturing", "prompts", "generat"}) ? SideWork::other : SideWork::none;
}

bool sounds_like_trouble(std::string_view text) {
  return contains_any(lower_case(text),
                      {"warn", "error", "fail", "fatal", "cannot", "can't", "could not", "unable", "retry", "retries",
                       "timeout", "timed out", "corrupt", "invalid", "denied", "refused", "skip", "stall", "slow"});
}

}  // namespace culprit

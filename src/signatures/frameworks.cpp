#include "signatures/frameworks.hpp"

#include <algorithm>

namespace culprit {

std::span<const Framework> all_frameworks() {
  static const std::vector<Framework> frameworks = {
      {"verl", {"/verl/trainer/", "/verl/workers/", "actor_rollout_ref"}, "verl's nccl_timeout, in seconds"},
      {"torchtitan", {"torchtitan/train.py", "torchtitan/distributed/"}, "torchtitan's comm.train_timeout_seconds"},
      {"transformers",
       {"transformers/trainer.py", "***** Running training", "'grad_norm':", "TrainingArguments("},
       "the Trainer's --ddp_timeout, in seconds"},
      {"lightning",
       {"pytorch_lightning/", "lightning/pytorch/", "lightning/fabric/"},
       "Lightning's DDPStrategy(timeout=...) or FSDPStrategy(timeout=...)"},
      {"composer", {"composer/trainer/"}, "Composer's Trainer(dist_timeout=...), in seconds"},
      {"megatron",
       {"megatron/training", "consumed samples:", "initializing megatron"},
       "Megatron's --distributed-timeout-minutes"},
      {"ray_train",
       {"-packages/ray/train/", "Setting up process group for:"},
       "Ray Train's TorchConfig(timeout_s=...)"},
      {"accelerate", {"-packages/accelerate/"}, "Accelerator(kwargs_handlers=[InitProcessGroupKwargs(timeout=...)])"},
      {"deepspeed",
       {"-packages/deepspeed/", "DeepSpeed info: "},
       "DEEPSPEED_TIMEOUT, in minutes, or deepspeed.init_distributed(timeout=...)"},
      {"vllm",
       {"-packages/vllm/", "/vllm/v1/engine/", "/vllm/v1/worker/"},
       "vLLM's --distributed-timeout-seconds",
       "Lower vLLM's --gpu-memory-utilization, which leaves more room beside the KV cache, or "
       "--max-num-batched-tokens."},
      {"sglang",
       {"/sglang/srt/"},
       "SGLang's --dist-timeout, in seconds",
       "Lower SGLang's --mem-fraction-static, which leaves more room beside the KV cache, or --chunked-prefill-size."},
  };
  return frameworks;
}

const Framework& outermost_framework(const std::vector<std::string>& names) {
  static const Framework plain{.name = "pytorch",
                               .timeout = "init_process_group(timeout=...) and new_group(timeout=...)"};
  const auto found = std::ranges::find_first_of(all_frameworks(), names, {}, &Framework::name);
  return found != all_frameworks().end() ? *found : plain;
}

}  // namespace culprit

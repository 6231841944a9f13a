#include "logs/error_text.hpp"

#include "util/text.hpp"

namespace culprit {
namespace {

bool follows_from_peer(std::string_view text) {
  if (contains_any(text, {"communicator was aborted",
                          "collective operation timeout",
                          "NCCL error",
                          "NCCL timeout",
                          "NCCL communicator",
                          "DistNetworkError",
                          "DistStoreError",
                          "Rendezvous",
                          "Socket Timeout",
                          "store based barrier",
                          "gloo/transport",
                          "third_party/gloo",
                          "connectFullMesh",
                          "monitoredBarrier",
                          "driver shutting down",
                          "killed by signal: Terminated",
                          "KeyboardInterrupt",
                          "SIGTERM",
                          "Invalid access of peer GPU memory",
                          "client socket has",
                          "without an active exception",
                          "Detected mismatch between collectives",
                          "op.preamble.length",
                          "Application timeout caused pair closure",
                          "DDP expects same model"})) {
    return true;
  }
  // The store's socket errors, which older versions raise as RuntimeError. An OSError is the application's own.
  return contains_any(text, {"RuntimeError", "DistBackendError"}) &&
         contains_any(text, {"Connection reset by peer", "Broken pipe", "got 0 bytes", "Connection closed"});
}

/// Nothing where the error only follows from another process's failure.
std::optional<Cause> cause_of_error(std::string_view text) {
  if (contains_any(text, {"out of memory", "MemoryError", "can't allocate memory", "Cannot allocate memory",
                          "std::bad_alloc", "CUBLAS_STATUS_ALLOC_FAILED"})) {
    // A size read from a collective that was aborted, or met the wrong call, is garbage.
    return contains(text, "more than 1EB") ? std::nullopt : std::optional(Cause::out_of_memory);
  }
  if (follows_from_peer(text)) {
    return std::nullopt;
  }
  if (contains_any(text, {"CUDA error", "HIP error", "CUDA driver error", "AcceleratorError", "Memory access fault",
                          "illegal memory access", "CUDNN_STATUS_EXECUTION_FAILED", "ECC error"})) {
    return Cause::gpu_fault;
  }
  return Cause::exception;
}

}  // namespace

Raised make_raised(std::string_view text, bool fatal) {
  return {.text = clip(trim(text), 200), .cause = cause_of_error(text), .fatal = fatal};
}

}  // namespace culprit

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "action/settings.hpp"
#include "culprit/live.hpp"

namespace culprit {

/// Empty where it is not set.
std::string value_of(const Environment& environment, std::string_view name);

/// Parses a boolean variable as PyTorch does. Nothing for the empty text.
std::optional<bool> parse_switch(std::string_view text);

/// The setting that this version of the backend obeys for a purpose, if any is set.
const Setting* find_set(const Environment& environment, Purpose purpose, TorchVersion version, CommBackend backend);

/// The backend that the environment and the build of PyTorch point to. The job's code may still choose another.
CommBackend find_backend(const Environment& environment, const std::optional<std::string>& torch);

/// "2.5.1+cu124" is 205.
std::optional<TorchVersion> parse_version(std::string_view text);

std::string name_version(TorchVersion version);

/// Read from torch/version.py on the environment's paths. No Python is run.
std::optional<std::string> find_torch(const Environment& environment);

/// This version's default dump path, without the rank at its end.
std::string default_dump_prefix(const Environment& environment, TorchVersion version, CommBackend backend);

}  // namespace culprit

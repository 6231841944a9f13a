#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "culprit/diagnosis.hpp"

namespace culprit {

enum class PickleDecoder : std::uint8_t {
  automatic,  ///< Native, and Python for a valid pickle that the native decoder does not read.
  native,
  python,
};

struct Options {
  PickleDecoder pickle_decoder = PickleDecoder::automatic;
  unsigned threads = 0;                       ///< 0 uses the cores that the process may run on.
  std::function<void(std::string_view)> log;  ///< If set, is told what each file was read as.
};

/// The input holds no job that could be analysed. The message says what was looked for.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the files and folders of one job and says what ended it. Never changes them, and never runs anything in them.
/// A file that cannot be read is listed in `Diagnosis::skipped`. Throws InputError where nothing is left to analyse.
Diagnosis analyze(const std::vector<std::filesystem::path>& paths, const Options& options = {});

/// The release, such as "0.1.0".
std::string_view version();

}  // namespace culprit

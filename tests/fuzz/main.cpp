#include <cstddef>
#include <cstdint>

#include "fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  culprit::test::CULPRIT_FUZZ_TARGET({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// The decoders. Each drives a DumpStack and throws DumpError; what the stack holds by then is still sound.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dumps/dump_stack.hpp"

namespace culprit {

/// Reads the pickles that PyTorch's own writer makes. False, with the stack spoilt, at anything else.
bool decode_native_pickle(std::string_view bytes, DumpStack& stack);

/// Passes over the opcodes without building anything. Throws unless the pickle is whole, holds only plain data, and
/// has lengths, memo indexes and nesting that Python can load safely.
void check_pickle(std::string_view bytes);

/// Reads any pickle of plain data, with embedded Python, which starts on first use, or in a build without
/// that, with a Python process. Call check_pickle() first.
void decode_python_pickle(std::string_view bytes, DumpStack& stack);

/// Such as "3.11"; nothing in a build without Python.
std::optional<std::string> embedded_python_version();

void decode_json(std::string_view bytes, DumpStack& stack);

}  // namespace culprit

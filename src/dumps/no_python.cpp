// Takes the place of python_pickle.cpp where CULPRIT_WITH_PYTHON is off.
#include "dumps/decoders.hpp"

namespace culprit {

void decode_python_pickle(std::string_view /*bytes*/, DumpStack& /*stack*/) {
  throw DumpError("needs the Python decoder, which this build of culprit lacks; give the file itself to a full build");
}

std::optional<std::string> embedded_python_version() { return std::nullopt; }

}  // namespace culprit

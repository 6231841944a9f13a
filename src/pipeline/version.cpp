#include "culprit/analyze.hpp"

namespace culprit {

std::string_view version() { return CULPRIT_VERSION; }

}  // namespace culprit

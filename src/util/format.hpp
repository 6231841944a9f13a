// fmt::format, from the lightest header that has it. Later fmt releases keep it out of core.h.
#pragma once

#include <fmt/core.h>

#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

// What the fuzzers run, and the tests replay. Each throws std::logic_error where a promise is broken.
#pragma once

#include <string>
#include <string_view>

#include "model/facts.hpp"

namespace culprit::test {

/// Where both pickle decoders read the bytes whole, they must agree.
void fuzz_pickle(std::string_view bytes);

/// Prefixes and messages: whatever the bytes, every observation must point at an origin and a group that exist.
void fuzz_log(std::string_view bytes);

/// From bytes to both reports, which must be printable and name only ranks of the job. The bytes are several files,
/// each after a line "@@@ name".
void fuzz_report(std::string_view bytes);

/// The same from a digest's records, unpacked: no field of one may break a later stage.
void fuzz_digest(std::string_view bytes);

/// Everything in a dump, for comparing two.
std::string spell_out(const Dump& dump);

}  // namespace culprit::test

#pragma once

// Decides whether an error is the process's own fault, or comes from waiting for another. The last step, which compares
// errors across ranks, is in assemble/merge/unknown_waits.cpp.

#include <string_view>

#include "model/event.hpp"
#include "signatures/signature.hpp"

namespace culprit {

/// Whether a traceback's innermost frame, by its file and its line of code, is inside a collective, a call to the store
/// or a communication library.
bool is_in_communication(std::string_view file, std::string_view code);

/// The error with this text. Its role comes from one of the rows; else from where it was raised; else from
/// whether it speaks of a timeout, a peer or an abort. Failing all those it is the process's own.
Raised make_raised(std::string_view text, std::span<const Signature> rows, bool in_communication = false);

/// The error with this text, which the signature has matched.
Raised make_raised(std::string_view text, const Signature& signature);

/// For a row of the user's own. The error carries its name and meaning, because a digest is read without that row.
Raised make_site_error(std::string_view text, const Signature& signature);

/// Whether this unrecognised text could be the truncated start of a known error that is not the process's own fault.
bool may_begin_after_effect(std::string_view text, std::span<const Signature> rows);

/// What an unrecognised line may mean. `is_library_error` says that a C++ logger wrote it at error level.
std::optional<UnknownAlarm> find_unknown_alarm(std::string_view text, bool is_library_error);

}  // namespace culprit

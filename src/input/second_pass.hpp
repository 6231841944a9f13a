// An archive is read from front to back, but the pieces of a rotated log lie in it in any order, and a hard link comes
// after its bytes. Those few members are fetched in a second pass.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input/file.hpp"
#include "input/rotation.hpp"

namespace culprit {

/// Gives a piece's bytes. The stream is valid until the next call.
using PieceOpener = std::function<Stream(const InputFile&)>;

/// Calls `read` with each of `wanted` once all its pieces have been found in `archive`, whose name is `name`. A piece's
/// `path` is the name of the member that has its bytes. A file that does not fit in memory, or that comes after damage
/// in the archive, is left out.
void fetch_members(File& archive, const std::string& name, const std::vector<FilePieces>& wanted, const Limits& limits,
                   const std::function<void(const FilePieces&, const PieceOpener&)>& read);

}  // namespace culprit

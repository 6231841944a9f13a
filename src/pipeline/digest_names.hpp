#pragma once

#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Digests keep the names that they read, and every node may have its own "train.log". Different files of one name
/// get their host's name, or their digest's, as a folder. A file that is here both raw and digested counts once.
void settle_digest_names(std::vector<FileFacts>& files);

}  // namespace culprit

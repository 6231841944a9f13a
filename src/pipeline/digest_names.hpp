#pragma once

#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Digests keep the original file names, and every node may have its own "train.log". Different files with one name are
/// put under a folder named for their host or digest. A file present both raw and digested counts once.
void settle_digest_names(std::vector<FileFacts>& files);

}  // namespace culprit

#pragma once

#include <cstdint>
#include <string>

#include "support/files.hpp"

namespace culprit::test {

enum class Compression : std::uint8_t { gzip, zstd, xz, bzip2 };
enum class Container : std::uint8_t { tar, zip };

std::string compress(const std::string& bytes, Compression compression);

/// `links` gives the target of each hard link, for a tar.
std::string pack(const Files& files, Container container, const Files& links = {});

}  // namespace culprit::test

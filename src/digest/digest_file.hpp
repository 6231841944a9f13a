#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "input/archive.hpp"
#include "model/facts.hpp"

namespace culprit {

/// Raised only when a release writes something that earlier ones would misread. Every earlier format stays readable.
constexpr int digest_format = 1;

std::string pack_digest(const std::vector<FileFacts>& files, unsigned threads);

/// All of the files or none: throws ReadError for any damage, a later format, or a record over `longest_record` bytes.
std::vector<FileFacts> unpack_digest(Stream& stream, ExpansionGuard& guard, std::size_t longest_record);

}  // namespace culprit

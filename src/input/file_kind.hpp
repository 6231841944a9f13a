#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace culprit {

enum class FileKind : std::uint8_t {
  log,
  pickle,
  json_dump,
  archive,
  digest,
  json_report,  ///< Our own reports quote the logs, and would be taken for them.
  own_output,
  checkpoint,
  source_text,  ///< Code and documents, which may quote any message.
  empty,
  zeros,
  binary,
};

/// How much of a file's start classify() wants.
constexpr std::size_t head_size = 4096;

/// How a digest begins: a zstd frame of 24 bytes that zstd's own tools skip.
constexpr std::string_view digest_signature{
    "\x50\x2A\x4D\x18\x18\0\0\0"
    "culprit digest ",
    23};

/// Tells a file's kind by its first bytes. Only source text goes by its name.
FileKind classify(std::string_view name, std::string_view head);

/// Whether a file that holds nothing readable was meant to be a dump.
bool is_named_like_dump(std::string_view name);

}  // namespace culprit

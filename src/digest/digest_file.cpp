#include "digest/digest_file.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "digest/records.hpp"
#include "input/file_kind.hpp"
#include "util/cursor.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"

namespace culprit {
namespace {

constexpr std::size_t header_size = 32;
// Without it, a digest that was cut between two frames would pass for a smaller one.
constexpr std::string_view last_record = R"({"end":true})";

std::string compress(std::string_view text) {
  constexpr int level = 6;
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) {
    throw std::bad_alloc();
  }
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) {
    throw std::runtime_error(ZSTD_getErrorName(size));
  }
  return frame.substr(0, size);
}

void read_header(Stream& stream) {
  std::array<char, header_size> header{};
  const std::size_t size = stream.read(header);
  Cursor at(std::string_view(header.data(), size));
  const std::optional<std::int64_t> format = at.skip(digest_signature) ? at.number() : std::nullopt;
  if (format > digest_format) {
    throw ReadError(fmt::format("is a digest of format {}, and this culprit reads up to {}; use a newer one", *format,
                                digest_format));
  }
  at.skip_spaces();
  if (size < header_size || format < 1 || at.rest() != "\n" || !is_compressed(stream.peek(head_size))) {
    throw ReadError("is a damaged digest: its start is cut or corrupt");
  }
}

std::vector<FileFacts> read_records(Stream& text, std::size_t longest_record) {
  std::vector<FileFacts> files;
  std::string pending;
  std::array<char, std::size_t{16} << 10U> bytes{};
  bool ended = false;
  while (const std::size_t count = text.read(bytes)) {
    std::string_view rest(bytes.data(), count);
    for (std::size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      pending += rest.substr(0, end);
      ended = pending == last_record;
      decode_record(pending, files);
      pending.clear();
      rest.remove_prefix(end + 1);
    }
    pending += rest;
    if (pending.size() > longest_record) {
      throw RecordError("a record is too long");
    }
  }
  if (!ended || !pending.empty()) {
    throw ReadError("is cut short");
  }
  for (FileFacts& facts : files) {
    if (facts.log) {
      facts.log->observations.shrink_to_fit();
    }
  }
  return files;
}

}  // namespace

std::string pack_digest(const std::vector<FileFacts>& files, unsigned threads) {
  constexpr std::size_t files_per_frame = 64;
  std::vector<std::string> frames((files.size() / files_per_frame) + 1);
  parallel_for(frames.size(), threads, [&](std::size_t frame) {
    std::string text;
    for (std::size_t i = frame * files_per_frame; i < std::min(files.size(), (frame + 1) * files_per_frame); ++i) {
      text += encode_records(files[i]);
    }
    frames[frame] = compress(frame + 1 < frames.size() ? text : fmt::format("{}{}\n", text, last_record));
  });
  std::string digest = fmt::format("{}{}", digest_signature, digest_format);
  digest.resize(header_size - 1, ' ');
  digest += '\n';
  for (const std::string& frame : frames) {
    digest += frame;
  }
  return digest;
}

std::vector<FileFacts> unpack_digest(Stream& stream, ExpansionGuard& guard, std::size_t longest_record) {
  read_header(stream);
  try {
    Stream text = decompress(stream, guard).stream;
    return read_records(text, longest_record);
  } catch (const ReadError& error) {
    throw ReadError(fmt::format("is a damaged digest: it {}", error.what()));
  } catch (const RecordError& error) {
    throw ReadError(fmt::format("is a damaged digest: {}", error.what()));
  }
}

}  // namespace culprit

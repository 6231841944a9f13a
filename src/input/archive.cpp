#include "input/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <memory>
#include <optional>

#include "input/gzip.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using namespace std::string_view_literals;

// Small files can have any ratio.
constexpr std::uint64_t free_expansion = std::uint64_t{768} << 20U;

using EnableFilter = int (*)(archive*);

/// Null for what is not compressed.
EnableFilter filter_for(std::string_view head) {
  constexpr std::string_view zstd = "\x28\xb5\x2f\xfd";
  // pzstd puts each frame's size before it, in a frame of 12 bytes that zstd skips.
  constexpr std::size_t pzstd_size = 12;
  const bool is_pzstd = head.starts_with("\x50\x2a\x4d\x18\x04\0\0\0"sv) && head.size() > pzstd_size;
  if (head.substr(is_pzstd ? pzstd_size : 0).starts_with(zstd)) {
    return archive_read_support_filter_zstd;
  }
  if (head.starts_with("\x1f\x8b")) {
    return archive_read_support_filter_gzip;
  }
  if (head.starts_with("BZh") && head.size() > 10 && head.substr(4).starts_with("1AY&SY")) {
    return archive_read_support_filter_bzip2;
  }
  return head.starts_with("\3757zXZ\0"sv) ? archive_read_support_filter_xz : nullptr;
}

/// libarchive over a Stream. An exception must not cross its C frames, so one is kept and thrown again outside.
class Reader {
 public:
  enum class Layer : std::uint8_t { compression, container };

  Reader(Stream& source, ExpansionGuard& guard, Layer layer) : source_(source), guard_(guard) {
    archive* const handle = handle_.get();
    if (layer == Layer::compression) {
      if (const EnableFilter enable = filter_for(source.peek(32))) {
        enable(handle);
      }
      archive_read_support_format_raw(handle);
      archive_read_support_format_empty(handle);
    } else {
      archive_read_support_format_tar(handle);
      archive_read_support_format_zip_streamable(handle);
    }
    if (archive_read_open(handle, this, nullptr, supply, nullptr) != ARCHIVE_OK) {
      fail();
    }
  }

  /// libarchive counts the bare bytes as a filter too.
  std::uint64_t filter_count() const { return std::max(archive_filter_count(handle_.get()), 1) - 1; }

  /// Null at the end.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF) {
      fail();
    }
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  std::size_t read(std::span<char> buffer) {
    // In small steps, so that little is lost to an error in the middle of one.
    constexpr std::size_t step = 16 << 10U;
    const la_ssize_t count = archive_read_data(handle_.get(), buffer.data(), std::min(buffer.size(), step));
    if (count < 0) {
      fail();
    }
    guard_.count_output(static_cast<std::size_t>(count));
    return static_cast<std::size_t>(count);
  }

 private:
  static la_ssize_t supply(archive* /*handle*/, void* self, const void** bytes) {
    auto& reader = *static_cast<Reader*>(self);
    try {
      *bytes = reader.buffer_.data();
      return static_cast<la_ssize_t>(reader.source_.read(reader.buffer_));
    } catch (const ReadError& error) {
      reader.source_error_ = error.what();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void fail() const {
    const char* const message = archive_error_string(handle_.get());
    const std::string detail = message != nullptr ? message : "unknown error";
    if (contains(detail, "too many filters")) {
      throw TooManyLayers(fmt::format("is compressed more than {} times over", TooManyLayers::most));
    }
    const bool is_cut = contains_any(lower_case(detail), {"truncated", "premature", "no progress"});
    throw ReadError(source_error_.value_or(is_cut ? "is cut short" : "cannot be unpacked: " + clip(detail, 100)));
  }

  Stream& source_;
  ExpansionGuard& guard_;
  std::array<char, std::size_t{64} << 10U> buffer_{};
  std::optional<std::string> source_error_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

std::optional<std::string> member_name(const char* in_utf8, const char* as_stored) {
  if (in_utf8 == nullptr && as_stored == nullptr) {
    return std::nullopt;
  }
  const std::string_view name = in_utf8 != nullptr ? in_utf8 : as_stored;
  return clip(name.substr(name.starts_with("./") ? 2 : 0), 1024);
}

}  // namespace

bool is_compressed(std::string_view head) { return filter_for(head) != nullptr; }

bool is_archive(std::string_view head) {
  constexpr std::size_t tar_magic_at = 257;
  return head.starts_with("PK\x03\x04") ||
         (head.size() > tar_magic_at && head.substr(tar_magic_at).starts_with("ustar"));
}

Stream ExpansionGuard::count_input(Stream& stream) {
  return Stream([this, &stream](std::span<char> buffer) {
    const std::size_t count = stream.read(buffer);
    input_ += count;
    return count;
  });
}

void ExpansionGuard::count_output(std::size_t bytes) {
  output_ += bytes;
  if (output_ > free_expansion && output_ / ratio_ > input_) {
    throw ReadError(fmt::format("expands more than {} times; --limit expansion=N raises that limit", ratio_));
  }
}

Decompressed decompress(Stream& packed, ExpansionGuard& guard) {
  if (std::optional<Stream> inflated = filter_for(packed.peek(32)) == archive_read_support_filter_gzip
                                           ? inflate_gzip(packed, guard)
                                           : std::nullopt) {
    return {std::move(*inflated), 1};
  }
  auto reader = std::make_shared<Reader>(packed, guard, Reader::Layer::compression);
  const std::uint64_t layers = reader->filter_count();
  if (reader->next() == nullptr) {
    return {Stream::over(""), layers};
  }
  return {Stream([reader](std::span<char> buffer) { return reader->read(buffer); }), layers};
}

void for_each_member(Stream& archive, ExpansionGuard& guard, const std::function<void(const Member&, Stream&)>& visit) {
  const auto reader = std::make_unique<Reader>(archive, guard, Reader::Layer::container);
  while (archive_entry* entry = reader->next()) {
    const Member member{
        member_name(archive_entry_pathname_utf8(entry), archive_entry_pathname(entry)).value_or("(unnamed)"),
        member_name(archive_entry_hardlink_utf8(entry), archive_entry_hardlink(entry))};
    // macOS adds a "._" file of attributes beside each file.
    if ((member.link_target || archive_entry_filetype(entry) == AE_IFREG) &&
        !base_name(member.name).starts_with("._")) {
      Stream bytes([&](std::span<char> buffer) { return reader->read(buffer); });
      visit(member, bytes);
    }
  }
}

}  // namespace culprit

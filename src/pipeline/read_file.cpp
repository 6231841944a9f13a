#include "pipeline/read_file.hpp"

#include <algorithm>
#include <deque>

#include "digest/digest_file.hpp"
#include "dumps/read_dump.hpp"
#include "input/archive.hpp"
#include "input/encoding.hpp"
#include "input/file_kind.hpp"
#include "pipeline/read_text.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

[[noreturn]] void refuse_nesting(const Limits& limits) {
  throw ReadError(
      fmt::format("is packed more than {} layers deep; --limit nesting=N raises that limit", limits.nesting));
}

/// A stream with its compression and text encoding taken off.
class Unwrapped {
 public:
  Unwrapped(Stream& source, ExpansionGuard& guard, std::uint64_t depth, const Limits& limits)
      : inner_(&source), depth_(depth) {
    while (is_compressed(inner_->peek(head_size))) {
      if (++depth_ > limits.nesting) {
        refuse_nesting(limits);
      }
      inner_ = &layers_.emplace_back(decompress(*inner_, guard));
    }
    if (needs_transcoding(inner_->peek(head_size))) {
      inner_ = &layers_.emplace_back(transcode(*inner_));
    }
  }
  Unwrapped(const Unwrapped&) = delete;
  Unwrapped& operator=(const Unwrapped&) = delete;
  ~Unwrapped() = default;

  Stream& stream() const { return *inner_; }
  std::uint64_t depth() const { return depth_; }

 private:
  std::deque<Stream> layers_;
  Stream* inner_;
  std::uint64_t depth_;
};

class FileReader {
 public:
  FileReader(const Catalog& catalog, const Options& options, const SeekableLog& on_disk)
      : catalog_(catalog), options_(options), on_disk_(on_disk), guard_(options.limits.expansion) {}

  std::vector<FileFacts> read(const std::string& name, Stream& stream) && {
    Stream counted = guard_.count_input(stream);
    read(name, counted, 0);
    return std::move(found_);
  }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): bounded by the limit on nesting.
  void read(const std::string& name, Stream& source, std::uint64_t depth) {
    FileFacts facts{.name = name};
    try {
      const Unwrapped content(source, guard_, depth, options_.limits);
      const FileKind kind = classify(name, content.stream().peek(head_size));
      if (kind == FileKind::archive) {
        read_members(name, content);
        return;
      }
      if (kind == FileKind::digest) {
        read_digest(name, content.stream());
        return;
      }
      if (!is_selected(name, options_)) {
        return;
      }
      read_content(kind, content.stream(), depth == 0 && &content.stream() == &source, facts);
    } catch (const ReadError& error) {
      facts.problems.emplace_back(error.what());
    }
    found_.push_back(std::move(facts));
  }

  // NOLINTNEXTLINE(misc-no-recursion): as above.
  void read_members(const std::string& name, const Unwrapped& archive) {
    if (archive.depth() >= options_.limits.nesting) {
      refuse_nesting(options_.limits);
    }
    for_each_member(archive.stream(), guard_, [&](const std::string& member, Stream& stream) {
      if (base_name(member) == "data.pkl") {
        throw ReadError("is a checkpoint");
      }
      read(name + "/" + member, stream, archive.depth() + 1);
    });
  }

  void read_digest(const std::string& name, Stream& stream) {
    for (FileFacts& facts : unpack_digest(stream, guard_, options_.limits.dump_mib << 20U)) {
      if (!is_excluded(facts.name, options_) && (is_selected(facts.name, options_) || is_selected(name, options_))) {
        facts.digest = name;
        facts.context = options_.keep_context ? std::move(facts.context) : std::vector<NumberedLine>();
        found_.push_back(std::move(facts));
      }
    }
  }

  void read_content(FileKind kind, Stream& stream, bool is_as_on_disk, FileFacts& facts) const {
    switch (kind) {
      case FileKind::log:
        read_text(stream, catalog_, options_, is_as_on_disk ? on_disk_ : SeekableLog{}, facts);
        break;
      case FileKind::pickle:
      case FileKind::json_dump:
        read_dump(kind, stream, facts);
        break;
      case FileKind::empty:
        // An empty log is evidence: its rank had nothing to say.
        if (is_named_like_dump(facts.name) || facts.name.ends_with(".digest")) {
          throw ReadError("is empty");
        }
        facts.log.emplace();
        break;
      case FileKind::zeros:
        throw ReadError("begins with only zero bytes");
      case FileKind::checkpoint:
        throw ReadError("is a checkpoint, or another pickle that is no dump");
      case FileKind::binary:
        throw ReadError("is neither a log nor a dump");
      case FileKind::archive:
      case FileKind::digest:
      case FileKind::json_report:
      case FileKind::own_output:
      case FileKind::source_text:
        break;
    }
  }

  void read_dump(FileKind kind, Stream& stream, FileFacts& facts) const {
    if (!trailing_number(facts.name)) {
      throw ReadError("may be a dump, but its name does not end in a rank");
    }
    // Reused, because a fresh buffer for each of thousands of dumps costs more in page faults than decoding does.
    thread_local std::string buffer;
    const std::uint64_t limit = options_.limits.dump_mib;
    const std::optional<std::string_view> bytes = stream.read_rest(buffer, limit << 20U);
    if (!bytes) {
      throw ReadError(fmt::format("is larger than {} MiB; --limit dump-mib=N raises that limit", limit));
    }
    if (kind == FileKind::pickle) {
      read_pickle_dump(*bytes, options_.pickle_decoder, facts, options_.keep_stacks);
    } else {
      read_json_dump(*bytes, facts, options_.keep_stacks);
    }
  }

  const Catalog& catalog_;
  const Options& options_;
  const SeekableLog& on_disk_;
  ExpansionGuard guard_;
  std::vector<FileFacts> found_;
};

/// The pieces of a rotated log, end to end. It notes where each begins, so that evidence can name the right one.
class PieceChain {
 public:
  PieceChain(const FilePieces& pieces, const Limits& limits, ReadMeter& meter)
      : pieces_(pieces), limits_(limits), meter_(meter), guard_(limits.expansion) {}

  std::size_t read(std::span<char> buffer) {
    while (content_ || starts.size() < pieces_.size()) {
      try {
        if (!content_) {
          open_next();
        }
        if (const std::size_t count = content_->stream().read(buffer); count > 0) {
          lines_ += std::ranges::count(buffer.first(count), '\n');
          return count;
        }
      } catch (const ReadError& error) {
        damaged.push_back({.name = starts.back().name, .problems = {error.what()}});
      }
      content_.reset();
    }
    return 0;
  }

  std::vector<FilePiece> starts;
  std::vector<FileFacts> damaged;

 private:
  void open_next() {
    const InputFile& piece = pieces_[starts.size()];
    starts.push_back({piece.name, lines_});
    bytes_ = file_.emplace(piece.path, &meter_).stream();
    counted_ = guard_.count_input(*bytes_);
    content_.emplace(*counted_, guard_, 0, limits_);
  }

  const FilePieces& pieces_;
  const Limits& limits_;
  ReadMeter& meter_;
  ExpansionGuard guard_;
  std::optional<File> file_;
  std::optional<Stream> bytes_;
  std::optional<Stream> counted_;
  std::optional<Unwrapped> content_;
  std::uint64_t lines_ = 0;
};

}  // namespace

std::vector<FileFacts> read_stream(const std::string& name, Stream& stream, const Catalog& catalog,
                                   const Options& options, const SeekableLog& on_disk) {
  return FileReader(catalog, options, on_disk).read(name, stream);
}

std::vector<FileFacts> read_rotated(const FilePieces& pieces, const Catalog& catalog, const Options& options,
                                    ReadMeter& meter) {
  PieceChain chain(pieces, options.limits, meter);
  Stream stream([&](std::span<char> buffer) { return chain.read(buffer); });
  std::vector<FileFacts> found = read_stream(pieces.back().name, stream, catalog, options);
  if (!found.empty()) {
    found.front().pieces = std::move(chain.starts);
    if (found.front().log && !chain.damaged.empty()) {
      found.front().log->has_gaps = true;
    }
  }
  std::ranges::move(chain.damaged, std::back_inserter(found));
  return found;
}

}  // namespace culprit

#include "pipeline/read_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "digest/digest_file.hpp"
#include "dumps/read_dump.hpp"
#include "input/file_kind.hpp"
#include "input/second_pass.hpp"
#include "input/unpacked.hpp"
#include "pipeline/read_text.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

class FileReader {
 public:
  FileReader(const Catalog& catalog, const Options& options, const LogAccess& on_disk)
      : catalog_(catalog), options_(options), on_disk_(on_disk), guard_(options.limits.expansion) {}

  std::vector<FileFacts> read(const std::string& name, Stream& stream) {
    Stream counted = guard_.count_input(stream);
    read(name, counted, 0);
    return std::move(found_);
  }

  /// The members that were met. Each one's `path` is the member that has its bytes: its own name, unless it is a link.
  const std::vector<InputFile>& members() const { return members_; }

 private:
  // NOLINTNEXTLINE(misc-no-recursion): bounded by the limit on nesting.
  void read(const std::string& name, Stream& source, std::uint64_t depth) {
    FileFacts facts{.name = name};
    try {
      Unpacked content(source, guard_, depth, options_.limits);
      constexpr std::uint64_t worth_a_thread = std::uint64_t{256} << 10U;
      const bool reads_ahead = depth == 0 && content.is_packed() && on_disk_.file != nullptr &&
                               on_disk_.file->size() > worth_a_thread && on_disk_.threads() > 1;
      const FileKind kind = classify(name, content.stream().peek(head_size));
      // A log's reader starts its own thread, which spares it a copy.
      if (reads_ahead && kind != FileKind::log) {
        content.use_second_thread();
      }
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
      read_content(kind, content.stream(),
                   depth == 0 && !content.is_packed() ? on_disk_ : LogAccess{.reads_ahead = reads_ahead}, facts);
    } catch (const ReadError& error) {
      facts.problems.emplace_back(error.what());
    }
    found_.push_back(std::move(facts));
  }

  // NOLINTNEXTLINE(misc-no-recursion): as above.
  void read_members(const std::string& name, const Unpacked& archive) {
    const std::uint64_t depth = archive.depth_of_members();
    for_each_member(archive.stream(), guard_, [&](const Member& member, Stream& stream) {
      if (base_name(member.name) == "data.pkl") {
        throw ReadError("is a checkpoint");
      }
      const InputFile file{name + "/" + member.link_target.value_or(member.name), name + "/" + member.name};
      if (!is_excluded(file.name, options_)) {
        members_.push_back(file);
      }
      if (!member.link_target) {
        read(file.name, stream, depth);
      }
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

  void read_content(FileKind kind, Stream& stream, const LogAccess& access, FileFacts& facts) const {
    switch (kind) {
      case FileKind::log:
        read_text(stream, catalog_, options_, access, facts);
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
  const LogAccess& on_disk_;
  ExpansionGuard guard_;
  std::vector<FileFacts> found_;
  std::vector<InputFile> members_;
};

/// The pieces of a rotated log, end to end. It notes where each begins, so that evidence can name the right one.
class PieceChain {
 public:
  PieceChain(const FilePieces& pieces, const Limits& limits, const PieceOpener& open)
      : pieces_(pieces), limits_(limits), open_(open), guard_(limits.expansion) {}

  std::size_t read(std::span<char> buffer) {
    while (content_ || starts.size() < pieces_.size()) {
      try {
        if (!content_) {
          open_next();
        }
        if (const std::size_t count = content_->stream().read(buffer); count > 0) {
          lines_ += count_line_ends({buffer.data(), count});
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
    bytes_ = open_(piece);
    counted_ = guard_.count_input(*bytes_);
    content_.emplace(*counted_, guard_, 0, limits_);
  }

  const FilePieces& pieces_;
  const Limits& limits_;
  const PieceOpener& open_;
  ExpansionGuard guard_;
  std::optional<Stream> bytes_;
  std::optional<Stream> counted_;
  std::optional<Unpacked> content_;
  std::uint64_t lines_ = 0;
};

std::vector<FileFacts> read_pieces(const FilePieces& pieces, const PieceOpener& open, const Catalog& catalog,
                                   const Options& options) {
  const LogAccess not_on_disk;
  FileReader reader(catalog, options, not_on_disk);
  if (pieces.size() == 1) {
    Stream stream = open(pieces.front());
    return reader.read(pieces.front().name, stream);
  }
  PieceChain chain(pieces, options.limits, open);
  Stream stream([&](std::span<char> buffer) { return chain.read(buffer); });
  std::vector<FileFacts> found = reader.read(pieces.back().name, stream);
  if (!found.empty()) {
    found.front().pieces = std::move(chain.starts);
    if (found.front().log && !chain.damaged.empty()) {
      found.front().log->has_gaps = true;
    }
  }
  std::ranges::move(chain.damaged, std::back_inserter(found));
  return found;
}

/// Gives each hard link the facts of its target. Returns the files that one pass cannot read: rotated logs, and links
/// whose target's name kept it from being read.
std::vector<FilePieces> resolve_links(const std::vector<InputFile>& members, const Options& options,
                                      std::vector<FileFacts>& found) {
  std::map<std::string, std::size_t> places;
  for (std::size_t index = 0; index < found.size(); ++index) {
    places[found[index].name] = index;
  }
  std::vector<FilePieces> unread;
  for (FilePieces& pieces : join_rotated(members)) {
    const InputFile& file = pieces.back();
    if (!is_selected(file.name, options) || (pieces.size() == 1 && file.path == file.name)) {
      continue;
    }
    const auto target = places.find(file.path);
    if (pieces.size() > 1 || target == places.end() ||
        (!found[target->second].problems.empty() && trailing_number(file.name))) {
      unread.push_back(std::move(pieces));
    } else {
      found.push_back(found[target->second]);
      found.back().name = file.name;
    }
  }
  return unread;
}

/// Replaces the first pass's results for the pieces of `unread` with those of a second pass.
void read_again(const std::string& name, File* archive, const std::vector<FilePieces>& unread, const Catalog& catalog,
                const Options& options, std::vector<FileFacts>& found) {
  std::set<std::string> replaced;
  std::vector<FileFacts> again;
  const bool can_seek = archive != nullptr && archive->size();
  if (can_seek) {
    fetch_members(*archive, name, unread, options.limits, [&](const FilePieces& pieces, const PieceOpener& open) {
      std::ranges::move(read_pieces(pieces, open, catalog, options), std::back_inserter(again));
      std::ranges::transform(pieces, std::inserter(replaced, replaced.end()), &InputFile::name);
    });
  }
  std::set<std::string> apart;
  for (const FilePieces& pieces : unread) {
    if (!replaced.contains(pieces.back().name)) {
      std::ranges::transform(pieces, std::inserter(apart, apart.end()), &InputFile::name);
      again.push_back({.name = pieces.back().name,
                       .problems = {fmt::format("{} in its archive; unpack that, or {}",
                                                pieces.size() > 1 ? "was not joined with its older pieces"
                                                                  : "is a link that was not followed",
                                                can_seek ? "raise --limit dump-mib=N" : "give it as a file")}});
    }
  }
  std::erase_if(found, [&](const FileFacts& facts) { return replaced.contains(facts.name); });
  for (FileFacts& facts : found) {
    // A rank that is silent in one piece may have spoken in another.
    if (facts.log && apart.contains(facts.name)) {
      facts.log->has_gaps = true;
    }
  }
  std::ranges::move(again, std::back_inserter(found));
}

}  // namespace

std::vector<FileFacts> read_stream(const std::string& name, Stream& stream, const Catalog& catalog,
                                   const Options& options, const LogAccess& on_disk) {
  FileReader reader(catalog, options, on_disk);
  std::vector<FileFacts> found = reader.read(name, stream);
  if (const std::vector<FilePieces> unread = resolve_links(reader.members(), options, found); !unread.empty()) {
    read_again(name, on_disk.file, unread, catalog, options, found);
  }
  return found;
}

std::vector<FileFacts> read_rotated(const FilePieces& pieces, const Catalog& catalog, const Options& options,
                                    ReadMeter& meter) {
  std::optional<File> file;
  return read_pieces(
      pieces, [&](const InputFile& piece) { return file.emplace(piece.path, &meter).stream(); }, catalog, options);
}

}  // namespace culprit

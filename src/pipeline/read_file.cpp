#include "pipeline/read_file.hpp"

#include "dumps/read_dump.hpp"
#include "input/file_kind.hpp"
#include "logs/read_log.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

// A ring of 100,000 entries takes about 25 MB as a pickle, and 70 MB as JSON.
constexpr std::size_t largest_dump = std::size_t{128} << 20U;

void read_dump(FileKind kind, Stream& stream, PickleDecoder decoder, FileFacts& facts) {
  if (!trailing_number(facts.name)) {
    facts.problems.emplace_back(kind == FileKind::pickle ? "is a pickle whose name does not end in a rank"
                                                         : "is a dump whose name does not end in a rank");
    return;
  }
  // Reused, because a fresh buffer for each of thousands of dumps costs more in page faults than decoding does.
  thread_local std::string bytes;
  stream.read_rest(bytes, largest_dump);
  if (kind == FileKind::pickle) {
    read_pickle_dump(bytes, decoder, facts);
  } else {
    read_json_dump(bytes, facts);
  }
}

}  // namespace

FileFacts read_file(std::string name, Stream& stream, const Catalog& catalog, PickleDecoder decoder) {
  FileFacts facts{.name = std::move(name)};
  try {
    switch (const FileKind kind = classify(facts.name, stream.peek(head_size))) {
      case FileKind::log:
        read_log(stream, catalog, facts);
        break;
      case FileKind::pickle:
      case FileKind::json_dump:
        read_dump(kind, stream, decoder, facts);
        break;
      case FileKind::empty:
        // An empty log is evidence: its rank had nothing to say.
        if (is_named_like_dump(facts.name)) {
          facts.problems.emplace_back("is empty");
        } else {
          facts.log.emplace();
        }
        break;
      case FileKind::zeros:
        facts.problems.emplace_back("begins with only zero bytes");
        break;
      case FileKind::binary:
        facts.problems.emplace_back("is neither a log nor a dump");
        break;
      case FileKind::source_text:
        break;
    }
  } catch (const ReadError& error) {
    facts.problems.emplace_back(error.what());
  }
  return facts;
}

}  // namespace culprit

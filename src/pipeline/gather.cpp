#include "pipeline/gather.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "hosts/placements.hpp"
#include "input/discover.hpp"
#include "input/encoding.hpp"
#include "input/file_kind.hpp"
#include "pipeline/digest_names.hpp"
#include "pipeline/read_file.hpp"
#include "util/format.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// Compares the names first, so that other files cost no file-system request.
bool is_one_of(const InputFile& file, const std::vector<std::filesystem::path>& paths) {
  return std::ranges::any_of(paths, [&](const std::filesystem::path& path) {
    std::error_code ignored;
    return base_name(file.path) == base_name(path.native()) && std::filesystem::equivalent(path, file.path, ignored);
  });
}

/// A file whose first bytes have arrived.
struct OpenFile {
  OpenFile(const InputFile& input, ReadMeter& meter) : file(input.path, &meter), stream(file.stream()) {
    stream.peek(head_size);
  }

  File file;
  Stream stream;
};

std::vector<std::vector<FileFacts>> read_all(const std::vector<FilePieces>& inputs, const Catalog& catalog,
                                             const Options& options, ReadMeter& meter) {
  std::vector<std::vector<FileFacts>> results(inputs.size());
  std::vector<std::unique_ptr<OpenFile>> opened(inputs.size());
  std::atomic<std::size_t> unfinished = inputs.size();
  const unsigned threads = threads_to_use(options);
  const auto share_of_threads = [&] { return static_cast<unsigned>(std::max<std::size_t>(1, threads / unfinished)); };
  const auto open = [&](std::size_t index) {
    try {
      if (inputs[index].size() == 1) {
        opened[index] = std::make_unique<OpenFile>(inputs[index].front(), meter);
      }
    } catch (const ReadError& error) {
      results[index] = {{.name = inputs[index].front().name, .problems = {error.what()}}};
    }
  };
  const auto read = [&](std::size_t index) {
    if (inputs[index].size() > 1) {
      results[index] = read_rotated(inputs[index], catalog, options, meter);
    } else if (const std::unique_ptr<OpenFile> input = std::move(opened[index])) {
      results[index] =
          read_stream(inputs[index].front().name, input->stream, catalog, options, {&input->file, share_of_threads});
    }
    --unfinished;
  };
  parallel_stages(inputs.size(), requests_in_flight, open, threads, read);
  return results;
}

std::string describe_reading(const FileFacts& facts) {
  if (facts.dump) {
    return fmt::format("dump, {} kept", counted(facts.dump->operations.size(), "operation"));
  }
  if (facts.log) {
    return fmt::format("log, {}", counted(facts.log->observations.size(), "observation"));
  }
  if (!facts.hosts.empty() || !facts.placements.empty()) {
    return facts.hosts.empty() ? "map of hosts to nodes" : "a host's own file";
  }
  return facts.problems.empty() ? "passed over" : facts.problems.front();
}

}  // namespace

unsigned threads_to_use(const Options& options) { return options.threads > 0 ? options.threads : usable_cores(); }

std::string read_setting(const std::filesystem::path& path) {
  constexpr std::size_t largest = std::size_t{128} << 20U;
  try {
    std::string buffer;
    File file(path);
    Stream bytes = file.stream();
    const std::optional<std::string_view> text = needs_transcoding(bytes.peek(head_size))
                                                     ? transcode(bytes).read_rest(buffer, largest)
                                                     : bytes.read_rest(buffer, largest);
    if (!text) {
      throw ReadError("is too large");
    }
    std::string plain;
    return std::string(with_plain_spaces(*text, plain));
  } catch (const ReadError& error) {
    throw InputError(printable(fmt::format("{} {}", path.string(), error.what())));
  }
}

std::vector<Placement> load_host_map(const Options& options) {
  return options.host_map ? read_host_map(read_setting(*options.host_map), options.host_map->string())
                          : std::vector<Placement>();
}

Catalog load_catalog(const Options& options, std::vector<std::string> watched) {
  std::vector<Signature> site;
  for (const std::filesystem::path& path : options.pattern_files) {
    append(site, parse_signatures(read_setting(path), path.string()));
  }
  return Catalog(std::move(site), "", std::move(watched));
}

Discovery list_inputs(const std::vector<std::filesystem::path>& paths, const Options& options,
                      std::vector<std::filesystem::path> own_files) {
  append(own_files, options.pattern_files);
  for (const std::optional<std::filesystem::path>& setting : {options.host_map, options.missing_nodes}) {
    if (setting) {
      own_files.push_back(*setting);
    }
  }
  Discovery found = discover(paths);
  std::erase_if(found.files,
                [&](const InputFile& file) { return is_excluded(file.name, options) || is_one_of(file, own_files); });
  std::erase_if(found.skipped, [&](const Skipped& skipped) { return !is_selected(skipped.file, options); });
  return found;
}

std::vector<FileFacts> read_inputs(Discovery found, const Catalog& catalog, const std::vector<Placement>& placements,
                                   const Options& options, ReadMeter& meter) {
  meter.files = found.files.size();
  std::vector<FileFacts> files;
  files.reserve(found.files.size());
  for (std::vector<FileFacts>& result : read_all(join_rotated(std::move(found.files)), catalog, options, meter)) {
    std::ranges::move(std::exchange(result, {}), std::back_inserter(files));
  }
  for (const Skipped& skipped : found.skipped) {
    files.push_back({.name = skipped.file, .problems = {skipped.reason}});
  }
  settle_digest_names(files);
  if (options.host_map) {
    files.push_back({.name = options.host_map->string(), .placements = placements});
  }
  for (std::size_t index = 0; options.log && index < files.size(); ++index) {
    options.log(printable(fmt::format("{}: {}", files[index].name, describe_reading(files[index]))));
  }
  return files;
}

std::vector<FileFacts> gather(const std::vector<std::filesystem::path>& paths, const Options& options,
                              std::vector<std::filesystem::path> own_files, ReadMeter& meter,
                              std::vector<std::string> watched) {
  const Catalog catalog = load_catalog(options, std::move(watched));
  const std::vector<Placement> placements = load_host_map(options);
  return read_inputs(list_inputs(paths, options, std::move(own_files)), catalog, placements, options, meter);
}

}  // namespace culprit

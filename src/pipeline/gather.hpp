#pragma once

#include <filesystem>
#include <vector>

#include "culprit/analyze.hpp"
#include "input/discover.hpp"
#include "input/file.hpp"
#include "logs/catalog.hpp"
#include "model/facts.hpp"

namespace culprit {

unsigned threads_to_use(const Options& options);

/// A file that an option names, as UTF-8 with plain spaces. Throws InputError.
std::string read_setting(const std::filesystem::path& path);

/// Throws InputError.
std::vector<Placement> load_host_map(const Options& options);
Catalog load_catalog(const Options& options, std::vector<std::string> watched = {});

/// The two halves of gather().
Discovery list_inputs(const std::vector<std::filesystem::path>& paths, const Options& options,
                      std::vector<std::filesystem::path> own_files = {});
std::vector<FileFacts> read_inputs(Discovery found, const Catalog& catalog, const std::vector<Placement>& placements,
                                   const Options& options, ReadMeter& meter);

/// The facts of every file under the paths, in an order that does not depend on the threads. `own_files` belong to this
/// command, and are skipped if they lie among the job's. `watched` is passed to Catalog. Throws InputError.
std::vector<FileFacts> gather(const std::vector<std::filesystem::path>& paths, const Options& options,
                              std::vector<std::filesystem::path> own_files, ReadMeter& meter,
                              std::vector<std::string> watched = {});

}  // namespace culprit

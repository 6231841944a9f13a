#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <thread>
#include <tuple>

#include "assemble/assemble.hpp"
#include "diagnosis/attempts.hpp"
#include "digest/digest_file.hpp"
#include "live/environment.hpp"
#include "live/pipes.hpp"
#include "pipeline/read_file.hpp"
#include "pipeline/save.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view without_pipes = R"(
Save these on every node instead, and give the files to culprit with the job's logs:
  ncclras > ras.txt      # once; NCCL 2.24 or later
  for pid in $(nvidia-smi --query-compute-apps=pid --format=csv,noheader); do py-spy dump --pid "$pid" > "stack-$HOSTNAME-$pid.txt"; done
For the next run, culprit doctor says how to get the pipes.)";

/// Changes when a file is rewritten. It is never compared with the local clock, since a file server has its own.
using Version = std::optional<std::tuple<ino_t, off_t, time_t, long>>;

Version version_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)
             ? Version({status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec})
             : std::nullopt;
}

/// Prefers a backend whose pipe variable is set to the one that other signs suggest. torchcomms has no pipe.
CommBackend backend_with_pipe(const Environment& environment) {
  for (const CommBackend backend : {find_backend(environment, std::nullopt), CommBackend::nccl_legacy}) {
    if (find_set(environment, Purpose::pipe, newest_known, backend) != nullptr) {
      return backend;
    }
  }
  const CommBackend found = find_backend(environment, std::nullopt);
  return found == CommBackend::torchcomms ? CommBackend::nccl_legacy : found;
}

std::set<std::string> find_dump_prefixes(const SnapshotOptions& snapshot) {
  if (snapshot.dumps) {
    return {*snapshot.dumps};
  }
  const CommBackend backend = backend_with_pipe(snapshot.environment);
  std::set<std::string> prefixes;
  for (const TorchVersion version : {first_with_recorder, 208, 209, newest_known}) {
    const Setting* setting = find_set(snapshot.environment, Purpose::dump_path, version, backend);
    prefixes.insert(setting != nullptr ? value_of(snapshot.environment, setting->name)
                                       : default_dump_prefix(snapshot.environment, version, backend));
  }
  return prefixes;
}

struct Answers {
  std::map<Rank, FileFacts> dumps;
  std::map<Rank, std::string> excuses;
};

class Asker {
 public:
  Asker(const SnapshotOptions& snapshot, const Options& options)
      : wait_(snapshot.wait), prefixes_(find_dump_prefixes(snapshot)), options_(options) {}

  Answers ask(const std::map<Rank, std::string>& pipes) const {
    Answers answers;
    std::map<Rank, std::map<std::string, Version>> awaited;
    for (const auto& [rank, pipe] : pipes) {
      for (const std::string& prefix : prefixes_) {
        const std::string path = prefix + std::to_string(rank);
        awaited[rank][path] = version_of(path);
      }
      if (const std::optional<std::string> excuse = ask_for_dump(pipe)) {
        answers.excuses[rank] = *excuse;
        awaited.erase(rank);
      }
    }
    for (const auto deadline = chrono::steady_clock::now() + wait_;
         !awaited.empty() && chrono::steady_clock::now() < deadline;) {
      std::this_thread::sleep_for(chrono::milliseconds(100));
      for (auto rank = awaited.begin(); rank != awaited.end();) {
        rank = collect(rank->first, rank->second, answers) ? awaited.erase(rank) : std::next(rank);
      }
    }
    for (const auto& [rank, paths] : awaited) {
      answers.excuses[rank] = fmt::format("was written to, and no whole dump came within {} s", wait_.count());
    }
    return answers;
  }

  std::string describe_places() const { return *prefixes_.begin() + (prefixes_.size() > 1 ? "N and the like" : "N"); }

 private:
  /// A dump that is still being written does not decode, and is tried again when it has grown.
  bool collect(Rank rank, std::map<std::string, Version>& paths, Answers& answers) const {
    for (auto& [path, seen] : paths) {
      if (const Version now = version_of(path); now && std::exchange(seen, now) != now) {
        try {
          File file(path);
          Stream stream = file.stream();
          std::vector<FileFacts> read = read_stream(path, stream, catalog_, options_);
          if (read.size() == 1 && read.front().dump && read.front().problems.empty()) {
            answers.dumps[rank] = std::move(read.front());
            return true;
          }
        } catch (const ReadError&) {
          seen.reset();
        }
      }
    }
    return false;
  }

  chrono::seconds wait_;
  std::set<std::string> prefixes_;
  const Options& options_;
  Catalog catalog_;
};

/// What a rank has finished. What it has only issued does not count: a CPU runs on for a while after its GPU has
/// stopped.
auto progress_of(const Dump& dump) {
  std::vector<std::int64_t> completed;
  std::optional<EpochTime> last;
  for (const DumpGroup& group : dump.groups) {
    if (group.counters && group.counters->completed > 0) {
      completed.push_back(group.counters->completed);
    }
  }
  for (const Operation& operation : dump.operations) {
    last = operation.finished() ? std::max(last, operation.created) : last;
  }
  return std::pair(completed, last);
}

void describe_motion(const Snapshot& seen, bool was_compared, Diagnosis& diagnosis) {
  if (!was_compared) {
    diagnosis.notes.emplace_back("No rank dumped twice, so nothing shows whether the job still moves.");
  } else if (seen.moving) {
    diagnosis.summary =
        fmt::format("The job is busy, and not hung: it finished collectives in the last {} s.", seen.seconds);
  } else if (diagnosis.failure == Failure::none) {
    diagnosis.summary =
        fmt::format("No rank here finished a collective in {} s, and none is waiting in one.", seen.seconds);
    diagnosis.notes.emplace_back(
        "They are in the job's own code, which may be a checkpoint. If other nodes wait, it is for these.");
  } else {
    diagnosis.notes.push_back(
        fmt::format("Nothing finished in {} s. If a step or a checkpoint can take that long, give a longer --interval.",
                    seen.seconds));
  }
  const bool lacks_ranks = diagnosis.ranks.size() > seen.asked.size();
  if (lacks_ranks && !seen.moving && diagnosis.culprits.empty()) {
    diagnosis.notes.emplace_back(
        "Some ranks run on other nodes. Run this on each with --digest, and give culprit the digests.");
  }
  if (!seen.unanswered.empty()) {
    diagnosis.notes.insert(diagnosis.notes.begin(),
                           fmt::format("No answer came from {}.", name_ranks(seen.unanswered)));
  }
}

}  // namespace

Diagnosis take_snapshot(const SnapshotOptions& snapshot, const Options& options) {
  const std::string_view variable =
      advised_setting(Purpose::pipe, newest_known, backend_with_pipe(snapshot.environment)).name;
  const std::string prefix = snapshot.pipes.value_or(value_of(snapshot.environment, variable));
  std::map<Rank, std::string> pipes = prefix.empty() ? std::map<Rank, std::string>() : find_pipes(prefix);
  if (pipes.empty()) {
    throw InputError(
        printable(
            prefix.empty()
                ? fmt::format("no pipes: {} is not set here; if the job has it, give --env-file /proc/PID/environ",
                              variable)
                : fmt::format("no pipes at {}N.pipe", prefix)) +
        std::string(without_pipes));
  }
  if (snapshot.digest) {
    check_digest_output(*snapshot.digest, {});
  }
  const Asker asker(snapshot, options);
  Answers answers = asker.ask(pipes);
  if (answers.dumps.empty()) {
    const auto& [rank, excuse] = *answers.excuses.begin();
    throw InputError(printable(fmt::format("no rank answered: {} {} (looked at {}; --dumps gives another place, and "
                                           "pipes are read seldom unless dump on timeout is on)",
                                           pipes[rank], excuse, asker.describe_places())) +
                     std::string(without_pipes));
  }
  const auto start = chrono::steady_clock::now();
  std::this_thread::sleep_for(snapshot.interval);
  Snapshot seen{.seconds =
                    static_cast<int>(chrono::round<chrono::seconds>(chrono::steady_clock::now() - start).count())};
  std::map<Rank, std::string> alive = pipes;
  std::erase_if(alive, [&](const auto& pipe) { return !answers.dumps.contains(pipe.first); });
  Answers later = asker.ask(alive);
  answers.excuses.merge(later.excuses);

  std::vector<FileFacts> files;
  for (auto& [rank, facts] : later.dumps) {
    facts.dump->traits.moved = progress_of(*facts.dump) != progress_of(*answers.dumps[rank].dump);
    seen.moving = seen.moving || facts.dump->traits.moved == true;
  }
  for (auto& [rank, facts] : later.dumps.empty() ? answers.dumps : later.dumps) {
    files.emplace_back(std::move(facts)).host = snapshot.host;
  }
  for (const auto& [rank, pipe] : pipes) {
    seen.asked.push_back(rank);
    if (const auto excuse = answers.excuses.find(rank); excuse != answers.excuses.end()) {
      seen.unanswered.push_back(rank);
      files.push_back({.name = pipe, .problems = {excuse->second}});
    }
  }
  if (snapshot.digest) {
    save(*snapshot.digest, pack_digest(files, 1));
  }
  Diagnosis diagnosis = diagnose_attempts(assemble(std::move(files), options));
  describe_motion(seen, !later.dumps.empty(), diagnosis);
  diagnosis.snapshot = std::move(seen);
  return diagnosis;
}

}  // namespace culprit

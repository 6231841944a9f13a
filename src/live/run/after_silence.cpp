#include "live/run/after_silence.hpp"

#include <algorithm>

#include "culprit/live.hpp"
#include "live/pipes.hpp"
#include "live/run/announce.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

namespace fs = std::filesystem;

/// If the job recovers and dies of something else, the dumps of this stall would blame the wrong rank.
void set_dumps_aside(const SupervisedJob& job, const Snapshot& seen) {
  const fs::path aside = job.folder.snapshots / "dumps";
  std::error_code ignored;
  fs::create_directories(aside, ignored);
  for (const int rank : seen.asked) {
    if (!std::ranges::binary_search(seen.unanswered, rank)) {
      const fs::path dump = job.recorder.dumps + std::to_string(rank);
      fs::rename(dump, aside / dump.filename(), ignored);
    }
  }
}

/// A rank may have crashed while its launcher waits. A log that shows nothing does not make a silent job healthy.
void add_verdict_of_logs(const SupervisedJob& job, Announcement& announcement) {
  try {
    if (const Diagnosis diagnosis = analyze({job.folder.own}); diagnosis.failure != Failure::none) {
      announcement.add_line("this verdict is of what this node has printed so far.");
      announcement.add_report(diagnosis);
    }
  } catch (const InputError&) {
    announcement.add_line("its output so far gives no verdict.");
  }
}

}  // namespace

bool explain_silence(const SupervisedJob& job, const OutputState& output, std::chrono::milliseconds silence,
                     bool known_busy) {
  using std::chrono::seconds;
  const auto last_output = output.last_output.load();
  const fs::path digests = job.folder.snapshots / "digests";
  SnapshotOptions snapshot{.pipes = job.recorder.pipes, .dumps = job.recorder.dumps, .host = job.identity.host};
  snapshot.interval = std::min(snapshot.interval, std::chrono::ceil<seconds>(silence));

  Announcement announcement;
  announcement.add_line(fmt::format("nothing has been printed on {} for {} s. The job is left running.",
                                    job.identity.name, std::chrono::ceil<seconds>(silence).count()));
  if (job.recorder.pipes.empty() || find_pipes(job.recorder.pipes).empty()) {
    announcement.add_line(
        "there is no snapshot, since no rank here has the recorder's pipe. Gloo has none, and NCCL has none before its "
        "process group starts.");
    add_verdict_of_logs(job, announcement);
    announcement.add_line(
        fmt::format("to see where the ranks are, run this for each: py-spy dump --pid PID > {}/stack-PID.txt",
                    path_to_type(job.folder.own)));
    announcement.add_line("and then: culprit " + path_to_type(job.folder.attempt));
    announcement.print();
    return false;
  }
  std::error_code error;
  if (fs::create_directories(digests, error); !error) {
    snapshot.digest = digests / (job.identity.name + ".digest");
  }
  try {
    const Diagnosis diagnosis = take_snapshot(snapshot);
    const bool is_busy = diagnosis.snapshot->moving;
    // New output may mean that a timeout fired. The dumps are then the timeout's, and must stay in place.
    if (job.recorder.own_dumps && (is_busy || output.last_output.load() == last_output)) {
      set_dumps_aside(job, *diagnosis.snapshot);
    }
    if (is_busy) {
      fs::remove(snapshot.digest.value_or(""), error);
      announcement.add_line(diagnosis.summary);
    } else {
      announcement.add_report(diagnosis);
      announcement.add_line(fmt::format(
          "{}: culprit {}",
          job.is_part() ? "this node sees only its part; for the whole job, once every node has its snapshot"
                        : "to ask again",
          path_to_type(digests)));
    }
    if (!is_busy || !known_busy) {
      announcement.print();
    }
    return is_busy;
  } catch (const InputError& refusal) {
    announcement.add_line(fmt::format("there is no snapshot: {}", refusal.what()));
    add_verdict_of_logs(job, announcement);
    announcement.print();
    return false;
  }
}

}  // namespace culprit

#include "live/run/after_failure.hpp"

#include <sys/wait.h>

#include <cstring>
#include <system_error>

#include "culprit/analyze.hpp"
#include "live/run/announce.hpp"
#include "live/run/host_state.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

std::string describe_ending(int status) {
  return WIFSIGNALED(status)
             ? fmt::format("was ended by signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)))
             : fmt::format("exited with {}", WEXITSTATUS(status));
}

/// The command failed, so a report that finds no failure would mislead. Returns whether there is a verdict.
bool add_verdict(const std::filesystem::path& folder, Announcement& announcement) {
  try {
    const Diagnosis diagnosis = analyze({folder});
    if (diagnosis.failure != Failure::none) {
      announcement.add_report(diagnosis);
      return true;
    }
    announcement.add_line("nothing in its output or in the host's state says why.");
  } catch (const std::exception& error) {
    announcement.add_line(fmt::format("there is no verdict: {}", error.what()));
  }
  return false;
}

}  // namespace

void explain_failure(const SupervisedJob& job, int status, int save_error) {
  const std::vector<std::string> unsaved =
      claim_host_state(job.folder, job.identity) ? save_host_state(job) : std::vector<std::string>();
  const bool is_last = mark_ended(job.folder) == job.identity.parts;
  const bool is_part = job.is_part();
  // Until every node has ended, a rank that has yet to print its error would look like the silent culprit.
  const bool sees_all = !is_part || (is_last && job.identity.parts > 1 && job.recorder.own_dumps);

  Announcement announcement;
  announcement.add_line(
      fmt::format("the command {}{}.", is_part ? "on " + job.identity.name + " " : "", describe_ending(status)));
  bool has_verdict = false;
  if (save_error != 0) {
    announcement.add_line(
        fmt::format("there is no verdict, since some of its output could not be saved: {}. Give "
                    "culprit another copy of the output.",
                    std::generic_category().message(save_error)));
  } else {
    if (is_part) {
      announcement.add_line(sees_all ? "it was the last to end, so this verdict is of the whole job."
                                     : "this node sees only its part of the job, and the culprit may be on another.");
    }
    has_verdict = add_verdict(sees_all ? job.folder.attempt : job.folder.own, announcement);
  }
  if (!unsaved.empty()) {
    announcement.add_line("not saved: " + join(unsaved, "; "));
  }
  if (std::error_code ignored;
      std::filesystem::exists(job.folder.snapshots / "digests" / (job.identity.name + ".digest"), ignored)) {
    announcement.add_line("for the earlier snapshot: culprit " + path_to_type(job.folder.snapshots / "digests"));
  }
  const std::string files = path_to_type(job.folder.attempt);
  if (sees_all) {
    announcement.add_line((has_verdict ? "to ask again: culprit " : "its files are in ") + files);
  } else {
    const std::string dumps = job.recorder.own_dumps ? "" : " " + path_to_type(job.recorder.dumps) + "*";
    announcement.add_line(fmt::format("for the whole job, once every node has ended: culprit {}{}", files, dumps));
  }
  announcement.print();
}

}  // namespace culprit

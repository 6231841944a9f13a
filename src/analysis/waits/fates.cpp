#include "analysis/waits/fates.hpp"

#include <algorithm>

#include "analysis/waits/laggards.hpp"
#include "model/exit_code.hpp"
#include "util/parallel.hpp"

namespace culprit {
namespace {

struct Circumstances {
  bool unlabelled_waits = false;  ///< Some ranks reported a wait in lines that do not say which.
  bool hidden_transfers = false;  ///< A rank with no open entry may be in a send or receive of Gloo's.
  bool ended_early = false;       ///< A crash or a cancellation came before any timer.
};

bool shows_nothing_outstanding(const RankRecord& rank) {
  return rank.dump ||
         std::ranges::any_of(rank.groups, [](const Membership& group) { return group.at_signal.has_value(); });
}

bool left_cleanly(const RankRecord& rank) {
  if (rank.exit) {
    return rank.exit->kind == Exit::Kind::clean;
  }
  return first_report<Finished>(rank.reports) != nullptr &&
         std::ranges::none_of(rank.reports, [](const Report& report) { return is_worker_error(report.event); });
}

Fate fate_of(const RankRecord& rank, const RankWaits& waits, const Circumstances& circumstances) {
  if (waits.late) {
    return Fate::late;
  }
  const auto shows_giving_up = [](const Report& report) {
    return is_any<CommError, CallMismatch>(report.event) ||
           (is_any<DumpSignal>(report.event) && report.as<DumpSignal>().trigger == DumpSignal::Trigger::own_failure) ||
           (is_any<Timeout>(report.event) && report.as<Timeout>().unnamed);
  };
  if (waits.any() || std::ranges::any_of(rank.reports, shows_giving_up)) {
    return Fate::waiting;
  }
  if (left_cleanly(rank)) {
    return Fate::left;
  }
  if (first_report<WatchdogStuck>(rank.reports) != nullptr && first_report<DumpSignal>(rank.reports) == nullptr) {
    return Fate::frozen;
  }
  if (waits.running) {
    return Fate::running;
  }
  if (!circumstances.hidden_transfers && shows_nothing_outstanding(rank)) {
    return Fate::idle;
  }
  const bool died_by_itself = rank.exit && rank.exit->kind == Exit::Kind::by_itself;
  // A watchdog's timeout ends in an abort, and a blocking wait's in an error code.
  if (circumstances.unlabelled_waits && rank.exit && (died_by_itself || signal_of(rank.exit->code) == SIGABRT)) {
    return Fate::waiting;
  }
  const bool raised =
      std::ranges::any_of(rank.reports, [](const Report& report) { return is_fatal_error(report.event); });
  if (circumstances.ended_early && (rank.exit || raised)) {
    return Fate::stopped;
  }
  // A dump signal without counters shows only that the rank was alive, unless it says that it had seen no failure.
  const Report* signal = first_report<DumpSignal>(rank.reports);
  const bool saw_nothing = signal == nullptr || signal->as<DumpSignal>().trigger == DumpSignal::Trigger::peer;
  return rank.has_error_log && saw_nothing && first_report<UnknownAlarm>(rank.reports) == nullptr ? Fate::silent
                                                                                                  : Fate::unknown;
}

}  // namespace

std::vector<Fate> find_fates(const Job& job, const Alarms& alarms, const std::vector<OwnFailure>& own_failures,
                             const std::vector<RankWaits>& waits, unsigned threads) {
  const Circumstances circumstances{
      .unlabelled_waits = std::ranges::any_of(
          job.unattributed, [](const Report& report) { return is_any<Timeout, SetupTimeout>(report.event); }),
      .hidden_transfers = std::ranges::any_of(
          job.ranks, [](const RankRecord& rank) { return rank.dump && rank.dump->traits.hides_transfers; }),
      .ended_early = !own_failures.empty() ||
                     (!alarms.timer_fired && (job.find<Cancelled>() != nullptr || alarms.watchdog_stuck_first))};
  std::vector<Fate> fates(job.ranks.size());
  parallel_batches(fates.size(), threads,
                   [&](std::size_t rank) { fates[rank] = fate_of(job.ranks[rank], waits[rank], circumstances); });
  for (const Rank rank : find_outdated(job, waits)) {
    if (fates[rank] == Fate::idle && first_report<DumpSignal>(job.ranks[rank].reports) == nullptr) {
      fates[rank] = job.ranks[rank].has_error_log ? Fate::silent : Fate::unknown;
    }
  }
  for (const OwnFailure& failure : own_failures) {
    if (failure.rank) {
      fates[*failure.rank] = Fate::failed;
    }
  }
  return fates;
}

}  // namespace culprit

#include "assemble/merge/logged_work.hpp"

#include "util/parallel.hpp"

namespace culprit {
namespace {

class RankLogReader {
 public:
  RankLogReader(Rank rank, const GroupRegistry& groups, Job& job)
      : rank_(rank), record_(job.ranks[rank]), groups_(groups) {}

  std::vector<LoggedWork> read(const std::vector<const GroupRef*>& prefixes) && {
    for (std::uint32_t index = 0; index < prefixes.size(); ++index) {
      const Report& report = record_.reports[index];
      const GroupRef* prefix = prefixes[index];
      LoggedWork line{.report = index};
      if (prefix != nullptr) {
        line.printed_rank = prefix->rank;
        line.group = prefix->names_a_group() ? std::optional(groups_.find_reference(rank_, *prefix)) : std::nullopt;
      }
      report.event.visit([&](const auto& event) { read(event, report.source, line); });
    }
    return std::move(found_);
  }

 private:
  void read(const Timeout& timeout, const Source& source, LoggedWork& line) {
    if (timeout.unnamed) {
      return;
    }
    line.work = timeout.work;
    line.timed_out = true;
    // The copy that ends the process comes seconds or minutes after the timeout.
    if (source.time && timeout.ran_for && !timeout.repeated) {
      line.issued = *source.time - *timeout.ran_for;
    }
    const bool is_known = timeout.repeated && std::ranges::any_of(found_, [&](const LoggedWork& known) {
                            return known.work.seq == timeout.work.seq;
                          });
    if (!is_known) {
      found_.push_back(std::move(line));
    }
  }

  void read(const CommError& error, const Source& /*source*/, LoggedWork& line) {
    if (error.work) {
      line.work = *error.work;
      found_.push_back(std::move(line));
    }
  }

  /// The timeout's own line names no group; the counters' line with the same number does.
  void read(const FailedWork& failed, const Source& /*source*/, LoggedWork& line) {
    const auto with_same_number = [&](std::optional<GroupId> group) {
      return std::ranges::find_if(found_, [&](const LoggedWork& known) {
        return known.work.seq.value_or(failed.seq.value_or(0)) == failed.seq && known.group == group;
      });
    };
    auto known = with_same_number(line.group);
    known = known != found_.end() ? known : with_same_number(std::nullopt);
    LoggedWork& work = known != found_.end() ? *known : found_.emplace_back(line);
    work.work.seq = failed.seq;
    work.group = line.group;
    work.counters = failed.counters;
  }

  void read(const FailedCallSite& call, const Source& /*source*/, LoggedWork& /*line*/) {
    if (!found_.empty() && found_.back().site.empty()) {
      found_.back().site = call.site;
    }
  }

  void read(const DumpSignal& signal, const Source& /*source*/, LoggedWork& line) {
    if (line.group) {
      std::optional<Counters>& counters = record_.join(*line.group).at_signal;
      counters = counters ? counters : signal.counters;
    }
  }

  template <typename Other>
  void read(const Other& /*event*/, const Source& /*source*/, LoggedWork& /*line*/) {}

  Rank rank_;
  RankRecord& record_;
  const GroupRegistry& groups_;
  std::vector<LoggedWork> found_;
};

/// The time of the first alarm on each clock. One file, or one host, is assumed to have one clock.
class FirstAlarms {
 public:
  explicit FirstAlarms(const Job& job) : node_count_(job.nodes.size()), first_(node_count_ + job.files.size()) {
    for (const RankRecord& rank : job.ranks) {
      for (const Report& report : rank.reports) {
        if (is_any<Timeout, DumpSignal>(report.event)) {
          std::optional<LogTime>& first = first_[clock_of(rank, report)];
          first = earlier_of(first, report.source.time);
        }
      }
    }
  }

  bool came_before(const RankRecord& rank, const LoggedWork& work) const {
    const Report& report = rank.reports[work.report];
    const std::optional<LogTime> first = first_[clock_of(rank, report)];
    if (!first || !work.issued || !report.source.time) {
      return false;
    }
    // Timestamps are in whole seconds, and a timeout in a test can be that short.
    constexpr Duration resolution = std::chrono::seconds(2);
    return *work.issued - *first >= -resolution && *report.source.time - *first > 2 * resolution;
  }

 private:
  std::size_t clock_of(const RankRecord& rank, const Report& report) const {
    return rank.node ? *rank.node : node_count_ + report.source.file;
  }

  std::size_t node_count_;
  std::vector<std::optional<LogTime>> first_;  ///< For each node, and then for each file.
};

/// Whether the rank had not yet issued this operation when it was told to dump.
bool follows_signal(const RankRecord& rank, const LoggedWork& work) {
  const Membership* membership = work.group ? rank.membership(*work.group) : nullptr;
  const Report* signal = first_report<DumpSignal>(rank.reports);
  if (membership == nullptr || !membership->at_signal || signal == nullptr) {
    return false;
  }
  const Counters& counters = *membership->at_signal;
  return signal->source.precedes(rank.reports[work.report].source) && counters.enqueued == counters.completed &&
         work.work.kind == OperationKind::collective && work.work.seq > counters.enqueued;
}

}  // namespace

std::vector<std::vector<LoggedWork>> read_logged_work(const ReportGroups& prefixes, const GroupRegistry& groups,
                                                      Job& job, unsigned threads) {
  std::vector<std::vector<LoggedWork>> logged(job.ranks.size());
  const FirstAlarms first_alarms(job);
  parallel_batches(prefixes.size(), threads, [&](std::size_t rank) {
    RankRecord& record = job.ranks[rank];
    logged[rank] = RankLogReader(static_cast<Rank>(rank), groups, job).read(prefixes[rank]);
    std::erase_if(logged[rank], [&](const LoggedWork& work) {
      const bool is_late = first_alarms.came_before(record, work) || follows_signal(record, work);
      if (is_late && !record.late_report) {
        record.late_report = work.report;
      }
      return is_late;
    });
  });
  return logged;
}

}  // namespace culprit

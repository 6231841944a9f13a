#include "diagnosis/moments.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/analysis.hpp"
#include "diagnosis/publish.hpp"
#include "model/line_template.hpp"
#include "rules/common/citations.hpp"
#include "timeline/chronology.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

using Writer = Moment::Writer;

struct Happening {
  Source source;
  Writer writer = Writer::rank;
  std::string_view kind;
  std::optional<Rank> rank;
  std::string_view host;
  std::int64_t number = 0;  ///< A step, a counter or an exit code. Lines that differ in it are never merged.
};

std::string_view moment_kind(const Event& event) {
  if (is_any<Progress, Launched>(event)) {
    return is_training_step(event) ? "step" : "progress";
  }
  if (is_any<Timeout, SetupTimeout, KernelTimeout>(event)) {
    return "timeout";
  }
  if (is_any<FailedWork, DumpSignal, RasLine, DesyncLine>(event)) {
    return "counters";
  }
  if (is_any<TaskExit, ProcessExit, NodeFailure, Cancelled, Finished>(event)) {
    return "exit";
  }
  return is_any<Stack>(event) ? "stack" : "error";
}

std::int64_t number_of(const Event& event) {
  if (const auto* progress = event.get<Progress>()) {
    return progress->step;
  }
  if (const auto* timeout = event.get<Timeout>()) {
    return timeout->work.seq.value_or(0);
  }
  if (const auto* signal = event.get<DumpSignal>()) {
    return signal->counters.value_or(Counters()).enqueued;
  }
  if (const auto* exit = event.get<TaskExit>()) {
    return exit->code;
  }
  const auto* failed = event.get<FailedWork>();
  return failed != nullptr ? failed->seq.value_or(0) : 0;
}

void add_reports(const std::vector<Report>& reports, std::optional<Rank> rank, std::vector<Happening>& all) {
  for (const Report& report : reports) {
    if (!report.source.text.empty() && !is_any<IgnoredTimeoutSetting>(report.event)) {
      const bool is_launchers = is_from_launcher(report.event) || is_any<LauncherError>(report.event);
      all.push_back({report.source,
                     is_launchers ? Writer::launcher : Writer::rank,
                     moment_kind(report.event),
                     rank,
                     {},
                     number_of(report.event)});
    }
  }
}

/// A dump's times are UTC and a log's zone is unknown, so a dump entry gets a time only if there are no logs.
void add_dump_entry(const Analysis& analysis, Rank rank, std::vector<Happening>& all) {
  const Job& job = analysis.job;
  const RankRecord& record = job.ranks[rank];
  if (!record.dump || record.operations.empty()) {
    return;
  }
  const std::vector<const Operation*>& open = analysis.waits[rank].operations;
  const Operation* operation = open.empty() ? &record.operations.back() : open.front();
  if (std::optional<Source> source = operation->ordered ? cite_entry(job, {rank, operation}) : std::nullopt) {
    if (job.log_count == 0 && operation->created) {
      source->time = LogTime::from_utc(*operation->created);
    }
    all.push_back({std::move(*source), Writer::rank, "dump", rank, {}, operation->seq.value_or(0)});
  }
}

void add_rank(const Analysis& analysis, Rank rank, bool with_last_words, std::vector<Happening>& all) {
  const RankRecord& record = analysis.job.ranks[rank];
  add_reports(record.reports, rank, all);
  if (record.exit && record.exit->kind != Exit::Kind::clean) {
    all.push_back({record.exit->source, Writer::launcher, "exit", rank, {}, record.exit->code.value_or(0)});
  }
  add_dump_entry(analysis, rank, all);
  if (with_last_words) {
    for (const Source& line : record.last_words) {
      all.push_back({line, Writer::rank, "line", rank});
    }
  }
}

std::vector<Happening> find_happenings(const Analysis& analysis, const Diagnosis& diagnosis, std::optional<Rank> only) {
  const Job& job = analysis.job;
  std::vector<Happening> all;
  for (const Remark& remark : job.remarks) {
    if (!only || (remark.is_labelled && remark.source.rank == only)) {
      const std::string_view kind = remark.is_odd ? "odd_line" : "line";
      for (const Rank rank : remark.is_labelled && !only ? remark.ranks : std::vector<Rank>()) {
        all.push_back({remark.source, Writer::rank, kind, rank});
      }
      all.push_back({remark.source, Writer::rank, kind, remark.source.rank});
    }
  }
  const std::vector<Rank> culprits = ranks_in(diagnosis.culprits);
  for (Rank rank = only.value_or(0); rank < (only ? *only + 1 : job.size()); ++rank) {
    add_rank(analysis, rank, only || std::ranges::binary_search(culprits, rank), all);
  }
  if (!only) {
    add_reports(job.unattributed, std::nullopt, all);
  }
  for (const SurvivedError& error : job.survived) {
    if (!only || error.report.source.rank == only) {
      all.push_back({error.report.source, Writer::rank, "survived", error.report.source.rank});
    }
  }
  for (const HostSign& sign : analysis.host_signs) {
    if (!only || sign.host == job.host_of(*only)) {
      Happening& event = all.emplace_back(Happening{sign.source, Writer::host, "host", sign.rank, sign.host->name,
                                                    static_cast<std::int64_t>(all.size())});
      event.source.time = sign.time;
    }
  }
  return all;
}

}  // namespace

std::vector<Moment> list_moments(const Job& job, const Diagnosis& diagnosis, std::optional<Rank> only) {
  const Analysis analysis = build_analysis(job);
  std::vector<Happening> all = find_happenings(analysis, diagnosis, only);
  // One line may have given several events; an error says more than the line itself.
  std::ranges::stable_partition(all, [](const Happening& one) { return one.kind != "line"; });
  std::set<std::tuple<FileId, std::optional<std::uint64_t>, std::optional<Rank>, std::string>> listed;
  std::erase_if(all, [&](const Happening& one) {
    return !listed.emplace(one.source.file, one.source.line, one.rank, one.source.text.str().substr(0, 40)).second;
  });
  std::vector<Moment> moments;
  std::map<std::tuple<std::string_view, TemplateId, std::int64_t, LineText>, std::size_t> places;
  for (const DatedLine& line : in_order_of_time(transformed(all, [](const Happening& one) { return &one.source; }))) {
    const Happening& one = all[line.index];
    const std::optional<TemplateId> id = template_of(one.source.text.shape());
    const auto [place, is_new] = places.try_emplace(
        {one.kind, id.value_or(0), one.number, id && !only ? LineText() : one.source.text}, moments.size());
    const std::optional<std::string> time = line.time ? std::optional(line.time->to_string()) : std::nullopt;
    if (is_new) {
      moments.push_back({.time = time,
                         .time_is_inferred = line.is_inferred,
                         .writer = one.writer,
                         .kind = std::string(one.kind),
                         .count = 0,
                         .evidence = to_evidence(job, {one.source}).front()});
    }
    Moment& moment = moments[place->second];
    ++moment.count;
    moment.until = time && time != moment.time && !line.is_inferred ? time : moment.until;
    if (one.rank) {
      moment.ranks.push_back(*one.rank);
    }
    const std::string_view host = one.host.empty() && one.rank ? std::string_view(job.ranks[*one.rank].host) : one.host;
    if (!host.empty() && (moment.hosts.empty() || moment.hosts.back() != host)) {
      moment.hosts.emplace_back(host);
    }
  }
  for (Moment& moment : moments) {
    sort_unique(moment.ranks);
    sort_unique(moment.hosts);
  }
  return moments;
}

}  // namespace culprit

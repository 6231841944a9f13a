#include "logs/log_builder.hpp"

#include <algorithm>

#include "logs/group_prefix.hpp"

namespace culprit {
namespace {

constexpr std::size_t longest_text = 240;
// A few repeats are kept, because they can differ: another peer, another communicator.
constexpr int most_repeats = 8;

bool is_quoted_as_evidence(const Event& event) {
  return !is_any<Seen, Identity, GroupCreated, Communicator, HostAddress, FailedCallSite, WorkerStarted, JobId>(event);
}

template <typename Key>
std::uint32_t intern_in(std::map<Key, std::uint32_t>& ids, std::vector<Key>& values, const Key& key) {
  const auto [place, is_new] = ids.try_emplace(key, static_cast<std::uint32_t>(values.size()));
  if (is_new) {
    values.push_back(key);
  }
  return place->second;
}

/// The labels that every line of a worker's has, its errors too.
std::pair<std::optional<Rank>, std::optional<LocalRank>> writer_of(const Origin& origin) {
  return origin.local ? std::pair(std::optional<Rank>(), origin.local)
                      : std::pair(origin.rank ? origin.rank : origin.claimed, origin.local);
}

void extend(Progress& progress, std::optional<LogTime> time, const Observation& earlier) {
  const auto& before = std::get<Progress>(earlier.event);
  progress.first_step = before.first_step;
  const bool advanced = progress.step != before.step && time && earlier.time;
  progress.interval = advanced ? std::optional(*time - *earlier.time) : before.interval;
}

}  // namespace

void LogBuilder::KeptLine::keep(const Line& line, std::uint64_t line_number) {
  number = line_number;
  time = line.time;
  text = line.body.substr(0, longest_text + 1);
}

Observation LogBuilder::KeptLine::observe(std::uint32_t origin) const {
  return {.line = number, .text = clip(trim(text), longest_text), .time = time, .origin = origin};
}

void LogBuilder::note_writer(const Line& line, std::uint64_t number) {
  const bool has_text = !trim(line.body).empty();
  if (has_text) {
    last_line_.keep(line, number);
    keep_last_words(line, number);
  }
  log_.in_container = log_.in_container || contains(line.origin.stream, "/");
  compare_clocks(line);
  if (line.frame == Frame::none && line.origin == Origin{}) {
    return;
  }
  const std::uint32_t origin = intern(line.origin);
  const std::optional<std::uint32_t> group = line.frame == Frame::torch_cpp ? intern_group(line) : std::nullopt;
  if (writers_.insert({origin, group}).second) {
    log_.observations.push_back({.event = Seen{}, .line = number, .time = line.time, .origin = origin, .group = group});
  }
  if (line.frame == Frame::none && line.time && has_text) {
    last_dated_[origin].keep(line, number);
  }
}

/// The application's own lines. Once a file has an error, those without a label are stacks and the launcher's.
void LogBuilder::keep_last_words(const Line& line, std::uint64_t number) {
  const bool is_labelled = line.origin.rank || line.origin.claimed || line.origin.local;
  if (line.frame != Frame::none || (has_errors_ && !is_labelled) ||
      (has_errors_ && failing_.contains(writer_of(line.origin))) || last_event_line_ == number ||
      line.body.starts_with("  ") || line.body.starts_with("frame #") || line.body.starts_with("Traceback (")) {
    return;
  }
  std::array<KeptLine, 3>& lines = last_words_[line.origin];
  std::ranges::rotate(lines, lines.begin() + 1);
  lines.back().keep(line, number);
}

void LogBuilder::add_last_words() {
  // A rank that timed out had come and waited, and most of a large job's logs are of such ranks.
  std::set<std::optional<Rank>> waited;
  std::set<std::optional<Rank>> speakers;
  for (const Observation& observation : log_.observations) {
    if (const std::optional<Rank> rank = log_.origins[observation.origin].rank) {
      (is_any<Timeout>(observation.event) ? waited : speakers).insert(rank);
    }
  }
  const bool all_waited = !waited.empty() && std::ranges::includes(waited, speakers);
  for (const auto& [origin, lines] : last_words_) {
    const std::optional<Rank> rank = origin.rank ? origin.rank : origin.claimed;
    for (const KeptLine& kept : lines) {
      if (kept.number > 0 && !(rank ? waited.contains(rank) : all_waited && !origin.local)) {
        log_.last_lines.push_back({kept.number, clip(trim(kept.text), longest_text), intern(origin)});
      }
    }
  }
}

void LogBuilder::add(Event event, const Line& line, std::uint64_t number, Frequency frequency) {
  Observation observation{.event = std::move(event), .line = number, .time = line.time, .origin = intern(line.origin)};
  compare_clocks(line);
  if (is_worker_error(observation.event) || is_from_launcher(observation.event)) {
    last_event_line_ = number;
    if (is_worker_error(observation.event) && !is_any<DumpSignal>(observation.event)) {
      failing_.insert(writer_of(line.origin));
    }
    has_errors_ = has_errors_ || !is_any<LauncherPresent, WorkerStarted>(observation.event);
  }
  if (const auto* cancelled = std::get_if<Cancelled>(&observation.event); cancelled != nullptr && cancelled->at) {
    observation.time = cancelled->at;
  }
  if (!observation.time && line.wrapper_time && is_any<Progress, Cancelled>(observation.event)) {
    observation.time = line.wrapper_time;
    by_wrappers_clock_.insert(number);
  }
  if (!is_any<Progress, Launched, TestMark>(observation.event) && frequency != Frequency::rare &&
      ++repeats_[{observation.origin, observation.event.index()}] > most_repeats) {
    return;
  }
  writers_.insert({observation.origin, std::nullopt});
  if (is_quoted_as_evidence(observation.event)) {
    observation.text = clip(trim(line.body), longest_text);
  }
  if (is_alarm(observation.event) || is_any<WatchdogStuck, GroupCreated>(observation.event)) {
    observation.group = intern_group(line);
    writers_.insert({observation.origin, observation.group});
  }
  if (is_alarm(observation.event) || is_fatal_error(observation.event) || is_from_launcher(observation.event) ||
      is_any<TestMark, JobId>(observation.event)) {
    open_progress_.clear();
  }
  const auto* exit = std::get_if<WorkerExit>(&observation.event);
  if (is_any<Restart, TestMark>(observation.event) ||
      (exit != nullptr && exit->notice == WorkerExit::Notice::first_on_node)) {
    writers_.clear();
    if (is_any<Restart, TestMark>(observation.event)) {
      failing_.clear();
    }
    repeats_.clear();
    last_handled_error_.clear();
  }
  if (Observation* earlier = superseded_by(observation)) {
    if (earlier->line != number) {
      by_wrappers_clock_.erase(earlier->line);
    }
    *earlier = std::move(observation);
  } else {
    quoted_count_ += observation.text.empty() || is_any<Progress, Launched>(observation.event) ? 0 : 1;
    log_.observations.push_back(std::move(observation));
  }
}

Observation* LogBuilder::superseded_by(Observation& observation) {
  auto* progress = std::get_if<Progress>(&observation.event);
  const bool is_handled_error = is_any<Raised>(observation.event) && !is_fatal_error(observation.event);
  if (!is_any<Progress, Launched>(observation.event) && !is_handled_error) {
    return nullptr;
  }
  auto& latest = is_handled_error ? last_handled_error_ : open_progress_;
  const auto [place, is_new] =
      latest.try_emplace({observation.origin, observation.event.index()}, log_.observations.size());
  if (is_new) {
    return nullptr;
  }
  Observation& earlier = log_.observations[place->second];
  if (progress != nullptr) {
    extend(*progress, observation.time, earlier);
  }
  return &earlier;
}

void LogBuilder::withdraw_last_error(const Origin& origin) {
  const std::uint32_t id = intern(origin);
  const auto last = std::find_if(log_.observations.rbegin(), log_.observations.rend(), [&](const Observation& earlier) {
    return earlier.origin == id && is_any<Raised>(earlier.event);
  });
  if (last != log_.observations.rend()) {
    *last = {.line = last->line, .time = last->time, .origin = id};
  }
}

void LogBuilder::compare_clocks(const Line& line) {
  if (line.time && line.wrapper_time) {
    const Duration lead = *line.wrapper_time - *line.time;
    least_wrapper_lead_ = std::min(least_wrapper_lead_.value_or(lead), lead);
    last_wrapper_lead_ = lead;
  }
}

/// A wrapper keeps its own zone, which the lines that carry both stamps give away, if they agree on it.
void LogBuilder::convert_wrapper_times() {
  constexpr Duration allowance = std::chrono::seconds(5);
  const bool is_steady = !least_wrapper_lead_ || last_wrapper_lead_ - *least_wrapper_lead_ < allowance;
  for (Observation& observation : log_.observations) {
    if (observation.time && is_any<Progress, Cancelled>(observation.event) &&
        by_wrappers_clock_.contains(observation.line)) {
      observation.time =
          is_steady ? std::optional(*observation.time - least_wrapper_lead_.value_or(Duration::zero())) : std::nullopt;
    }
  }
}

Log LogBuilder::finish() && {
  convert_wrapper_times();
  add_last_words();
  for (const auto& [origin, last] : last_dated_) {
    log_.observations.push_back(last.observe(origin));
  }
  if (!log_.observations.empty() && last_line_.number > 0) {
    log_.observations.push_back(last_line_.observe(intern({})));
  }
  std::ranges::stable_sort(log_.observations, {}, &Observation::line);
  log_.observations.shrink_to_fit();
  log_.origins.shrink_to_fit();
  log_.groups.shrink_to_fit();
  return std::move(log_);
}

std::uint32_t LogBuilder::intern(const Origin& origin) {
  if (log_.origins.empty() || log_.origins[last_origin_] != origin) {
    last_origin_ = intern_in(origin_ids_, log_.origins, origin);
  }
  return last_origin_;
}

std::optional<std::uint32_t> LogBuilder::intern_group(const Line& line) {
  const bool old_frame = line.frame == Frame::torch_cpp && !line.frame_has_time;
  const std::optional<GroupRef> group = find_group_prefix(line.body, !old_frame);
  return group ? std::optional(intern_in(group_ids_, log_.groups, *group)) : std::nullopt;
}

}  // namespace culprit

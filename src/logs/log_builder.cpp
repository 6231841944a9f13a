#include "logs/log_builder.hpp"

#include <algorithm>
#include <ranges>

#include "logs/group_prefix.hpp"
#include "logs/needles.hpp"
#include "signatures/frameworks.hpp"
#include "timeline/zones.hpp"
#include "util/literal_search.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

constexpr std::size_t longest_text = 240;
constexpr std::size_t longest_error = 1000;
// A few repeats are kept, because they can differ: another peer, another communicator.
constexpr int most_repeats = 8;

bool is_quoted_as_evidence(const Event& event) {
  return !is_any<Seen, Identity, GroupCreated, Communicator, HostAddress, FailedCallSite, WorkerStarted, JobId>(event);
}

/// Such a line is kept whole, since its end may be what matters. The other kinds are printed by every rank.
bool may_be_decisive(const Event& event) {
  const auto* raised = event.get<Raised>();
  const auto* timeout = event.get<Timeout>();
  return (raised != nullptr && (raised->cause || raised->has_traceback)) || (timeout != nullptr && timeout->unnamed) ||
         is_any<LauncherError, CommError, CallMismatch, SetupTimeout, UnknownAlarm, PeerError, StoreLost, ProcessExit>(
             event);
}

LineText quote(std::string_view text, std::size_t limit) {
  text = trim(text);
  return text.size() <= limit ? LineText(text) : clip(text, limit);
}

/// The labels that appear on every line of a worker, including its errors.
std::pair<std::optional<Rank>, std::optional<LocalRank>> writer_of(const Origin& origin) {
  return origin.local ? std::pair(std::optional<Rank>(), origin.local)
                      : std::pair(origin.rank ? origin.rank : origin.claimed, origin.local);
}

std::optional<Duration> time_between(const Observation& earlier, const Observation& later) {
  return earlier.time && later.time ? std::optional(*later.time - *earlier.time) : std::nullopt;
}

/// After a fatal error, steps that start over or resume after a pause may be those of another run.
bool breaks_stretch(const Observation& earlier, const Observation& later, bool follows_skip) {
  const auto& before = earlier.event.as<Progress>();
  const std::optional<Duration> pause = follows_skip ? std::nullopt : time_between(earlier, later);
  return later.event.as<Progress>().step < before.step || (pause && is_pause(*pause, before.interval));
}

void extend(Observation& later, const Observation& earlier, bool follows_skip) {
  auto& progress = later.event.edit<Progress>();
  const auto& before = earlier.event.as<Progress>();
  const std::optional<Duration> elapsed = time_between(earlier, later);
  progress.first_step = std::min(before.first_step, progress.step);
  progress.interval = elapsed && progress.step != before.step && !follows_skip ? elapsed : before.interval;
  progress.span = elapsed ? std::optional(before.span.value_or(Duration::zero()) + *elapsed) : std::nullopt;
  if (before.stated_time) {
    progress.stated_time = progress.stated_time.value_or(Duration::zero()) + *before.stated_time;
    progress.stated_count += before.stated_count;
  }
}

}  // namespace

void LogBuilder::KeptLine::keep(const Line& line, std::uint64_t line_number) {
  number = line_number;
  time = line.time;
  text = line.body.substr(0, longest_text + 1);
}

Observation LogBuilder::KeptLine::observe(std::uint32_t origin) const {
  return {.line = number, .text = quote(text, longest_text), .time = time, .origin = origin};
}

LogBuilder::LogBuilder(std::span<const TemplateId> watched) : plain_lines_(watched) {
  // Room for a usual node's log, which spares each of these several moves as it grows.
  constexpr std::size_t usual_writers = 16;
  log_.observations.reserve(8 * usual_writers);
  writers_.reserve(usual_writers);
}

bool LogBuilder::Writer::show(std::optional<std::uint32_t> group) {
  const auto place = std::ranges::lower_bound(groups_shown, group);
  const bool is_new = place == groups_shown.end() || *place != group;
  if (is_new) {
    groups_shown.insert(place, group);
  }
  return is_new;
}

LogBuilder::Writer& LogBuilder::writer_at(std::uint32_t origin) {
  if (origin >= writers_.size()) {
    writers_.resize(origins_.size());
  }
  Writer& writer = writers_[origin];
  if (std::exchange(writer.run, run_) != run_) {
    writer.groups_shown.clear();
    writer.repeats = {};
  }
  return writer;
}

void LogBuilder::note_writer(const Line& line, std::uint64_t number) {
  const std::optional<std::uint32_t> added_group = std::exchange(group_of_message_, std::nullopt);
  const bool has_text = !trim(line.body).empty();
  if (has_text) {
    last_line_.keep(line, number);
    keep_last_words(line, number);
    keep_plain_line(line, number);
  }
  log_.in_container = log_.in_container || contains(line.origin.stream, "/");
  compare_clocks(line);
  if (line.frame == Frame::none && line.origin == Origin{}) {
    return;
  }
  const std::uint32_t origin = origins_.intern(line.origin);
  std::optional<std::uint32_t> group;
  if (line.frame == Frame::torch_cpp) {
    group = added_group ? added_group : intern_group(line);
  }
  if (writer_at(origin).show(group)) {
    log_.observations.push_back({.event = Seen{},
                                 .line = number,
                                 .time = line.time,
                                 .origin = origin,
                                 .group = group,
                                 .steps_so_far = steps_.count()});
  }
  if (line.frame == Frame::none && line.time && has_text) {
    writer_at(origin).last_dated.keep(line, number);
  }
}

/// Keeps the application's own lines. After an error, unlabelled lines are stacks or the launcher's, and are skipped.
void LogBuilder::keep_last_words(const Line& line, std::uint64_t number) {
  const bool is_labelled = line.origin.rank || line.origin.claimed || line.origin.local;
  if (line.frame != Frame::none || (has_errors_ && !is_labelled) ||
      (has_errors_ && failing_.contains(writer_of(line.origin))) || last_event_line_ == number ||
      line.body.starts_with("  ") || line.body.starts_with("frame #") || line.body.starts_with("Traceback (")) {
    return;
  }
  std::array<KeptLine, 3>& lines = writer_at(origins_.intern(line.origin)).last_words;
  std::ranges::rotate(lines, lines.begin() + 1);
  lines.back().keep(line, number);
}

void LogBuilder::keep_plain_line(const Line& line, std::uint64_t number) {
  if (line.frame == Frame::none && cached_contains<"File \"">(line.body)) {
    look_for_frameworks(line.body);
    return;
  }
  // Skip stacks and tables (indented), a launcher's lines (no rank) and NCCL's reports (which always differ). Skip
  // SIGTERM lines too: any rank that was still alive prints one, in whichever file.
  if (last_known_line_ == number || line.body.starts_with("  ") ||
      (line.frame == Frame::torch_python && !line.origin.rank) ||
      (line.frame == Frame::nccl && !cached_contains<"NCCL WARN">(line.body)) || line.body.starts_with("frame #") ||
      cached_contains<"Traceback (", "SIGTERM">(line.body)) {
    return;
  }
  if (plain_lines_.read(line, number, origins_.intern(line.origin), run_has_ended_)) {
    look_for_frameworks(line.body);
  }
}

void LogBuilder::look_for_frameworks(std::string_view text) {
  static const NeedleSet marks = [] {
    std::vector<std::string_view> all;
    for (const Framework& framework : all_frameworks()) {
      append(all, framework.marks);
    }
    return NeedleSet(std::move(all));
  }();
  if (!marks.any_in(text)) {
    return;
  }
  for (const Framework& framework : all_frameworks()) {
    if (std::ranges::any_of(framework.marks, [&](std::string_view mark) { return contains(text, mark); })) {
      note_program(framework.name);
    }
  }
}

void LogBuilder::note_program(std::string_view program) {
  // Most messages come from the same program as the last, whose name then has the same address.
  if (std::exchange(last_program_, program).data() != program.data() &&
      std::ranges::find(all_frameworks(), program, &Framework::name) != all_frameworks().end() &&
      std::ranges::find(log_.frameworks, program) == log_.frameworks.end()) {
    log_.frameworks.emplace_back(program);
  }
}

void LogBuilder::add_last_words() {
  // Skip the ranks that timed out: they had arrived and waited, and most of a large job's logs are theirs.
  std::vector<Rank> waited;
  std::vector<Rank> speakers;
  for (const Observation& observation : log_.observations) {
    if (const std::optional<Rank> rank = origins_[observation.origin].rank) {
      (is_any<Timeout>(observation.event) ? waited : speakers).push_back(*rank);
    }
  }
  sort_unique(waited);
  sort_unique(speakers);
  const bool all_waited = !waited.empty() && std::ranges::includes(waited, speakers);
  for (std::uint32_t id = 0; id < writers_.size(); ++id) {
    const Origin& origin = origins_[id];
    const std::optional<Rank> rank = origin.rank ? origin.rank : origin.claimed;
    const bool has_waited = rank ? std::ranges::binary_search(waited, *rank) : all_waited && !origin.local;
    for (const KeptLine& kept : writers_[id].last_words) {
      if (kept.number > 0 && !has_waited) {
        log_.last_lines.push_back({kept.number, quote(kept.text, longest_text), id});
      }
    }
  }
}

/// Keeps the application's last words apart from the stacks and the launcher's lines that follow an error.
void LogBuilder::note_trouble(const Observation& observation, const Line& line) {
  const Event& event = observation.event;
  if (steps_at_trouble_ && steps_.count() > *steps_at_trouble_ + 1) {
    steps_at_trouble_.reset();
    has_errors_ = false;
    run_has_ended_ = false;
    failing_.clear();
  }
  if (!is_worker_error(event) && !is_from_launcher(event)) {
    return;
  }
  last_event_line_ = observation.line;
  if (is_worker_error(event) && !is_any<DumpSignal>(event)) {
    failing_.insert(writer_of(line.origin));
  }
  if (!is_any<LauncherPresent, WorkerStarted>(event)) {
    const bool may_pass = is_any<Raised>(event) && (!has_errors_ || steps_at_trouble_);
    steps_at_trouble_ = may_pass ? std::optional(steps_.count()) : std::nullopt;
    has_errors_ = true;
    run_has_ended_ = !is_any<Restart>(event);
  }
}

void LogBuilder::count_step(const Progress& progress, std::uint32_t origin, const Line& line) {
  const std::uint32_t before = steps_.count();
  steps_.add(progress, origin);
  if (steps_.count() != before && progress.side_work == SideWork::none && !run_has_ended_) {
    plain_lines_.note_step();
  }
  if (before == 0) {
    look_for_frameworks(line.body);
  }
}

void LogBuilder::add(Event event, const Line& line, std::uint64_t number, Frequency frequency) {
  if (!is_any<UnknownAlarm, Progress>(event) || is_training_step(event)) {
    note_known(number);
  }
  if (const auto* raised = event.get<Raised>(); raised != nullptr && raised->kind.role == Role::harmless) {
    last_added_line_ = number;
    return;
  }
  Observation observation{
      .event = std::move(event), .line = number, .time = line.time, .origin = origins_.intern(line.origin)};
  last_added_line_ = number;
  if (const auto* progress = observation.event.get<Progress>()) {
    count_step(*progress, observation.origin, line);
  }
  observation.steps_so_far = steps_.count();
  compare_clocks(line);
  note_trouble(observation, line);
  if (const auto* cancelled = observation.event.get<Cancelled>(); cancelled != nullptr && cancelled->at) {
    observation.time = cancelled->at;
  }
  if (!observation.time && line.wrapper_time && is_any<Progress, Cancelled>(observation.event)) {
    observation.time = line.wrapper_time;
    by_wrappers_clock_.insert(number);
  }
  Writer& writer = writer_at(observation.origin);
  if (!is_any<Progress, Launched, TestMark>(observation.event) && !can_recur(observation.event) &&
      frequency != Frequency::rare) {
    std::uint8_t& repeats = writer.repeats[static_cast<std::size_t>(observation.event.kind())];
    if (repeats == most_repeats) {
      return;
    }
    ++repeats;
  }
  writer.show(std::nullopt);
  if (is_any<Progress, Launched>(observation.event)) {
    add_progress(std::move(observation), line.body);
    return;
  }
  if (is_quoted_as_evidence(observation.event)) {
    observation.text = quote(line.body, may_be_decisive(observation.event) ? longest_error : longest_text);
  }
  quoted_count_ += observation.text.empty() ? 0 : 1;
  if (can_recur(observation.event)) {
    // Processes without a label share one origin, and each of them may raise.
    constexpr std::size_t most_unlabelled = 64;
    last_fatal_line_ = is_fatal_error(observation.event) ? number : last_fatal_line_;
    const std::pair key(observation.origin, observation.event.kind());
    recurring_[key].add(std::move(observation), line.origin == Origin{} ? most_unlabelled : most_repeats);
    return;
  }
  if (is_alarm(observation.event) || is_any<WatchdogStuck, GroupCreated>(observation.event)) {
    observation.group = group_of_message_ = intern_group(line);
    writer.show(observation.group);
  }
  if (is_alarm(observation.event) || is_from_launcher(observation.event) ||
      is_any<TestMark, JobId>(observation.event)) {
    end_stretches();
  }
  const auto* exit = observation.event.get<WorkerExit>();
  if (is_any<Restart, TestMark, Cancelled>(observation.event) ||
      (exit != nullptr && exit->notice == WorkerExit::Notice::first_on_node)) {
    store_recurring();
    if (!is_any<Cancelled>(observation.event)) {
      ++run_;
    }
    if (is_any<Restart, TestMark>(observation.event)) {
      failing_.clear();
    }
  }
  log_.observations.push_back(std::move(observation));
}

void LogBuilder::add_progress(Observation observation, std::string_view text) {
  const auto* progress = observation.event.get<Progress>();
  // A writer's progress bars form stretches separate from its step lines, one for each kind of work.
  const std::size_t kind = progress != nullptr && progress->is_bar
                               ? event_kind_count + static_cast<std::size_t>(progress->side_work)
                               : static_cast<std::size_t>(observation.event.kind());
  const auto [place, is_new] = stretches_.try_emplace({observation.origin, kind}, Stretch{log_.observations.size()});
  Stretch& stretch = place->second;
  text = trim(text).substr(0, longest_text + 1);
  const bool follows_skip = std::exchange(stretch.follows_skip, false);
  if (!is_new) {
    Observation& earlier = log_.observations[stretch.index];
    if (progress == nullptr || earlier.line > last_fatal_line_ || !breaks_stretch(earlier, observation, follows_skip)) {
      if (progress != nullptr) {
        extend(observation, earlier, follows_skip);
      }
      if (earlier.line != observation.line) {
        by_wrappers_clock_.erase(earlier.line);
      }
      earlier = std::move(observation);
      stretch.last_text = text;
      return;
    }
    if (!progress->is_bar) {
      store_recurring();
    }
    log_.observations[stretch.index].text = clip(stretch.last_text, longest_text);
    stretch.index = log_.observations.size();
  }
  stretch.last_text = text;
  log_.observations.push_back(std::move(observation));
}

void LogBuilder::end_stretches() {
  for (const auto& [key, stretch] : std::exchange(stretches_, {})) {
    log_.observations[stretch.index].text = clip(stretch.last_text, longest_text);
  }
}

void LogBuilder::withdraw_last_error(const Origin& origin) {
  recurring_[{origins_.intern(origin), kind_of<Raised>}].withdraw_last();
}

void LogBuilder::withdraw_library_error(std::uint64_t number) {
  for (Observation& observation : std::views::reverse(log_.observations)) {
    if (observation.line < number) {
      break;
    }
    if (observation.line == number && is_any<CommError>(observation.event)) {
      observation.event = Seen{};
      observation.text = {};
      recurring_[{observation.origin, kind_of<Raised>}].withdraw_last(number);
    }
  }
}

void LogBuilder::skip_steps() {
  for (auto& [key, stretch] : stretches_) {
    stretch.follows_skip = true;
  }
}

void LogBuilder::store_recurring() {
  for (auto& [key, lines] : std::exchange(recurring_, {})) {
    lines.for_each([&](Observation& observation) { log_.observations.push_back(std::move(observation)); });
  }
}

std::vector<std::uint64_t> LogBuilder::quoted_lines() {
  std::vector<std::uint64_t> lines = transformed(log_.observations, &Observation::line);
  for (auto& [key, recurring] : recurring_) {
    recurring.for_each([&](const Observation& observation) { lines.push_back(observation.line); });
  }
  return lines;
}

void LogBuilder::compare_clocks(const Line& line) {
  if (line.time && line.wrapper_time) {
    const Duration lead = *line.wrapper_time - *line.time;
    least_wrapper_lead_ = std::min(least_wrapper_lead_.value_or(lead), lead);
    last_wrapper_lead_ = lead;
  }
}

/// A wrapper has its own time zone. Lines with both timestamps reveal the offset, if they agree on it. An offset that
/// no zone explains means that the wrapper read an old file.
void LogBuilder::convert_wrapper_times() {
  constexpr Duration allowance = std::chrono::seconds(5);
  const bool is_steady = !least_wrapper_lead_ || (last_wrapper_lead_ - *least_wrapper_lead_ < allowance &&
                                                  std::chrono::abs(last_wrapper_lead_) < widest_zone);
  for (Observation& observation : log_.observations) {
    if (observation.time && is_any<Progress, Cancelled>(observation.event) &&
        by_wrappers_clock_.contains(observation.line)) {
      observation.time =
          is_steady ? std::optional(*observation.time - least_wrapper_lead_.value_or(Duration::zero())) : std::nullopt;
    }
  }
}

Log LogBuilder::finish() && {
  end_stretches();
  store_recurring();
  convert_wrapper_times();
  add_last_words();
  std::move(plain_lines_).finish(log_);
  for (std::uint32_t origin = 0; origin < writers_.size(); ++origin) {
    if (const KeptLine& last = writers_[origin].last_dated; last.number > 0) {
      log_.observations.push_back(last.observe(origin));
    }
  }
  if (!log_.observations.empty() && last_line_.number > 0) {
    log_.observations.push_back(last_line_.observe(origins_.intern({})));
  }
  if (!std::ranges::is_sorted(log_.observations, {}, &Observation::line)) {
    std::ranges::stable_sort(log_.observations, {}, &Observation::line);
  }
  std::uint32_t steps = 0;
  for (Observation& observation : log_.observations) {
    observation.steps_so_far = steps = std::max(steps, observation.steps_so_far);
  }
  log_.observations.shrink_to_fit();
  log_.origins = std::move(origins_).take_values();
  log_.groups = std::move(groups_).take_values();
  return std::move(log_);
}

std::optional<std::uint32_t> LogBuilder::intern_group(const Line& line) {
  const bool old_frame = line.frame == Frame::torch_cpp && !line.frame_has_time;
  const std::optional<GroupRef> group = find_group_prefix(line.body, !old_frame);
  return group ? std::optional(groups_.intern(*group)) : std::nullopt;
}

}  // namespace culprit

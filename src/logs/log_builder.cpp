#include "logs/log_builder.hpp"

#include <algorithm>

namespace culprit {
namespace {

constexpr std::size_t longest_text = 240;
// A few repeats are kept, because they can differ: another peer, another communicator.
constexpr int most_repeats = 8;

bool is_quoted_as_evidence(const Event& event) {
  return !is_any<Seen, Identity, GroupCreated, Communicator, HostAddress, FailedCallSite>(event);
}

template <typename Key>
std::uint32_t intern_in(std::map<Key, std::uint32_t>& ids, std::vector<Key>& values, const Key& key) {
  const auto [place, is_new] = ids.try_emplace(key, static_cast<std::uint32_t>(values.size()));
  if (is_new) {
    values.push_back(key);
  }
  return place->second;
}

void extend(Progress& progress, std::optional<LogTime> time, const Observation& earlier) {
  const auto& before = std::get<Progress>(earlier.event);
  progress.first_step = before.first_step;
  const bool advanced = progress.step != before.step && time && earlier.time;
  progress.interval = advanced ? std::optional(*time - *earlier.time) : before.interval;
}

}  // namespace

void LogBuilder::note_writer(const Line& line, std::uint64_t number) {
  if (!trim(line.body).empty()) {
    last_line_.line = number;
    last_line_.time = line.time;
    last_line_.text = line.body.substr(0, longest_text + 1);
  }
  if (line.frame == Frame::none && line.origin == Origin{}) {
    return;
  }
  const std::uint32_t origin = intern(line.origin);
  const std::optional<std::uint32_t> group = line.frame == Frame::torch_cpp ? intern_group(line) : std::nullopt;
  if (writers_.emplace(origin, group).second) {
    log_.observations.push_back({.event = Seen{}, .line = number, .time = line.time, .origin = origin, .group = group});
  }
}

void LogBuilder::add(Event event, const Line& line, std::uint64_t number, Frequency frequency) {
  Observation observation{.event = std::move(event), .line = number, .time = line.time, .origin = intern(line.origin)};
  const bool is_progress = is_any<Progress>(observation.event);
  if (!is_progress && frequency != Frequency::rare &&
      ++repeats_[{observation.origin, observation.event.index()}] > most_repeats) {
    return;
  }
  writers_.emplace(observation.origin, std::nullopt);
  if (is_quoted_as_evidence(observation.event)) {
    observation.text = clip(trim(line.body), longest_text);
  }
  if (is_alarm(observation.event) || is_any<WatchdogStuck, GroupCreated>(observation.event)) {
    observation.group = intern_group(line);
    writers_.emplace(observation.origin, observation.group);
  }
  if (is_alarm(observation.event) || is_fatal_error(observation.event) || is_from_launcher(observation.event)) {
    open_progress_.clear();
  }
  const auto* exit = std::get_if<WorkerExit>(&observation.event);
  if (is_any<Restart>(observation.event) || (exit != nullptr && exit->notice == WorkerExit::Notice::first_on_node)) {
    writers_.clear();
    repeats_.clear();
    last_handled_error_.clear();
  }
  if (Observation* earlier = superseded_by(observation)) {
    *earlier = std::move(observation);
  } else {
    log_.observations.push_back(std::move(observation));
  }
}

Observation* LogBuilder::superseded_by(Observation& observation) {
  auto* progress = std::get_if<Progress>(&observation.event);
  const bool is_handled_error = is_any<Raised>(observation.event) && !is_fatal_error(observation.event);
  if (progress == nullptr && !is_handled_error) {
    return nullptr;
  }
  auto& latest = progress != nullptr ? open_progress_ : last_handled_error_;
  const auto [place, is_new] = latest.try_emplace(observation.origin, log_.observations.size());
  if (is_new) {
    return nullptr;
  }
  Observation& earlier = log_.observations[place->second];
  if (progress != nullptr) {
    extend(*progress, observation.time, earlier);
  }
  return &earlier;
}

Log LogBuilder::finish() && {
  if (!log_.observations.empty() && last_line_.line > 0) {
    last_line_.text = clip(trim(last_line_.text), longest_text);
    last_line_.origin = intern({});
    log_.observations.push_back(std::move(last_line_));
  }
  std::ranges::stable_sort(log_.observations, {}, &Observation::line);
  log_.observations.shrink_to_fit();
  return std::move(log_);
}

std::uint32_t LogBuilder::intern(const Origin& origin) { return intern_in(origin_ids_, log_.origins, origin); }

std::optional<std::uint32_t> LogBuilder::intern_group(const Line& line) {
  const bool old_frame = line.frame == Frame::torch_cpp && !line.frame_has_time;
  const std::optional<GroupRef> group = find_group_prefix(line.body, !old_frame);
  return group ? std::optional(intern_in(group_ids_, log_.groups, *group)) : std::nullopt;
}

}  // namespace culprit

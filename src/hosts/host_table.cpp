#include "hosts/host_table.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t longest_text = 240;
constexpr std::size_t most_devices = 256;
constexpr std::size_t most_kept = 16'384;

/// Drops the older half of a full list. Files are saved after the failure, so the newest readings matter most.
bool make_room(std::vector<Reading>& readings) {
  const bool is_full = readings.size() >= most_kept;
  readings.erase(readings.begin(), readings.begin() + (is_full ? most_kept / 2 : 0));
  return is_full;
}

/// Thins out the events that flood the log, so that a rare one stays whatever comes before and after it.
void make_room(std::vector<KernelEvent>& events) {
  constexpr std::size_t flood = 16;
  if (events.size() < most_kept) {
    return;
  }
  using Sort = std::pair<KernelEvent::Kind, std::optional<int>>;
  std::map<Sort, std::size_t> counts;
  for (const KernelEvent& event : events) {
    ++counts[{event.kind, event.code}];
  }
  const std::size_t most = std::ranges::max(counts | std::views::values);
  std::map<Sort, std::size_t> seen;
  std::erase_if(events, [&](const KernelEvent& event) {
    const Sort sort{event.kind, event.code};
    return counts[sort] * flood >= most && seen[sort]++ % 2 == 1;
  });
}

template <typename T>
std::optional<std::uint32_t> intern(std::vector<T>& known, const T& value) {
  const auto index = static_cast<std::size_t>(std::ranges::find(known, value) - known.begin());
  if (index == most_devices) {
    return std::nullopt;
  }
  if (index == known.size()) {
    known.push_back(value);
  }
  return static_cast<std::uint32_t>(index);
}

/// A failing GPU can log one Xid thousands of times a second.
bool repeats(const KernelEvent& event, const KernelEvent& earlier) {
  const auto is_soon = [](auto time, auto before) {
    return time && before ? std::chrono::abs(*time - *before) < std::chrono::seconds(10) : !time && !before;
  };
  return event.kind != KernelEvent::Kind::link_down && event.kind != KernelEvent::Kind::link_up &&
         std::tie(event.kind, event.code, event.fatal, event.bus, event.pid) ==
             std::tie(earlier.kind, earlier.code, earlier.fatal, earlier.bus, earlier.pid) &&
         is_soon(event.time, earlier.time) && is_soon(event.uptime, earlier.uptime) &&
         event.recovery() == earlier.recovery();
}

bool continues(const Reading& reading, const Reading& run) {
  constexpr int most_samples = 1'000'000;
  const std::int64_t allowance = reading.metric == Reading::Metric::clock ? run.value / 20 : 0;
  // A pause may be the time between two jobs.
  const bool is_soon = !reading.time || !run.until || *reading.time - *run.until < std::chrono::minutes(2);
  return std::abs(reading.value - run.value) <= allowance && is_soon &&
         reading.date_is_ambiguous == run.date_is_ambiguous && run.samples < most_samples;
}

}  // namespace

HostTable::Entry& HostTable::entry_for(std::string_view host) {
  const auto known = entries_.find(host);
  return known != entries_.end() ? known->second : entries_[std::string(host)];
}

void HostTable::add(KernelEvent event, const HostLine& line) {
  constexpr std::ptrdiff_t storm_width = 32;
  std::vector<KernelEvent>& events = entry_for(line.host).facts.events;
  event.time = line.time;
  event.text = clip(trim(line.text), longest_text);
  if (std::ranges::none_of(events | std::views::reverse | std::views::take(storm_width),
                           [&](const KernelEvent& earlier) { return repeats(event, earlier); })) {
    make_room(events);
    event.line = line.number;
    events.push_back(std::move(event));
  }
}

void HostTable::add(const GpuName& gpu, Reading::Metric metric, std::int64_t value, const HostLine& line, int counter) {
  Entry& entry = entry_for(line.host);
  if (const std::optional<std::uint32_t> device = intern(entry.facts.gpus, gpu)) {
    add_reading(entry, {.metric = metric, .device = *device, .counter = counter, .value = value}, line);
  }
}

void HostTable::add(const GpuName& gpu, Reading::Alert alert, bool holds, const HostLine& line) {
  add(gpu, Reading::Metric::needs_reset, holds ? 1 : 0, line, static_cast<int>(alert));
}

void HostTable::add(const GpuName& gpu, RecoveryAction action, const HostLine& line) {
  add(gpu, Reading::Alert::reset_action, action == RecoveryAction::reset, line);
  add(gpu, Reading::Alert::reboot_action, action == RecoveryAction::reboot, line);
}

void HostTable::add(std::string_view device, Reading::Metric metric, std::int64_t value, const HostLine& line) {
  Entry& entry = entry_for(line.host);
  if (const std::optional<std::uint32_t> index = intern(entry.facts.devices, clip(device, 60))) {
    add_reading(entry, {.metric = metric, .device = *index, .value = value}, line);
  }
}

void HostTable::add_reading(Entry& entry, Reading reading, const HostLine& line) {
  std::vector<Reading>& readings = entry.facts.readings;
  if (reading.value < 0) {
    return;
  }
  if (make_room(readings)) {
    entry.last_reading.clear();
  }
  reading.time = line.time;
  reading.until = line.time ? std::optional(*line.time + line.resolution) : std::nullopt;
  reading.date_is_ambiguous = line.date_is_ambiguous;
  const auto [place, is_new] =
      entry.last_reading.try_emplace({reading.metric, reading.device, reading.counter}, readings.size());
  if (!is_new && continues(reading, readings[place->second])) {
    readings[place->second].until = reading.until;
    ++readings[place->second].samples;
    return;
  }
  place->second = readings.size();
  reading.line = line.number;
  if (reading.value != 0 && reading.metric != Reading::Metric::clock) {
    reading.text = clip(trim(line.text), longest_text);
  }
  readings.push_back(std::move(reading));
}

std::vector<std::uint64_t> HostTable::event_lines() const {
  std::vector<std::uint64_t> lines;
  for (const auto& [name, entry] : entries_) {
    for (const KernelEvent& event : entry.facts.events) {
      lines.push_back(event.line);
    }
  }
  return lines;
}

std::vector<HostFacts> HostTable::finish() && {
  std::vector<HostFacts> hosts;
  hosts.reserve(entries_.size());
  for (auto& [name, entry] : entries_) {
    entry.facts.name = clip(name, 100);
    entry.facts.readings.shrink_to_fit();
    hosts.push_back(std::move(entry.facts));
  }
  return hosts;
}

}  // namespace culprit

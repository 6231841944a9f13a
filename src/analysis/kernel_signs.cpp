// The signs in the hosts' kernel logs.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "analysis/kernel_clock.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;
using Kind = HostSign::Kind;
using When = HostSign::When;
using Logged = KernelEvent::Kind;

std::optional<HostSign> describe(const KernelEvent& event) {
  const int code = event.code.value_or(0);
  switch (event.kind) {
    case Logged::xid: {
      const std::optional<Kind> kind = kind_of_xid(code, event.fatal);
      return kind ? std::optional(HostSign{.kind = *kind, .what = "logged " + name_xid(code)}) : std::nullopt;
    }
    case Logged::switch_error:
      return HostSign{.kind = Kind::switch_error, .what = fmt::format("logged a fatal NVSwitch error (SXid {})", code)};
    case Logged::link_down:
      return HostSign{.kind = Kind::link_down, .what = fmt::format("lost the network link of {}", event.device)};
    case Logged::blocked_task:
      return HostSign{.kind = Kind::blocked, .what = "had a task hung in the kernel"};
    case Logged::lockup:
      return HostSign{.kind = Kind::blocked, .what = "had a CPU stuck in the kernel"};
    case Logged::storage_error:
      return HostSign{.kind = Kind::blocked, .what = "logged trouble with a network file system"};
    case Logged::boot:
      return HostSign{.kind = Kind::reboot, .what = "rebooted"};
    case Logged::oom_kill:
    case Logged::link_up:
      break;
  }
  return std::nullopt;
}

/// Every boot logs its links as down before they come up.
bool is_part_of_boot(const KernelEvent& event, std::optional<LogTime> booted) {
  constexpr Duration boot_time = chrono::minutes(5);
  return event.uptime ? *event.uptime < boot_time
                      : booted && event.time && chrono::abs(*event.time - *booted) < boot_time;
}

class SignFinder {
 public:
  SignFinder(const HostView& view, const HostFile& file) : view_(view), file_(file), clock_(view, *file.facts) {}

  /// Returns how many events of this file could have fitted a zone by chance.
  std::size_t add_signs(std::vector<HostSign>& signs) {
    const std::span<const KernelEvent> events = file_.facts->events;
    std::optional<LogTime> booted;
    for (std::size_t index = 0; index < events.size(); ++index) {
      const KernelEvent& event = events[index];
      booted = event.kind == Logged::boot ? event.time : booted;
      std::optional<HostSign> sign = describe(event);
      const bool was_down =
          event.kind == Logged::link_down && !down_.insert(event.device).second && contains(event.text, "Cable");
      if (event.kind == Logged::link_up) {
        down_.erase(event.device);
      }
      if (!sign || view_.is_foreign(event.bus) || was_down ||
          (event.kind == Logged::link_down && is_part_of_boot(event, booted))) {
        continue;
      }
      sign->rank = view_.owner(event.bus, event.pid);
      sign->host =
          sign->rank && view_.job.host_of(*sign->rank) != nullptr ? view_.job.host_of(*sign->rank) : &view_.host;
      sign->gpu = event.bus;
      sign->source = {file_.file, event.line, event.time, event.text};
      if (place(event, events.subspan(index + 1), *sign)) {
        signs.push_back(std::move(*sign));
      }
    }
    return candidates_.size();
  }

 private:
  /// In a container the job's pids are not the kernel's, and nothing can be told by them.
  bool is_of_another_process(const KernelEvent& event) const {
    const Host& host = view_.host;
    return event.pid && without_domain(host.name) == without_domain(host.node) &&
           std::ranges::all_of(host.ranks, [&](Rank rank) {
             return view_.job.ranks[rank].pid && view_.job.ranks[rank].pid != event.pid;
           });
  }

  /// A collective cannot finish over a dead link, so one that the job outlived was not its own. Nor, as a rule, is an
  /// Ethernet port that no RDMA driver runs.
  bool is_beside_the_point(const KernelEvent& event, LogTime time) const {
    constexpr Duration slack = chrono::seconds(30);
    return (view_.onset && is_later(view_.onset->earliest - slack, time)) ||
           (contains(event.text, "NIC Link") && view_.job.find<PeerError>() == nullptr);
  }

  /// Whether a tool saw this GPU, which had fallen off the bus, well after that.
  bool came_back(const KernelEvent& event) const {
    constexpr int fell_off_the_bus = 79;
    return event.code == fell_off_the_bus && std::ranges::any_of(view_.host.files, [&](const HostFile& file) {
             return std::ranges::any_of(file.facts->readings, [&](const Reading& reading) {
               return reading.is_of_gpu() && reading.metric != Reading::Metric::lost &&
                      file.facts->gpus[reading.device].bus == event.bus && reading.until &&
                      is_later(*reading.until - chrono::minutes(1), event.time) && view_.onset &&
                      is_later(reading.until, view_.onset->latest);
             });
           });
  }

  /// False where the event is no news.
  bool place(const KernelEvent& event, std::span<const KernelEvent> later, HostSign& sign) {
    const auto follows = [&](auto holds) { return std::ranges::any_of(later, holds); };
    const bool is_grave = sign.kind <= Kind::switch_error;
    sign.recovered = event.kind == Logged::link_down && follows([&](const KernelEvent& next) {
                       return next.kind == Logged::link_up && next.device == event.device;
                     });
    const bool rebooted = (is_grave || sign.kind == Kind::link_down) &&
                          follows([](const KernelEvent& next) { return next.kind == Logged::boot; });
    const std::optional<LogTime> time = clock_.time_of(event);
    if (!time || (!view_.onset && !view_.host.first_stamp)) {
      return !rebooted && (is_grave || (sign.kind == Kind::link_down && !sign.recovered));
    }
    std::optional<When> when = place_in_job(view_, *time);
    sign.zone_shift = clock_.shift();
    // An old fault is often followed by a reboot, and then the simpler story is that the two zones are the same.
    if (!when && !clock_.is_set() && view_.onset && sign.kind <= Kind::link_down && !came_back(event) &&
        chrono::abs(*time - view_.onset->latest) < widest_zone) {
      candidates_.insert(time->seconds_into_year() / 60);
      if (const std::optional<Duration> zone = clock_.fit_zone(event)) {
        const bool is_doubtful =
            (rebooted && *zone < Duration::zero()) || sign.recovered || is_of_another_process(event);
        when = is_doubtful ? When::unplaced : When::onset;
        sign.zone_shift = *zone;
        sign.zone_guessed = true;
      } else if (is_grave && !rebooted && *time - view_.onset->noticed > Duration::zero()) {
        when = When::unplaced;
      }
    }
    constexpr int contained_error = 94;
    if (when &&
        ((view_.host.ranks.empty() && !sign.rank) || (event.code == contained_error && is_of_another_process(event)))) {
      when = When::unplaced;
    }
    if (when && event.kind == Logged::link_down &&
        is_beside_the_point(event, *time - (sign.zone_shift - clock_.shift()))) {
      when = std::max(*when, When::nearby);
    }
    sign.when = when.value_or(When::unplaced);
    return when && (sign.counts() || sign.kind <= Kind::link_down);
  }

  const HostView& view_;
  const HostFile& file_;
  KernelClock clock_;
  std::set<std::string_view> down_;  ///< A port with no cable says so again and again.
  std::set<int> candidates_;         ///< By the minute: one fault logs several lines.
};

}  // namespace

void add_kernel_signs(const std::vector<HostView>& views, std::vector<HostSign>& signs) {
  constexpr double most_chance = 0.1;
  double chance = 0;
  for (const HostView& view : views) {
    std::size_t candidates = 0;
    for (const HostFile& file : view.host.files) {
      candidates = std::max(candidates, SignFinder(view, file).add_signs(signs));
    }
    chance += view.onset ? static_cast<double>(candidates) * chance_of_fitting(*view.onset) : 0;
  }
  for (HostSign& sign : signs) {
    sign.when = sign.zone_guessed && chance > most_chance ? When::unplaced : sign.when;
  }
}

}  // namespace culprit

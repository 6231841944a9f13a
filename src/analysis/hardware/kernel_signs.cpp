// The signs in the hosts' kernel logs.

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "analysis/hardware/kernel_clock.hpp"
#include "analysis/hardware/xids.hpp"
#include "timeline/zones.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;
using Kind = HostSign::Kind;
using When = HostSign::When;
using Logged = KernelEvent::Kind;

std::optional<HostSign> describe(const KernelEvent& event) {
  const int code = event.code.value_or(0);
  switch (event.kind) {
    case Logged::xid:
      if (const std::optional<RecoveryAction> action = event.recovery()) {
        return sign_of_recovery(*action, "Xid 154");
      }
      return sign_of_xid(code, event.fatal, "logged");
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

/// What a kernel log goes on to tell after an event.
class LaterEvents {
 public:
  explicit LaterEvents(std::span<const KernelEvent> events) {
    for (const KernelEvent& event : events) {
      if (event.kind == Logged::boot) {
        last_boot_ = &event;
      } else if (event.kind == Logged::link_up) {
        last_up_[event.device] = &event;
      }
    }
  }

  bool has_reboot(const KernelEvent& after) const { return last_boot_ != nullptr && last_boot_ > &after; }

  bool has_link_up(const KernelEvent& down) const {
    const auto up = last_up_.find(down.device);
    return up != last_up_.end() && up->second > &down;
  }

 private:
  const KernelEvent* last_boot_ = nullptr;
  std::map<std::string_view, const KernelEvent*> last_up_;
};

class SignFinder {
 public:
  SignFinder(const HostView& view, const HostFile& file)
      : view_(view), file_(file), clock_(view, *file.facts), later_(file.facts->events) {}

  /// Returns how many events of this file could have fitted a zone by chance.
  std::size_t add_signs(std::vector<HostSign>& signs) {
    std::optional<LogTime> booted;
    for (const KernelEvent& event : file_.facts->events) {
      booted = event.kind == Logged::boot ? event.time : booted;
      std::optional<HostSign> sign = describe(event);
      const bool was_down =
          event.kind == Logged::link_down && !down_.insert(event.device).second && event.tells_of_cable();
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
      sign->source = {.file = file_.file, .line = event.line, .time = event.time, .text = LineText(event.text)};
      sign->recovered = event.kind == Logged::link_down && later_.has_link_up(event);
      if (const std::optional<When> when = place(event, *sign)) {
        sign->when = *when;
        signs.push_back(std::move(*sign));
      }
    }
    return candidates_.size();
  }

 private:
  /// Always false in a container, where the job's pids are not the kernel's.
  bool is_of_another_process(const KernelEvent& event) const {
    const Host& host = view_.host;
    return event.pid && without_domain(host.name) == without_domain(host.node) &&
           std::ranges::all_of(host.ranks, [&](Rank rank) {
             return view_.job.ranks[rank].pid && view_.job.ranks[rank].pid != event.pid;
           });
  }

  /// Whether a link failure is irrelevant. If the job ran on after it, the job was not using that link. An Ethernet
  /// port with no RDMA driver is usually irrelevant too.
  bool is_beside_the_point(const KernelEvent& event, LogTime time) const {
    constexpr Duration slack = chrono::seconds(30);
    return (view_.onset && is_later(view_.onset->earliest - slack, time)) ||
           (event.is_of_plain_ethernet() && view_.job.find<PeerError>() == nullptr);
  }

  /// Whether a tool saw this GPU, which had fallen off the bus, well after that.
  bool came_back(const KernelEvent& event) const {
    return event.code == xid_fell_off_the_bus && std::ranges::any_of(view_.host.files, [&](const HostFile& file) {
             return std::ranges::any_of(file.facts->readings, [&](const Reading& reading) {
               return reading.is_of_gpu() && reading.metric != Reading::Metric::lost &&
                      reading.metric != Reading::Metric::needs_reset &&
                      file.facts->gpus[reading.device].bus == event.bus && reading.until &&
                      is_later(*reading.until - chrono::minutes(1), event.time) && view_.onset &&
                      is_later(reading.until, view_.onset->latest);
             });
           });
  }

  /// For an event that lies outside the job unless the kernel's zone is another.
  std::optional<When> place_in_other_zone(const KernelEvent& event, LogTime time, HostSign& sign) {
    if (clock_.is_set() || !view_.onset || !sign.is_lead() || came_back(event) ||
        chrono::abs(time - view_.onset->latest) >= widest_zone) {
      return std::nullopt;
    }
    candidates_.insert(time.seconds_into_year() / 60);
    const bool rebooted = later_.has_reboot(event);
    const std::optional<Duration> zone = clock_.fit_zone(event);
    if (!zone) {
      const bool may_be_ahead = sign.is_grave() && !rebooted && is_later(time, view_.onset->noticed);
      return may_be_ahead ? std::optional(When::unplaced) : std::nullopt;
    }
    sign.zone_shift = *zone;
    sign.zone_guessed = true;
    // An old fault is often followed by a reboot, and then the simpler story is that the two zones are the same.
    const bool is_doubtful = (rebooted && *zone < Duration::zero()) || sign.recovered || is_of_another_process(event);
    return is_doubtful ? When::unplaced : When::onset;
  }

  /// Downgrades `when` if the event's host, process or link does not seem to be the job's.
  When weaken(When when, const KernelEvent& event, LogTime logged, const HostSign& sign) const {
    if ((view_.host.ranks.empty() && !sign.rank) ||
        (is_contained_xid(event.code.value_or(0)) && is_of_another_process(event))) {
      return When::unplaced;
    }
    const LogTime time = logged + clock_.shift() - sign.zone_shift;
    return event.kind == Logged::link_down && is_beside_the_point(event, time) ? std::max(when, When::nearby) : when;
  }

  /// When the event happened, relative to the job. Nothing if it is not worth reporting.
  std::optional<When> place(const KernelEvent& event, HostSign& sign) {
    const std::optional<LogTime> time = clock_.time_of(event);
    if (!time || (!view_.onset && !view_.host.first_stamp)) {
      const bool may_last = sign.is_lead() && !sign.recovered && !later_.has_reboot(event);
      return may_last ? std::optional(When::unplaced) : std::nullopt;
    }
    sign.zone_shift = clock_.shift();
    std::optional<When> when = place_in_job(view_, *time);
    when = when ? when : place_in_other_zone(event, *time, sign);
    sign.time = *time + clock_.shift() - sign.zone_shift;
    when = when ? std::optional(weaken(*when, event, *time, sign)) : std::nullopt;
    return when <= When::span || sign.is_lead() ? when : std::nullopt;
  }

  const HostView& view_;
  const HostFile& file_;
  KernelClock clock_;
  LaterEvents later_;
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

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace culprit {

using Duration = std::chrono::milliseconds;

/// Time on a GPU's own clock. It is narrow because every operation of every rank has one.
using GpuTime = std::chrono::duration<std::int32_t, std::micro>;

/// A time in a dump: since 1970, by the clock of the host that wrote it.
using EpochTime = std::chrono::sys_time<std::chrono::nanoseconds>;

/// The year 2100. Anything later is damage.
constexpr EpochTime latest_time{std::chrono::seconds(4'102'444'800)};

/// A time in a log: local to its host, in whole seconds, and with no year, because PyTorch prints none.
/// The fraction of a C++ stamp is dropped: it comes from another clock than its seconds.
class LogTime {
 public:
  /// Nothing if the fields are no date.
  static std::optional<LogTime> from_fields(std::int64_t month, std::int64_t day, std::int64_t hour,
                                            std::int64_t minute, std::int64_t second);
  static LogTime from_utc(EpochTime time);
  /// From the start of a leap year, and round it.
  explicit LogTime(std::int64_t seconds);

  std::int32_t seconds_into_year() const { return seconds_into_year_; }

  /// The shorter way round the year, so that a job may run over New Year.
  Duration operator-(LogTime earlier) const;
  LogTime operator-(Duration duration) const;
  LogTime operator+(Duration duration) const { return *this - (Duration::zero() - duration); }
  bool operator==(const LogTime&) const = default;

  /// "12-25 03:22:41".
  std::string to_string() const;

 private:
  std::int32_t seconds_into_year_;
};

/// False also where either time is unknown.
inline bool is_later(std::optional<LogTime> time, std::optional<LogTime> than) {
  return time && than && *time - *than > Duration::zero();
}

/// Of two times, the one that is known, or else the earlier.
inline std::optional<LogTime> earlier_of(std::optional<LogTime> a, std::optional<LogTime> b) {
  return !a || is_later(a, b) ? b : a;
}

inline std::optional<LogTime> later_of(std::optional<LogTime> a, std::optional<LogTime> b) {
  return !a || is_later(b, a) ? b : a;
}

/// 1 for "Jan".
std::optional<std::int64_t> month_number(std::string_view name);

/// What is left of a difference between two clocks once any time zone is taken out: within 7.5 minutes of zero.
Duration without_zone(Duration difference);

/// The same, but a difference of up to `least_zone` stands as it is.
inline Duration without_zone_beyond(Duration difference, Duration least_zone) {
  return std::chrono::abs(difference) > least_zone ? without_zone(difference) : difference;
}

/// The part that without_zone() takes out.
inline Duration zone_in(Duration difference) { return difference - without_zone(difference); }

/// "14 s", "10 min", "5 h 2 min".
std::string describe(Duration duration);

}  // namespace culprit

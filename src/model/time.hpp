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

/// The year 2100. Any later time is corrupt.
constexpr EpochTime latest_time{std::chrono::seconds(4'102'444'800)};

/// A time in a log: local to its host, and in whole seconds. It may lack a year, since PyTorch prints none.
/// Fractions of a second in C++ log lines are dropped, because they come from a different clock than the seconds.
class LogTime {
 public:
  /// Nothing if there is no such day. A year outside this century counts as unknown.
  static std::optional<LogTime> from_date(std::optional<std::int64_t> year, std::int64_t month, std::int64_t day);
  static LogTime from_utc(EpochTime time);

  /// As a digest holds it: the year, or 0, times the length of a leap year, plus the seconds into a leap year.
  static LogTime from_stored(std::int64_t number);
  std::int64_t to_stored() const;

  bool has_year() const { return seconds_ >= longest_year.count(); }
  std::int32_t seconds_into_year() const;

  /// If the time has no year, gives it the year that puts it nearest to `other`.
  LogTime in_year_near(LogTime other) const;

  /// If the time has no year, gives it the last year in which it could have been logged to a file written at `written`.
  LogTime in_year_before(LogTime written) const;

  /// The digits of the stamp, as if they were UTC. Only for a time with a year.
  std::chrono::sys_seconds as_utc() const;

  /// If a year is missing, takes the shorter way round the calendar, so that a job may run over New Year.
  Duration operator-(LogTime earlier) const {
    const std::chrono::seconds plain(std::int64_t{seconds_} - earlier.seconds_);
    const bool needs_no_calendar =
        has_year() == earlier.has_year() && (has_year() || std::chrono::abs(plain) < std::chrono::days(1));
    return needs_no_calendar ? plain : since_in_nearest_year(earlier);
  }
  LogTime operator-(Duration duration) const;
  LogTime operator+(Duration duration) const { return *this - (Duration::zero() - duration); }
  bool operator==(LogTime other) const { return *this - other == Duration::zero(); }

  /// "12-25 03:22:41".
  std::string to_string() const;

  /// "2026-12-25T03:22:41". Only for a time with a year.
  std::string to_iso() const;

 private:
  static constexpr std::chrono::seconds longest_year = std::chrono::days(366);

  explicit LogTime(std::chrono::sys_seconds time);
  LogTime in_year(std::chrono::year year) const;
  std::chrono::seconds since_in_nearest_year(LogTime earlier) const;

  std::uint32_t seconds_;  ///< Since 1972, a leap year, which stands for an unknown one.
};

/// False also where either time is unknown.
inline bool is_later(std::optional<LogTime> one, std::optional<LogTime> than) {
  return one && than && *one - *than > Duration::zero();
}

/// Of two times, the one that is known, or else the earlier.
inline std::optional<LogTime> earlier_of(std::optional<LogTime> a, std::optional<LogTime> b) {
  return !a || is_later(a, b) ? b : a;
}

inline std::optional<LogTime> later_of(std::optional<LogTime> a, std::optional<LogTime> b) {
  return !a || is_later(b, a) ? b : a;
}

/// "14 s", "10 min", "5 h 2 min".
std::string describe(Duration duration);

}  // namespace culprit

#include "timeline/table_dates.hpp"

#include <chrono>
#include <cmath>

#include "timeline/stamp.hpp"
#include "util/regex.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace chrono = std::chrono;

/// "46027.4167": days since 30 December 1899.
std::optional<TableDate> read_serial(std::string_view cell) {
  static const Regex shape(R"(^([4-6]\d{4})[.,](\d{1,12})\d*$)");
  const auto groups = shape.find(cell);
  if (!groups) {
    return std::nullopt;
  }
  const double part = static_cast<double>(parse_integer((*groups)[2]).value_or(0)) /
                      std::pow(10.0, static_cast<double>((*groups)[2].size()));
  const chrono::sys_days day =
      chrono::sys_days(chrono::year(1899) / 12 / 30) + chrono::days(parse_integer((*groups)[1]).value_or(0));
  return TableDate{
      LogTime::from_utc(day + chrono::round<Duration>(chrono::duration<double, chrono::days::period>(part)))};
}

std::optional<std::int64_t> month_named(std::string_view name) {
  constexpr std::string_view months = "jan feb mar apr may jun jul aug sep oct nov dec";
  const std::size_t place = name.size() >= 3 ? months.find(lower_case(name.substr(0, 3))) : std::string_view::npos;
  return place != std::string_view::npos ? std::optional(static_cast<std::int64_t>(place / 4) + 1) : std::nullopt;
}

std::optional<TableDate> read_day(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "/.-, ");
  if (parts.size() != 3) {
    return std::nullopt;
  }
  const bool year_leads = parts[0].size() == 4 && is_digit(parts[0].front());
  const std::int64_t year = parse_integer(parts[year_leads ? 0 : 2]).value_or(0);
  std::string_view month = parts[year_leads ? 1 : 0];
  std::string_view day = parts[year_leads ? 2 : 1];
  // The countries that write dots put the day first.
  const bool is_order_known = year_leads || contains(text, ".") || month_named(month) || month_named(day);
  if (month_named(day) || parse_integer(month) > 12 || (!year_leads && contains(text, ".") && !month_named(month))) {
    std::swap(month, day);
  }
  const std::int64_t month_number = month_named(month).value_or(parse_integer(month).value_or(0));
  const std::int64_t day_number = parse_integer(day).value_or(0);
  const auto date = LogTime::from_date(year < 100 ? year + 2000 : year, month_number, day_number);
  if (!date) {
    return std::nullopt;
  }
  return TableDate{.time = *date, .is_ambiguous = !is_order_known && day_number <= 12 && day_number != month_number};
}

/// How far a time moves if its day and month change places.
Duration swap_of(LogTime time) {
  const chrono::sys_days day = chrono::floor<chrono::days>(time.as_utc());
  const chrono::year_month_day date(day);
  const chrono::year_month_day swapped(date.year(), chrono::month(static_cast<unsigned>(date.day())),
                                       chrono::day(static_cast<unsigned>(date.month())));
  return swapped.ok() ? Duration(chrono::sys_days(swapped) - day) : Duration::zero();
}

std::optional<LogTime> find_end_of_job(const std::vector<FileFacts>& files) {
  std::optional<LogTime> end;
  for (const FileFacts& facts : files) {
    if (facts.dump && facts.dump->traits.newest) {
      end = later_of(end, LogTime::from_utc(*facts.dump->traits.newest));
    }
    for (std::size_t index = 0; facts.log && index < facts.log->observations.size(); ++index) {
      end = later_of(end, facts.log->observations[index].time);
    }
  }
  return end;
}

}  // namespace

std::optional<TableDate> read_table_date(std::string_view cell) {
  static const Regex shape(R"(^(.{6,20}?)[ T,]+(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([AaPp])\.?[Mm]\.?)?$)");
  const auto groups = shape.find(cell);
  if (!groups) {
    const std::optional<Stamp> stamp = find_stamp(cell);
    return stamp ? std::optional(TableDate{stamp->time}) : read_serial(cell);
  }
  std::optional<TableDate> date = read_day((*groups)[1]);
  if (!date) {
    return std::nullopt;
  }
  const auto number = [&](std::size_t group) { return parse_integer(groups->at(group)).value_or(0); };
  const std::string half = lower_case((*groups)[5]);
  const std::int64_t hour = half.empty() ? number(2) : (number(2) % 12) + (half == "p" ? 12 : 0);
  date->time = date->time + (chrono::hours(hour) + chrono::minutes(number(3)) + chrono::seconds(number(4)));
  date->resolution = chrono::seconds((*groups)[4].empty() ? 59 : 0);
  return date;
}

void settle_day_order(std::vector<FileFacts>& files) {
  std::vector<Reading*> ambiguous;
  for (FileFacts& facts : files) {
    for (HostFacts& host : facts.hosts) {
      for (Reading& reading : host.readings) {
        if (reading.date_is_ambiguous && reading.time && reading.until) {
          ambiguous.push_back(&reading);
        }
      }
    }
  }
  const std::optional<LogTime> end = ambiguous.empty() ? std::nullopt : find_end_of_job(files);
  for (Reading* reading : ambiguous) {
    const Duration swap = swap_of(*reading->time);
    if (end && chrono::abs((*reading->time + swap) - *end) < chrono::abs(*reading->time - *end)) {
      reading->time = *reading->time + swap;
      reading->until = *reading->until + swap;
    }
  }
}

}  // namespace culprit

// Dates, years and zones.
#include "timeline/stamp.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using namespace std::chrono_literals;

LogTime at(std::string_view text) { return find_stamp(text).value().time; }

TEST(Stamps, AreReadInEverySpelling) {
  const LogTime expected = at("2026-01-05 10:00:07");
  EXPECT_EQ(expected.to_string(), "01-05 10:00:07");
  for (const char* text : {"2026-01-05T10:00:07,123", "2026/01/05 10:00:07", "run-20260105_100007-x",
                           "[Mon Jan  5 10:00:07 2026]", "Jan 5 10:00:07 node1"}) {
    EXPECT_EQ(at(text), expected) << text;
  }
  EXPECT_EQ(find_stamp("2026-01-05T10:00:07+05:30").value().zone, 330min);
  EXPECT_EQ(find_stamp("2026-01-05 10:00:07 UTC").value().zone, 0min);
  for (const char* text : {"2026-02-29 10:00:07", "2026-01-05 24:00:00", "2026-13-05 10:00:00", "2026-01-05"}) {
    EXPECT_FALSE(find_stamp(text)) << text;
  }
}

TEST(Stamps, CountALeapDayOnlyWhereThereIsOne) {
  EXPECT_EQ(at("2026-03-01 00:01:00") - at("Feb 28 23:59:00"), 2min);
  EXPECT_EQ(at("2028-03-01 00:01:00") - at("Feb 28 23:59:00"), 24h + 2min);
  EXPECT_EQ(at("Mar 1 00:01:00") - at("Feb 28 23:59:00"), 2min);
  EXPECT_EQ(at("Mar 1 00:01:00") - at("Feb 29 23:59:00"), 2min);
  EXPECT_EQ(at("Jan 1 00:01:00") - at("Dec 31 23:59:00"), 2min);
  EXPECT_EQ(at("2027-01-05 10:00:00") - at("2026-01-05 10:00:00"), 365 * 24h);
  EXPECT_EQ((at("Mar 1 00:01:00") - 2min).to_string(), "02-28 23:59:00");
}

TEST(Stamps, AreStoredSoThatTheFirstReleaseReadsTheTime) {
  const LogTime time = at("2026-03-01 00:01:00");
  EXPECT_EQ(LogTime::from_stored(time.to_stored()).as_utc(), time.as_utc());
  EXPECT_EQ(time.to_stored() % (366L * 86'400), at("Mar 1 00:01:00").to_stored());
}

TEST(Stamps, TakeTheirYearFromTheLinesAroundThem) {
  const std::string log =
      "2028-02-29 23:50:00 step 1/9 loss 2\n" + replaced(timeouts({0}), "E105 10:10:00", "E301 00:05:00");
  EXPECT_EQ(analyze_log(log).timeline.stuck_since, "02-29 23:55:00");
}

TEST(TypedTimes, MayLeaveOutTheClockAndCarryAZone) {
  EXPECT_EQ(parse_time("2026-01-05").value().clock, at("2026-01-05 00:00:00").as_utc());
  EXPECT_EQ(parse_time("2026-01-05 03:10").value().clock, at("2026-01-05 03:10:00").as_utc());
  EXPECT_EQ(parse_time("2026-01-05T03:10:09 UTC-5").value().zone, -5h);
  EXPECT_EQ(parse_zone("+0530"), 330min);
  EXPECT_FALSE(parse_time("2026-01-05 3 o'clock"));
  EXPECT_FALSE(parse_zone("Europe/Paris"));
}

}  // namespace
}  // namespace culprit::test

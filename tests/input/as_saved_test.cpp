// Files as spreadsheets, Windows and web pages leave them.
#include <gmock/gmock.h>

#include "gate/baseline.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "timeline/table_dates.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

using testing::HasSubstr;

std::string pasted(const std::string& text) { return replaced(text, " ", "\xC2\xA0"); }

std::string as_utf16(std::string_view text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) {
    wide += {c, '\0'};
  }
  return wide;
}

/// Heat slows the second GPU from 09:51 to 09:58.
std::string gpu_table(const std::string& day = "2026/01/05") {
  std::string csv = "timestamp, pci.bus_id, power.draw [W], clocks.current.sm [MHz], clocks_event_reasons.active\n";
  for (int minute = 51; minute < 59; ++minute) {
    csv += fmt::format(
        "{0} 09:{1}:00.100, 00000000:07:00.0, 390.25 W, 1410 MHz, 0x0000000000000000\n"
        "{0} 09:{1}:00.100, 00000000:0F:00.0, 260.50 W, 990 MHz, 0x0000000000000060\n",
        day, minute);
  }
  return csv;
}

std::vector<std::string> slow_gpus(const std::string& table) {
  std::vector<std::string> notes;
  for (const Straggler& straggler : analyze_stuck_job({{"node2/gpu.csv", table}}).stragglers) {
    notes.push_back(fmt::format("{}: {}", straggler.party.rank.value_or(-1), join(straggler.notes, " ")));
  }
  return notes;
}

TEST(GpuTable, ReadsAsTheCleanOneAfterASpreadsheet) {
  const std::string clean = gpu_table();
  const std::vector<std::string> expected = slow_gpus(clean);
  ASSERT_THAT(expected, testing::ElementsAre(testing::StartsWith("3: ")));
  const auto quoted = [](const std::string& text, const char* end) {
    const std::string rows = "\"" + replaced(text, "\n", fmt::format("\"{}\n\"", end));
    return rows.substr(0, rows.size() - 1);
  };
  const std::string semicolons = replaced(clean, ", ", ";");
  for (const std::string& table :
       {semicolons, replaced(clean, ", ", "\t"), quoted(replaced(clean, ",", "\",\""), ""), quoted(clean, ";;"),
        "sep=;\r\nGPUs\r\n" + replaced(semicolons, "\n", ";\r\n"), replaced(clean, "\n", "\r"), pasted(clean),
        as_utf16(replaced(clean, ", ", "\t")), replaced(replaced(semicolons, ".25", ",25"), "1410", "1.410"),
        replaced(replaced(clean, "390.25 W", "\"390,25 W\""), "1410 MHz", "\"1,410\""),
        "TIMESTAMP,Pci.Bus Id,POWER,CLOCKS.SM [MHZ],Clocks Event Reasons.Active" + clean.substr(clean.find('\n'))}) {
    EXPECT_EQ(slow_gpus(table), expected) << table;
  }
}

TEST(GpuTable, ItsDatesCountInAnySpelling) {
  const std::vector<std::string> expected = slow_gpus(gpu_table());
  for (const char* day : {"1/5/2026", "05/01/2026", "05.01.26", "5-Jan-2026", "2026-1-5"}) {
    EXPECT_EQ(slow_gpus(gpu_table(day)), expected) << day;
    EXPECT_EQ(slow_gpus(replaced(gpu_table(day), ":00.100", "")), expected) << day;
  }
  for (const char* another_day : {"1/3/2026", "03/01/2026", "01.05.26", "13/01/2026", "3-Jan-2026"}) {
    EXPECT_THAT(slow_gpus(gpu_table(another_day)), testing::IsEmpty()) << another_day;
  }
}

TEST(TableDate, HasItsClockInAnyForm) {
  for (const char* cell : {"2026/12/25 18:45:00.357", "12/25/2026 6:45 PM", "25.12.2026 18:45:00,357", "46381.78125",
                           "Dec 25, 2026 6:45:00 p.m.", "2026-12-25T18:45:00Z", "Fri Dec 25 18:45:00 2026"}) {
    const std::optional<TableDate> date = read_table_date(cell);
    EXPECT_EQ(date ? date->time.to_string() : "", "12-25 18:45:00") << cell;
  }
  EXPECT_EQ(read_table_date("12/25/2026 12:05 AM")->time.to_string(), "12-25 00:05:00");
  EXPECT_FALSE(read_table_date("45:45.4"));
}

TEST(NoBreakSpaces, HideNoErrorInTheMiddleOfALargeLog) {
  const ScratchFolder site(Files{{"site.json", R"({"patterns": [
      {"name": "shard", "contains": "gave up on shard", "cause": "exception", "fatal": true}]})"}});
  const std::string error = pasted("[rank2]: the loader gave up on shard 17\n");
  // The larger is scanned on several threads.
  for (const std::size_t size : {200'000, 900'000}) {
    const std::string log = banners(0, 3, 4) + chatter(size) + error + chatter(size) + timeouts({0, 1, 3});
    EXPECT_THAT(verdict_of(analyze_files({{"job.log", log}}, {.pattern_files = {site.path() / "site.json"}})),
                HasSubstr("exception 2"));
  }
}

TEST(NoBreakSpaces, HideNothingInAHostsFiles) {
  const std::string routine = chatter(300'000);
  const std::string lost =
      "==============NVSMI LOG==============\nTimestamp : Mon Jan  5 10:12:00 2026\nGPU 00000000:0F:00.0\n"
      "    Product Name : GPU is lost\n";
  const std::string kernel_log = routine + dmesg("10:00:01", xid(79)) + routine;
  for (const std::string& text : {kernel_log, lost}) {
    EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/saved.txt", pasted(text)}})), "gpu_fault 3");
  }
}

template <typename Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::string patterns_refusal(const std::string& text) {
  const ScratchFolder folder(Files{{"site.json", text}});
  return refusal_of([&] { analyze_stuck_job({}, {.pattern_files = {folder.path() / "site.json"}}); });
}

TEST(PatternsFile, IsRefusedWithItsCauseAndLine) {
  const std::string start = "{\"patterns\": [\n  {\"name\": \"a[,\", \"contains\": [\"x\", \"y\"], \"role\": \"wait\"}";
  EXPECT_EQ(patterns_refusal(start + "\n]}"), "");
  EXPECT_EQ(patterns_refusal(as_utf16(start + "\r\n]}")), "");
  EXPECT_THAT(patterns_refusal(start + ",\n]}"), HasSubstr("line 2 has a trailing comma"));
  EXPECT_THAT(patterns_refusal(start + "\n"), HasSubstr("it ends on line 2"));
  EXPECT_THAT(patterns_refusal(start + ",\n\n  {\"name\": \"b\"}]}"), HasSubstr("line 4, pattern 2: it needs"));
  EXPECT_THAT(patterns_refusal(start + ",\n  {'name': 1}]}"), HasSubstr("line 3: invalid literal"));
}

TEST(Baseline, IsRefusedWithItsCauseAndLine) {
  const auto refusal = [](const std::string& entries) {
    return refusal_of([&] {
      parse_baseline("{\"culprit_baseline\": 1,\n\"failures\": [\n{\"fingerprint\": \"a\"}" + entries + "\n]}",
                     "b.json");
    });
  };
  EXPECT_EQ(refusal(""), "");
  EXPECT_THAT(refusal(","), HasSubstr("line 3 has a trailing comma"));
  EXPECT_THAT(refusal(",\n{\"job\": \"x\"}"), HasSubstr("line 4: key 'fingerprint' not found"));
}

TEST(HostMap, IsReadAsSavedOrRefusedWithItsCauseAndLine) {
  const auto outcome = [](const std::string& map) {
    const ScratchFolder folder(Files{{"map", map}});
    Files files = stuck_job("llm-worker-0", "llm-worker-1");
    files["llm-worker-1/dmesg.txt"] = dmesg("10:00:01", xid(79));
    std::string plan;
    const std::string refusal =
        refusal_of([&] { plan = plan_of(analyze_files(files, {.host_map = folder.path() / "map"}).plan); });
    return plan + refusal;
  };
  for (const std::string& map : {as_utf16("llm-worker-1\tgpu-b7\r\n"), pasted("llm-worker-1 gpu-b7"),
                                 std::string("\xEF\xBB\xBF\"llm-worker-1\";\"gpu-b7\";\r\n")}) {
    EXPECT_EQ(outcome(map), "drain_host yes, drain gpu-b7") << map;
  }
  EXPECT_THAT(outcome("# pods\n\ngpu-b7 llm-worker-1\n"), HasSubstr("swapped: line 3 gives llm-worker-1"));
  EXPECT_THAT(outcome("{\n\"gpu-b7\": \"llm-worker-1\"}"), HasSubstr("swapped: line 2"));
  EXPECT_THAT(outcome("Node,Pod\ngpu-b7,llm-worker-1\n"), HasSubstr("line 1: its columns are swapped"));
  EXPECT_THAT(outcome("a b\n\nc d e\n"), HasSubstr("line 3: \"c d e\""));
  EXPECT_THAT(outcome("{\n\"a\": \"b\",\n}"), HasSubstr("line 2 has a trailing comma"));
  EXPECT_THAT(outcome("{\n\"a\": \"b\",\n\"c\": 4}"), HasSubstr("line 3: the node of c"));
}

TEST(HostMap, OfOtherPodsMayNameTheMachinesOfThisJob) {
  const ScratchFolder folder(Files{{"map", "llm-worker-1 node2\n"}});
  EXPECT_EQ(refusal_of([&] { analyze_stuck_job({}, {.host_map = folder.path() / "map"}); }), "");
}

}  // namespace
}  // namespace culprit::test

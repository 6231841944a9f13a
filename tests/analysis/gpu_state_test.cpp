// What the driver and DCGM say that a GPU needs, and DCGM's thermal counter.
#include <gmock/gmock.h>

#include "culprit/digest.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

Diagnosis with_dmesg(const std::string& text) { return analyze_stuck_job({{"node2/dmesg.txt", text}}); }

std::string recovery(const std::string& action, const std::string& bus = "0f", const std::string& clock = "10:00:02") {
  return dmesg(clock, xid(154, bus, "GPU recovery action changed from 0x0 (None) to 0x1 (" + action + ")"));
}

TEST(Xid154, AResetMarksItsGpu) {
  for (const char* action : {"GPU Reset Required", "Drain and Reset"}) {
    const Diagnosis diagnosis = with_dmesg(recovery("Drain P2P") + recovery(action));
    EXPECT_EQ(blame_of(diagnosis), "gpu_fault 3") << action;
    EXPECT_EQ(plan_of(diagnosis.plan), "drain_host yes, drain node2");
  }
}

TEST(Xid154, ARebootOrAResetOfSeveralMarksOnlyTheHost) {
  for (const std::string& log : {recovery("Node Reboot Required"), recovery("OS Reboot") + recovery("OS Reboot", "07"),
                                 recovery("GPU Reset Required") + recovery("GPU Reset Required", "07")}) {
    const Diagnosis diagnosis = with_dmesg(log);
    EXPECT_EQ(blame_of(diagnosis), "gpu_fault node2") << log;
    EXPECT_EQ(plan_of(diagnosis.plan), "drain_host yes, drain node2");
  }
}

TEST(Xid154, GivesWayToTheErrorThatItFollows) {
  const std::string reboots = recovery("Node Reboot Required", "07") + recovery("Node Reboot Required");
  const Diagnosis diagnosis = with_dmesg(dmesg("10:00:01", xid(79)) + reboots);
  EXPECT_EQ(blame_of(diagnosis), "gpu_fault 3");
  EXPECT_THAT(diagnosis.notes, Contains("Also, node2 needs a reboot (Xid 154)."));
  EXPECT_EQ(blame_of(with_dmesg(dmesg("10:00:01", xid(79)) + recovery("GPU Reset Required", "07"))), "gpu_fault 3");
  EXPECT_EQ(blame_of(with_dmesg(dmesg("10:00:01", xid(74)) + dmesg("10:00:01", xid(74, "07")) +
                                recovery("GPU Reset Required"))),
            "gpu_fault node2");
}

TEST(Xid154, ARebootKeepsTheRankThatTheLogsName) {
  Files files = stuck_job();
  std::string& log = files["console0.log"];
  log = log.substr(0, log.find("[rank0]:")) + timeouts({0}) + dump_signal(1, 9, 9);
  files["node1/dmesg.txt"] = recovery("Node Reboot Required", "07");
  EXPECT_EQ(blame_of(analyze_files(files)), "gpu_fault 1");
}

TEST(Xid154, SparesWhatPassesOrIsOldOrElsewhere) {
  for (const std::string& log :
       {recovery("Drain P2P"), recovery("GPU Reset Required", "90"), recovery("GPU Reset Required", "0f", "07:52:43"),
        dmesg("10:00:01", xid(154, "0f", "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"))}) {
    EXPECT_EQ(plan_of(with_dmesg(log).plan), "collect_more unknown") << log;
  }
}

TEST(Xid154, SurvivesADigest) {
  Files files = stuck_job();
  files["node2/dmesg.txt"] = recovery("GPU Reset Required");
  const ScratchFolder job(files);
  const ScratchFolder out({});
  write_digest({job.path()}, out.path() / "job.digest");
  EXPECT_EQ(blame_of(analyze({out.path()})), "gpu_fault 3");
}

TEST(Xid109, IsALeadAloneAndConvictsWithAReset) {
  const std::string timeout =
      dmesg("10:00:01", xid(109, "0f", "pid=103, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT, Info 0x4c"));
  const Diagnosis alone = with_dmesg(timeout);
  EXPECT_EQ(blame_of(alone), "unknown");
  EXPECT_THAT(alone.notes, Contains(testing::ContainsRegex("A lead: .*rank 3.* Xid 109")));
  EXPECT_EQ(plan_of(alone.plan), "collect_more unknown, exclude node2");
  EXPECT_EQ(blame_of(with_dmesg(timeout + recovery("GPU Reset Required"))), "gpu_fault 3");
  const std::string anywhere = dmesg("10:00:01", xid(109));
  EXPECT_EQ(plan_of(analyze_stuck_job({{"node1/dmesg.txt", anywhere}, {"node2/dmesg.txt", anywhere}}).plan),
            "collect_more unknown");
}

TEST(KernelLog, TakesHostAndTimeFromRfc5424) {
  for (const char* frame : {"<4>1 2026-01-05T10:00:01.800000+00:00 node2 kernel - - - ",
                            "<3>1 2026-01-05T10:00:01Z node2.lab kernel - - -  [731204.118203] ",
                            R"(<4>1 2026-01-05T10:00:01Z node2 kernel 0 ID7 [meta sequenceId="9\]"][b k="v"] )",
                            "212 <4>1 2026-01-05T10:00:01Z node2 kernel - - - \xEF\xBB\xBF"}) {
    const std::string other = "<4>1 2026-01-05T07:13:00Z node1 kernel - - - " + xid(48) + "\n";
    const Diagnosis diagnosis = analyze_stuck_job({{"syslog", other + frame + xid(79) + "\n"}});
    EXPECT_EQ(blame_of(diagnosis), "gpu_fault 3") << frame;
    EXPECT_EQ(diagnosis.evidence.at(0).text, xid(79));
  }
  EXPECT_EQ(blame_of(with_dmesg("<4>1 2026-01-05T10:00:01Z - kernel - - - " + xid(79) + "\n")), "gpu_fault 3");
}

std::string query_at(const std::string& clock, const std::string& line) {
  return fmt::format(
      "==============NVSMI LOG==============\nTimestamp : Mon Jan  5 {} 2026\nGPU 00000000:0F:00.0\n{}\n", clock, line);
}

Diagnosis with_actions(const std::string& before, const std::string& after) {
  const std::string key = "    GPU Recovery Action                   : ";
  return analyze_stuck_job(
      {{"node2/a.txt", query_at("09:49:00", key + before)}, {"node2/b.txt", query_at("10:12:00", key + after)}});
}

TEST(RecoveryAction, CountsByItsChange) {
  EXPECT_EQ(blame_of(with_actions("None", "Reset")), "gpu_fault 3");
  EXPECT_EQ(blame_of(with_actions("None", "Drain and Reset")), "gpu_fault 3");
  EXPECT_EQ(blame_of(with_actions("None", "Reboot")), "gpu_fault node2");
  EXPECT_THAT(with_actions("None", "Drain P2P").host_events, IsEmpty());
  EXPECT_THAT(with_actions("Reset", "None").host_events, IsEmpty());
  for (const char* before : {"Reset", "N/A"}) {
    const Diagnosis undated = with_actions(before, "Reset");
    EXPECT_EQ(plan_of(undated.plan), "collect_more unknown, exclude node2") << before;
    EXPECT_THAT(undated.host_events.at(0).what, HasSubstr("needs a reset"));
  }
}

std::string dcgm(const std::string& name, const std::string& value, int gpu = 1) {
  return fmt::format("DCGM_FI_DEV_{}{{gpu=\"{}\",pci_bus_id=\"00000000:{}:00.0\",Hostname=\"node2\"}} {}\n", name, gpu,
                     gpu == 1 ? "0F" : "07", value);
}

TEST(RowRemap, AFailureCountsOnlyIfItIsNew) {
  for (const char* name : {"ROW_REMAP_FAILURE", "ROW_REMAP_FAILED"}) {
    const auto with = [&](const char* before, const char* after) {
      return analyze_stuck_job(
          {{"dcgm-20260105T095500.prom", dcgm(name, before)}, {"dcgm-20260105T100500.prom", dcgm(name, after)}});
    };
    EXPECT_EQ(blame_of(with("0", "1")), "gpu_fault 3");
    EXPECT_THAT(with("0", "0").host_events, IsEmpty());
    EXPECT_EQ(blame_of(with("1", "1")), "unknown");
    EXPECT_THAT(with("1", "1").notes, Contains(testing::ContainsRegex("A lead: .*remap")));
  }
}

TEST(ThermalCounter, IsInNanoseconds) {
  const auto stragglers = [](const char* before, const char* after) {
    const std::string clocks = dcgm("SM_CLOCK", "1410", 0) + dcgm("SM_CLOCK", "990");
    return analyze_stuck_job({{"dcgm-20260105T095100.prom", clocks + dcgm("THERMAL_VIOLATION", before)},
                              {"dcgm-20260105T095900.prom", clocks + dcgm("THERMAL_VIOLATION", after)}})
        .stragglers.size();
  };
  EXPECT_EQ(stragglers("0", "300000000000"), 1);
  // After 55 hours of heat in all.
  EXPECT_EQ(stragglers("200000000000000", "2.003e+14"), 1);
  EXPECT_EQ(stragglers("0", "88000000"), 0);
  EXPECT_EQ(stragglers("0", "2000000000"), 0);
  for (const char* blank : {"9223372036854775794", "140737488355328"}) {
    EXPECT_EQ(stragglers("0", blank), 0) << blank;
  }
}

}  // namespace
}  // namespace culprit::test

// Kernel logs and the output of a host's tools, from their lines to the verdict.
#include <gmock/gmock.h>

#include "hosts/kernel_log.hpp"
#include "logs/needles.hpp"
#include "model/node_name.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* link_down = "mlx5_core 0000:0c:00.0 ibp12s0: Link down";

Diagnosis with_kernel_log(const std::string& text) { return analyze_stuck_job({{"hosts/node2/dmesg.txt", text}}); }

std::string smi_query(const std::string& clock, const std::string& second_gpu) {
  return fmt::format(
      "\n==============NVSMI LOG==============\n\nTimestamp      : Mon Jan  5 {} 2026\nGPU 00000000:07:00.0\n"
      "    Minor Number   : 1\n\n{}\n",
      clock, second_gpu);
}

std::string ecc(int recent, int lifetime) {
  return fmt::format(
      "GPU 00000000:0F:00.0\n    ECC Errors\n        Volatile\n            DRAM Uncorrectable : {}\n"
      "        Aggregate\n            DRAM Uncorrectable : {}\n",
      recent, lifetime);
}

std::string nvlink(int first, int second) {
  return fmt::format(
      "GPU 0: NVIDIA A100 (UUID: GPU-a)\n\t Link 3: CRC Errors: {}\nGPU 1: NVIDIA A100 (UUID: GPU-b)\n"
      "\t Link 0: Replay Errors: 0\n\t Link 8: CRC Errors: {}\n",
      first, second);
}

std::string dcgm(const std::string& name, int value) {
  return fmt::format(R"(DCGM_FI_DEV_{}{{gpu="1",UUID="GPU-b",pci_bus_id="00000000:0F:00.0",Hostname="node2"}} {})",
                     name, value) +
         "\n";
}

std::string ibstat(const std::string& state) {
  return "CA 'mlx5_0'\n\tPort 1:\n\t\tState: " + state + "\nCA 'mlx5_1'\n\tPort 1:\n\t\tState: Down\n";
}

TEST(KernelLog, ItsNeedlesKeepThePrefilterOnItsFastPath) {
  for (const std::string_view needle : KernelLogReader::needles()) {
    EXPECT_GE(needle.size(), NeedleSet::fast_length) << needle;
  }
}

TEST(GpuError, FiresOnTheRightHostGpuAndTime) {
  EXPECT_EQ(blame_of(analyze_stuck_job({})), "unknown");
  const Diagnosis diagnosis = with_kernel_log(dmesg("10:00:01", xid(79)));
  EXPECT_EQ(blame_of(diagnosis), "gpu_fault 3");
  EXPECT_EQ(diagnosis.confidence, Confidence::high);
  EXPECT_EQ(diagnosis.culprits.at(0).gpu, "0000:0f:00");
  EXPECT_EQ(diagnosis.culprits.at(0).pid, 103);
  EXPECT_EQ(diagnosis.evidence.at(0).file, "hosts/node2/dmesg.txt");
  EXPECT_EQ(plan_of(diagnosis.plan), "drain_host yes, drain node2");
  EXPECT_EQ(diagnosis.coverage.logs, 2);
}

TEST(GpuError, FiresOnEveryFormOfKernelLog) {
  for (const char* frame : {"Jan 05 10:00:01 node2 kernel: ", "Jan  5 10:00:01 node2.lab kernel: [912.345678] ",
                            "2026-01-05T10:00:01.123456+0000 node2 kernel: ", "node2: [Mon Jan  5 10:00:01 2026] ",
                            "Mon 2026-01-05 10:00:01 UTC node2 kernel: ", "1767607201.123456 node2 kernel: "}) {
    EXPECT_EQ(blame_of(analyze_stuck_job({{"all.txt", frame + xid(79) + "\n"}})), "gpu_fault 3") << frame;
  }
  for (const char* frame : {"2026-01-05T10:00:01,123456+00:00 ", "kern  :warn  : [Mon Jan  5 10:00:01 2026] "}) {
    EXPECT_EQ(blame_of(analyze_stuck_job({{"dmesg_node2.txt", frame + xid(79) + "\n"}})), "gpu_fault 3") << frame;
  }
  const std::string routine(300'000, '\n');
  EXPECT_EQ(blame_of(with_kernel_log(
                routine + dmesg("10:00:01", "NVRM: GPU 0000:07:00.0: GPU has fallen off the bus.") + routine)),
            "gpu_fault 2");
}

TEST(GpuError, SparesWhatIsOldRoutineOrElsewhere) {
  for (const std::string& log :
       {dmesg("10:00:01", xid(79), 3), dmesg("07:52:43", xid(48)), dmesg("09:49:00", xid(79)),
        dmesg("10:00:01", xid(43)), dmesg("10:00:01", xid(45)), dmesg("10:00:01", xid(63)),
        dmesg("10:00:01", xid(79, "90")), dmesg("10:00:01", xid(149, "0f", "NETIR Nonfatal XC0 i0 Link 02"))}) {
    const Diagnosis diagnosis = with_kernel_log(log);
    EXPECT_EQ(blame_of(diagnosis), "unknown") << log;
    EXPECT_EQ(plan_of(diagnosis.plan), "collect_more unknown") << log;
  }
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node22/dmesg.txt", dmesg("10:00:01", xid(79))}})), "unknown");
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/syslog", "Jan  5 10:00:01 node7 kernel: " + xid(79) + "\n"}})),
            "unknown");
}

TEST(GpuError, SparesARankThatWaitedForAnAbsentOne) {
  Files files = stuck_job();
  std::string& log = files["console0.log"];
  log = log.substr(0, log.find("[rank0]:")) + timeouts({0}) + dump_signal(1, 9, 9);
  files["node2/dmesg.txt"] = dmesg("10:06:00", xid(79));
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_EQ(blame_of(diagnosis), "host_stall 1");
  EXPECT_THAT(diagnosis.plan.drain, IsEmpty());
  files["node1/dmesg.txt"] = dmesg("10:00:06", xid(119));
  EXPECT_EQ(blame_of(analyze_files(files)), "gpu_fault 1");
}

TEST(GpuError, FiresInAnotherZoneWithLessConfidence) {
  for (const auto& [clock, day] : {std::pair("02:00:01", 5), std::pair("15:30:02", 5), std::pair("23:00:00", 4)}) {
    const Diagnosis diagnosis = with_kernel_log(dmesg(clock, xid(79), day));
    EXPECT_EQ(blame_of(diagnosis), "gpu_fault 3") << clock;
    EXPECT_EQ(diagnosis.confidence, Confidence::medium);
  }
}

TEST(GpuError, SparesAFitOfZonesThatTheLogItselfBelies) {
  const std::string fault = dmesg("02:00:01", xid(79));
  EXPECT_EQ(blame_of(with_kernel_log(fault + dmesg("10:10:20", xid(45, "07", "pid=102, name=python")))), "unknown");
  EXPECT_EQ(blame_of(with_kernel_log(fault + dmesg("02:25:00", "Linux version 5.15.0 (build@er) #1"))), "unknown");
  const Diagnosis pinned = with_kernel_log(fault + dmesg("02:10:20", xid(45, "07", "pid=102, name=python")));
  EXPECT_EQ(blame_of(pinned), "gpu_fault 3");
  EXPECT_EQ(pinned.confidence, Confidence::high);
}

TEST(GpuError, SparesAWholeHourThatOtherEvidenceBelies) {
  const std::string old = dmesg("09:00:01", xid(79));
  EXPECT_EQ(blame_of(with_kernel_log(old)), "gpu_fault 3");
  EXPECT_EQ(
      blame_of(analyze_stuck_job({{"node2/dmesg.txt", old}, {"node2/smi.txt", smi_query("10:12:00", ecc(0, 0))}})),
      "unknown");
  for (const std::string& log :
       {dmesg("09:00:01", xid(119, "0f", "pid=7731, name=python")),
        "2026-01-05T09:00:01,000000+00:00 " + xid(79) + "\n",
        old + dmesg("10:00:00", "audit: type=1400 audit(1767607200.100:7): x"),
        dmesg("09:00:01", link_down) + dmesg("09:00:12", "mlx5_core 0000:0c:00.0 ibp12s0: Link up")}) {
    EXPECT_EQ(blame_of(with_kernel_log(log)), "unknown") << log;
  }
}

TEST(GpuError, SparesTheNeighboursOfADeadGpuAndOtherProcesses) {
  EXPECT_EQ(blame_of(with_kernel_log(dmesg("10:00:01", xid(79)) + dmesg("10:00:07", xid(119, "07")))), "gpu_fault 3");
  EXPECT_EQ(blame_of(with_kernel_log(dmesg("10:00:01", xid(119, "07")) + dmesg("10:00:04", xid(79)))), "gpu_fault 3");
  EXPECT_EQ(blame_of(with_kernel_log(dmesg("10:00:01", xid(94, "0f", "pid=7731, name=python")))), "unknown");
  EXPECT_EQ(blame_of(analyze_files({{"job.log", traceback(2, "KeyError: 'x'") + torchrun_ending({-15, -15, 1, -15}, 5)},
                                    {"node1/dmesg.txt", dmesg("10:00:01", xid(79))}})),
            "exception 2");
}

TEST(GpuError, SparesAnXidThatCannotBePlacedAndShowsItAsALead) {
  for (const Files& files :
       {Files{{"node2/dmesg.txt", "[912345.678901] " + xid(79) + "\n"}},
        Files{{"node2/dmesg.txt", dmesg("10:11:00", xid(79))}}, Files{{"dmesg.txt", dmesg("10:00:01", xid(79))}}}) {
    const Diagnosis diagnosis = analyze_stuck_job(files);
    EXPECT_EQ(blame_of(diagnosis), "unknown");
    EXPECT_THAT(diagnosis.notes, Contains(testing::ContainsRegex("A lead: .* Xid 79")));
    EXPECT_FALSE(diagnosis.host_events.at(0).is_cause);
    EXPECT_THAT(diagnosis.plan.drain, IsEmpty());
  }
}

TEST(GpuError, FiresOnBootRelativeStampsThatAnotherLineDates) {
  const std::string fault = "[900000.000001] " + xid(79) + "\n";
  // 1767607200 is 10:00:00 UTC.
  EXPECT_EQ(blame_of(with_kernel_log("[899000.100000] audit: type=1400 audit(1767606200.100:7): x\n" + fault)),
            "gpu_fault 3");
  const std::string teardown = xid(45, "07", "pid=102, name=python") + "\n";
  EXPECT_EQ(blame_of(with_kernel_log(fault + "[900601.000001] " + teardown)), "gpu_fault 3");
  EXPECT_EQ(blame_of(with_kernel_log(fault + "[990601.000001] " + teardown)), "unknown");
}

TEST(GpuError, FiresOnTheHostAloneWhereNoRankStandsOut) {
  const std::string both_ends = dmesg("10:00:01", xid(74)) + dmesg("10:00:01", xid(74, "07"));
  EXPECT_EQ(blame_of(with_kernel_log(both_ends)), "gpu_fault node2");
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/dmesg.txt", both_ends},
                                        {"node2/nvlink-before.txt", nvlink(1873, 0)},
                                        {"node2/nvlink-after.txt", nvlink(1873, 90)}})),
            "gpu_fault 3");
  EXPECT_EQ(blame_of(with_kernel_log(both_ends + dmesg("10:00:01", xid(79, "07")))), "gpu_fault 2");
  const std::string sxid = "nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 20034, ";
  EXPECT_EQ(blame_of(with_kernel_log(both_ends + dmesg("10:00:00", sxid + "Fatal, Link 30"))), "fabric node2");
  EXPECT_EQ(blame_of(with_kernel_log(dmesg("10:00:00", sxid + "Non-fatal, Link 30"))), "unknown");
  const Files unmapped = {{"job.log", banners(0, 1, 4) + banners(2, 3, 4, "node2") + timeouts({0, 1, 2, 3})},
                          {"node2/dmesg.txt", dmesg("10:00:01", xid(79))}};
  EXPECT_EQ(blame_of(analyze_files(unmapped)), "gpu_fault node2");
}

TEST(GpuError, FiresOnTheDeadGpuAndNotOnItsNeighbourThatRaised) {
  Files files = stuck_job();
  for (auto& [name, log] : files) {
    log.resize(log.find("[rank", log.rfind("loss")));
  }
  files["console1.log"] +=
      traceback(2, "RuntimeError: CUDA error: unspecified launch failure") + torchrun_ending({1, -15}, 5, 2, "node2");
  EXPECT_EQ(blame_of(analyze_files(files)), "gpu_fault 2");
  EXPECT_THAT(analyze_files(files).plan.drain, IsEmpty());
  files["node2/dmesg.txt"] = dmesg("10:00:00", xid(79));
  EXPECT_EQ(blame_of(analyze_files(files)), "gpu_fault 3");
}

TEST(GpuError, FiresOnAChangeBetweenTwoReadingsAndNeverOnOne) {
  const std::string lost = "Unable to determine the device handle for GPU1: 0000:0F:00.0: Unknown Error";
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/smi.txt", smi_query("10:12:00", lost)}})), "gpu_fault 3");
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/smi.txt", smi_query("10:12:00", ecc(0, 9))}})), "unknown");
  const Files once = {{"node2/a.txt", smi_query("10:12:00", ecc(1, 9))}};
  EXPECT_EQ(blame_of(analyze_stuck_job(once)), "unknown");
  Files twice = once;
  twice["node2/b.txt"] = smi_query("09:49:00", ecc(0, 8));
  EXPECT_EQ(blame_of(analyze_stuck_job(twice)), "gpu_fault 3");
  Files scrapes = {{"dcgm-20260105T095500.prom", dcgm("XID_ERRORS", 119)},
                   {"dcgm-20260105T100500.prom", dcgm("XID_ERRORS", 119)}};
  EXPECT_EQ(blame_of(analyze_stuck_job(scrapes)), "unknown");
  scrapes.begin()->second = dcgm("XID_ERRORS", 0);
  EXPECT_EQ(blame_of(analyze_stuck_job(scrapes)), "gpu_fault 3");
}

TEST(GpuError, SparesCountersOfDifferentGpusOrTools) {
  const std::string csv =
      "uuid, utilization.gpu [%], ecc.errors.uncorrected.volatile.total\nGPU-a, 99 %, 0\nGPU-b, 99 %, 2\n";
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/gpu.csv", csv}})), "unknown");
  EXPECT_EQ(blame_of(analyze_stuck_job({{"dcgm-20260105T095500.prom", dcgm("ECC_DBE_VOL_TOTAL", 0)},
                                        {"node2/smi.txt", smi_query("10:12:00", ecc(1, 1))}})),
            "unknown");
}

TEST(GpuError, FiresOnTheHostThatWroteALogWhateverItsName) {
  Files files = stuck_job();
  files["node1.log"] = files["console1.log"] + dmesg("10:00:01", xid(79));
  files.erase("console1.log");
  EXPECT_EQ(blame_of(analyze_files(files)), "gpu_fault 3");
}

TEST(GpuError, FiresOnAnNvlink5ErrorOnlyIfFatalAndOnASwitch) {
  EXPECT_EQ(blame_of(with_kernel_log(dmesg("10:00:01", xid(149, "0f", "NETIR Fatal XC0 i0 Link 02")))), "gpu_fault 3");
  const Diagnosis diagnosis =
      with_kernel_log(dmesg("10:00:01", "nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30"));
  EXPECT_EQ(blame_of(diagnosis), "fabric node2");
  EXPECT_THAT(diagnosis.commands.back().text, HasSubstr("dcgmi"));
}

TEST(GpuError, FiresWithinTheTimeThatAHeartbeatOrATransportErrorLeaves) {
  const auto blame = [](const std::string& alarm, const std::string& clock) {
    Files files = stuck_job();
    for (auto& [name, log] : files) {
      log.erase(log.find("[rank", log.rfind("loss")));
    }
    files["console1.log"] += alarm;
    files["node2/dmesg.txt"] = dmesg(clock, xid(79));
    return blame_of(analyze_files(files));
  };
  const std::string stuck = watchdog_stuck(2, 3600) + watchdog_stuck(3, 3600);
  EXPECT_EQ(blame(stuck, "10:46:00"), "gpu_fault 3");
  EXPECT_EQ(blame(stuck, "10:20:00"), "unknown");
  const std::string error = error_line(2, 3600, "[Rank 2] found async exception: NCCL error: remote process exited");
  EXPECT_EQ(blame(error, "10:59:40"), "gpu_fault 3");
  EXPECT_EQ(blame(error, "10:20:00"), "unknown");
}

TEST(GpuError, FiresWithConfidenceWhereADumpShowsTheZoneOfTheLogs) {
  Files files = load_case("nccl-2.10-host-stall-tp-pp-dp");
  const auto with_fault_at = [&](const std::string& stamp) {
    files["gpu-node-02/kernel.log"] = stamp + " " + xid(79) + "\n";
    return analyze_files(files).host_events;
  };
  EXPECT_TRUE(with_fault_at("2026-12-25T14:52:27,000000+09:00").at(0).is_cause);
  EXPECT_THAT(with_fault_at("2026-12-25T05:52:27,000000+09:00"), IsEmpty());
}

TEST(KernelLog, AHungTaskOrSilentStorageTakesAStalledRanksHostOutOfTheNextRun) {
  Files files = stuck_job();
  std::string& log = files["console0.log"];
  log = log.substr(0, log.find("[rank0]:")) + timeouts({0}) + dump_signal(1, 9, 9);
  EXPECT_EQ(plan_of(analyze_files(files).plan), "restart unknown");
  for (const char* line :
       {"INFO: task python:101 blocked for more than 120 seconds.", "nfs: server store not responding, still trying",
        "watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [python:101]"}) {
    files["node1/dmesg.txt"] = dmesg("10:02:00", line);
    const Diagnosis diagnosis = analyze_files(files);
    EXPECT_EQ(blame_of(diagnosis), "host_stall 1") << line;
    EXPECT_EQ(plan_of(diagnosis.plan), "restart yes, exclude node1") << line;
  }
}

TEST(SmiQuery, ALostGpuConvictsAndOneThatNeedsAResetIsALead) {
  const auto with_gpu = [](const std::string& lines) {
    return analyze_stuck_job({{"node2/smi.txt", smi_query("10:12:00", "GPU 00000000:0F:00.0\n" + lines)}});
  };
  EXPECT_EQ(blame_of(with_gpu("    Product Name : GPU is lost\n")), "gpu_fault 3");
  const Diagnosis reset = with_gpu("    GPU Reset Status\n        Reset Required : Yes\n");
  EXPECT_EQ(blame_of(reset), "unknown");
  EXPECT_THAT(reset.host_events.at(0).what, HasSubstr("needs a reset"));
}

TEST(SmiQuery, ShowsAGpuThatHeatSlowsUnlessItIsIdle) {
  const auto stragglers = [](const char* idle) {
    const std::string gpu = fmt::format(
        "GPU 00000000:0F:00.0\n    Clocks Event Reasons\n        Idle : {}\n        HW Slowdown : Active\n"
        "        SW Thermal Slowdown : Not Active\n    Clocks\n        SM : 600 MHz\n",
        idle);
    return analyze_stuck_job({{"node2/smi.txt", smi_query("09:55:00", gpu) + smi_query("09:56:00", gpu)}}).stragglers;
  };
  EXPECT_EQ(stragglers("Not Active").at(0).party.rank, 3);
  EXPECT_THAT(stragglers("Active"), IsEmpty());
}

TEST(LinkDown, FiresOnTheHostAndNoRank) {
  const Diagnosis diagnosis = with_kernel_log(dmesg("10:00:00", link_down));
  EXPECT_EQ(blame_of(diagnosis), "fabric node2");
  EXPECT_EQ(plan_of(diagnosis.plan), "drain_host yes, drain node2");
  const std::string flap = dmesg("10:00:00", link_down) + dmesg("10:00:40", "mlx5_core 0000:0c:00.0 ibp12s0: Link up");
  EXPECT_EQ(plan_of(with_kernel_log(flap).plan), "check_fabric unknown, exclude node2");
}

TEST(LinkDown, FiresOnTheRankOfAHostThatRunsOne) {
  EXPECT_EQ(blame_of(analyze_files({{"job.log", banners(0, 0, 2) + banners(1, 1, 2, "node2") + timeouts({0, 1})},
                                    {"node2/dmesg.txt", dmesg("10:00:00", link_down)}})),
            "fabric 1");
}

TEST(LinkDown, FiresOnPortsThatChanged) {
  EXPECT_EQ(blame_of(analyze_stuck_job(
                {{"node2/ibstat-before.txt", ibstat("Active")}, {"node2/ibstat-after.txt", ibstat("Down")}})),
            "fabric node2");
  const std::string counter = "/sys/class/infiniband/mlx5_0/ports/1/counters/link_downed:";
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/ib1.txt", counter + "3\n"}, {"node2/ib2.txt", counter + "4\n"}})),
            "fabric node2");
  EXPECT_EQ(blame_of(analyze_stuck_job({{"node2/ib1.txt", counter + "3\n"}})), "unknown");
  const Diagnosis odd = analyze_stuck_job({{"node1/ib.txt", ibstat("Active")}, {"node2/ib.txt", ibstat("Down")}});
  EXPECT_EQ(blame_of(odd), "unknown");
  EXPECT_EQ(plan_of(odd.plan), "collect_more unknown, exclude node2");
}

TEST(LinkDown, SparesBootsOldFlapsAndLinksThatFailLater) {
  const std::string unplugged = "mlx5_core 0000:e1:00.1: Port module event: module 1, Cable unplugged";
  for (const std::string& log :
       {dmesg("10:00:00", link_down, 4), dmesg("10:07:00", link_down), dmesg("09:58:30", link_down),
        dmesg("10:00:00", "i40e 0000:01:00.1 eno2: NIC Link is Down"), dmesg("10:00:00", "veth3: Link down"),
        dmesg("10:00:00", "igb 0000:01:00.1 eno2: igb: eno2 NIC Link is Down"),
        dmesg("10:00:00", unplugged, 1) + dmesg("10:00:00", unplugged),
        dmesg("09:59:40", "Linux version 5.15.0 (build@er) #1") + dmesg("10:00:00", link_down)}) {
    EXPECT_EQ(blame_of(with_kernel_log(log)), "unknown") << log;
  }
}

TEST(LinkDown, SparesEveryHostWhereAllLostTheirLink) {
  const std::string log = dmesg("10:00:00", link_down);
  const Diagnosis diagnosis = analyze_stuck_job({{"node1/dmesg.txt", log}, {"node2/dmesg.txt", log}});
  EXPECT_EQ(blame_of(diagnosis), "fabric");
  EXPECT_EQ(plan_of(diagnosis.plan), "check_fabric unknown");
}

TEST(OomKiller, CountsOnTheRightHostAndDay) {
  const auto blame = [](const std::string& file, int day, int pid, const std::string& clock = "10:10:58") {
    return blame_of(analyze_files(
        {{"job.log", banners(0, 1, 4) + banners(2, 3, 4, "node2") + torchrun_ending({-15, -9}, 660, 2, "node2")},
         {file, dmesg(clock, fmt::format("Out of memory: Killed process {} (python) total-vm:9kB", pid), day)}}));
  };
  EXPECT_EQ(blame("node2/dmesg.txt", 5, 103, "02:10:58"), "out_of_memory 3");
  EXPECT_EQ(blame("node1/dmesg.txt", 5, 103), "killed 3");
  EXPECT_EQ(blame("node2/dmesg.txt", 2, 103), "killed 3");
  // In a container the pids differ.
  EXPECT_EQ(blame("node2/dmesg.txt", 5, 88103), "out_of_memory 3");
  EXPECT_EQ(blame("node2/dmesg.txt", 5, 88103, "10:02:00"), "killed 3");
}

TEST(OomKiller, CountsWithoutALaunchersLog) {
  const Diagnosis diagnosis = analyze_files(
      {{"job.log", banners(0, 3, 4) + timeouts({0, 1, 3})},
       {"node1/dmesg.txt", dmesg("10:00:01", "Out of memory: Killed process 102 (python) total-vm:9kB")}});
  EXPECT_EQ(blame_of(diagnosis), "out_of_memory 2");
  EXPECT_EQ(diagnosis.ranks.at(2).fate, Fate::failed);
}

TEST(KernelLog, AFloodOfHarmlessXidsHidesNoFatalOne) {
  const auto flood = [](const std::string& clock) {
    std::string text;
    for (int pid = 5000; pid < 22'000; ++pid) {
      text += dmesg(clock, xid(13, "3b", fmt::format("pid={}, name=other", pid)));
    }
    return text;
  };
  EXPECT_EQ(blame_of(analyze_stuck_job(
                {{"node2/dmesg.txt", flood("08:00:00") + dmesg("10:00:01", xid(79)) + flood("12:00:00")}})),
            "gpu_fault 3");
}

Files pods_with_xid(const std::string& kernel_log) {
  Files files = stuck_job("llm-worker-0", "llm-worker-1");
  files[kernel_log] = dmesg("10:00:01", xid(79));
  return files;
}

TEST(Pods, AreNeverDrained) {
  Files labelled = stuck_job("trainer-0", "trainer-1");
  labelled["journal.log"] = "Jan  5 10:00:01 trainer-1 kernel: " + xid(79) + "\n";
  EXPECT_THAT(analyze_files(labelled).plan.drain, IsEmpty());
  const Diagnosis diagnosis = analyze_files(pods_with_xid("llm-worker-1/dmesg.txt"));
  EXPECT_EQ(blame_of(diagnosis), "gpu_fault 3");
  EXPECT_EQ(diagnosis.culprits.at(0).node, std::nullopt);
  EXPECT_EQ(plan_of(diagnosis.plan), "collect_more unknown");
  EXPECT_THAT(text_of(diagnosis), testing::AllOf(HasSubstr("--host-map"), Not(HasSubstr("cordon"))));
}

TEST(Pods, GetTheirNodeFromAListOfPods) {
  for (const char* list :
       {"NAME           READY   STATUS   RESTARTS     AGE   IP          NODE     NOMINATED NODE\n"
        "llm-worker-1   0/1     Error    2 (5m ago)   3h    10.2.0.17   gpu-b7   <none>\n",
        R"({"apiVersion": "v1", "items": [{"metadata": {"name": "llm-worker-1"}, "spec": {"nodeName": "gpu-b7"}}]})"}) {
    Files files = pods_with_xid("gpu-b7/dmesg.txt");
    files["pods"] = list;
    const Diagnosis diagnosis = analyze_files(files);
    EXPECT_EQ(diagnosis.culprits.at(0).host, "llm-worker-1");
    EXPECT_EQ(plan_of(diagnosis.plan), "drain_host yes, drain gpu-b7");
    EXPECT_EQ(diagnosis.commands.at(0).text, "kubectl cordon gpu-b7");
  }
}

TEST(Pods, GetTheirNodeFromAHostMapIfItNamesOneMachine) {
  const auto plan = [](const std::string& map) {
    const ScratchFolder folder(Files{{"map", map}});
    return plan_of(analyze_files(pods_with_xid("llm-worker-1/dmesg.txt"), {.host_map = folder.path() / "map"}).plan);
  };
  EXPECT_EQ(plan("# pod node\nllm-worker-1 gpu-b7\n"), "drain_host yes, drain gpu-b7");
  EXPECT_EQ(plan(R"({"llm-worker-1": "gpu-b7"})"), "drain_host yes, drain gpu-b7");
  for (const char* node : {"ALL", "gpu[1-9]", "x;reboot", "-f"}) {
    EXPECT_EQ(plan(fmt::format("llm-worker-1 {}\n", node)), "collect_more unknown") << node;
  }
  EXPECT_THROW(plan("one two three\n"), InputError);
}

TEST(Pods, AreToldFromMachinesByName) {
  for (const char* name : {"trainer-0", "llama-worker-12", "3f2a9c1d77be", "sft-7d9c6b5f4-x2k8q", "algo-1",
                           "llama-node-0-1", "10.1.0.7"}) {
    EXPECT_TRUE(looks_like_container(name)) << name;
  }
  for (const char* name : {"gpu-node-02", "gpu-17", "nid001234", "ip-10-0-1-17.ec2.internal", "cn042", "dgx-h100-3"}) {
    EXPECT_FALSE(looks_like_container(name)) << name;
  }
}

std::string samples(const std::string& second_gpu) {
  std::string csv = "timestamp, index, pci.bus_id, clocks.current.sm [MHz], clocks_event_reasons.active\n";
  for (int minute = 51; minute < 59; ++minute) {
    csv += fmt::format(
        "2026/01/05 09:{0}:00.1, 0, 00000000:07:00.0, 1410 MHz, 0x0000000000000000\n"
        "2026/01/05 09:{0}:00.1, 1, 00000000:0F:00.0, {1}\n",
        minute, second_gpu);
  }
  return csv;
}

TEST(SlowGpu, IsFoundOnAHostThatPrintsNoSteps) {
  Files files = stuck_job();
  for (auto& [name, log] : files) {
    log.resize(log.find("[rank", log.rfind("loss")));
  }
  files["console0.log"] += "2026-01-05 09:59:00,000 INFO [rank 0] step 40/40 loss 2.1\n";
  files["node2/gpu.csv"] = samples("990 MHz, 0x0000000000000060");
  EXPECT_EQ(analyze_files(files).summary, "No sign of failure in these files, but rank 3 on node2 is slow.");
}

TEST(SlowGpu, IsOneThatHeatHoldsBackAndNotOneAtItsPowerCap) {
  const Diagnosis hot = analyze_stuck_job(
      {{"node2/gpu.csv", samples("990 MHz, 0x0000000000000060")},
       {"node2/pressure.txt", "/proc/pressure/cpu:some avg10=41.20 avg60=38.01 avg300=35.77 total=9\n"}});
  ASSERT_EQ(hot.stragglers.size(), 1);
  EXPECT_EQ(hot.stragglers[0].party.rank, 3);
  EXPECT_EQ(hot.stragglers[0].kind, Slowness::gpu);
  EXPECT_THAT(hot.stragglers[0].notes, Contains(HasSubstr("cpu 41%")));
  EXPECT_THAT(hot.stragglers[0].notes, Contains("Not collected: NVLink error counts."));
  EXPECT_THAT(hot.plan.drain, IsEmpty());
  EXPECT_THAT(analyze_stuck_job({{"node2/gpu.csv", samples("1290 MHz, 0x0000000000000004")}}).stragglers, IsEmpty());
}

}  // namespace
}  // namespace culprit::test

// What the fuzzers found, and seeded damage of the same sort. tools/fuzz looks for more.
#include <gtest/gtest.h>

#include <random>

#include "digest/records.hpp"
#include "fuzz/targets.hpp"
#include "pipeline/read_file.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

TEST(Fuzz, PastFindingsStayMended) {
  const Files findings = load_folder(source_path("testdata/fuzz"));
  EXPECT_FALSE(findings.empty());
  for (const auto& [name, bytes] : findings) {
    for (const auto target : {fuzz_pickle, fuzz_log, fuzz_report, fuzz_digest}) {
      EXPECT_NO_THROW(target(bytes)) << name;
    }
  }
}

TEST(Fuzz, DamagedDumpsKeepThePromises) {
  const std::string sound = load_case("nccl-2.10-host-stall-ring-wrapped").at("nccl_trace_rank_0");
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    std::string bytes = sound;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    bytes.resize(round % 3 == 0 ? random() % bytes.size() : bytes.size());
    EXPECT_NO_THROW(fuzz_pickle(bytes)) << round;
  }
}

/// Digits become other digits, which passes every check of form and reaches the stages behind it.
std::string with_other_numbers(std::string text, std::mt19937& random) {
  for (int change = 0; change < 12; ++change) {
    if (const std::size_t at = text.find_first_of("0123456789", random() % text.size()); at != std::string::npos) {
      text.replace(at, 1, random() % 6 == 0 ? std::string(random() % 18, '9') : std::to_string(random() % 10));
    }
  }
  return text;
}

TEST(Fuzz, DamagedHostFilesKeepThePromises) {
  std::string sound =
      "\n@@@ h100-r4-12/smi.txt\n=NVSMI LOG=\nTimestamp : Mon Mar  2 03:23:00 2026\nGPU 00000000:2A:00.0\n"
      "    ECC Errors\n        Volatile\n            DRAM Uncorrectable : 1\n"
      "timestamp, index, pci.bus_id, clocks.sm, clocks_event_reasons.active\n"
      "2026/03/02 03:00:00.1, 1, 00000000:2A:00.0, 990, 0x60\n"
      "DCGM_FI_DEV_XID_ERRORS{gpu=\"1\",Hostname=\"h100-r4-12\"} 79 1772421000000\n"
      "[  9000.000001] audit(1772421000.1:7)\n[  9100.000001] NVRM: Xid (PCI:0000:2a:00): 45, pid=41, name=python\n";
  for (const auto& [name, bytes] : load_case("report-xid-79-on-a-kubernetes-node")) {
    sound += fmt::format("\n@@@ {}\n{}", name, bytes);
  }
  std::mt19937 random(7);
  for (int round = 0; round < 400; ++round) {
    EXPECT_NO_THROW(fuzz_report(with_other_numbers(sound, random))) << round;
  }
}

TEST(Fuzz, DamagedDigestRecordsKeepThePromises) {
  const Catalog catalog;
  std::mt19937 random(9);
  for (const char* job : {"report-xid-79-on-a-kubernetes-node", "nccl-series-slow-host-run1"}) {
    std::string records;
    for (const auto& [name, bytes] : load_case(job)) {
      Stream stream = Stream::over(bytes);
      records += encode_records(read_stream(name, stream, catalog, {}).at(0));
    }
    for (int round = 0; round < 150; ++round) {
      EXPECT_NO_THROW(fuzz_digest(with_other_numbers(records, random))) << job << round;
    }
  }
}

}  // namespace
}  // namespace culprit::test

#include "support/host_job.hpp"

#include "support/lines.hpp"
#include "util/format.hpp"

namespace culprit::test {

Files stuck_job(const std::string& first_host, const std::string& second_host) {
  Files files;
  for (int rank = 0; rank < 4; ++rank) {
    files[fmt::format("console{}.log", rank / 2)] += fmt::format(
        "{0}:{1}:{1} [{2}] NCCL INFO comm 0x85 rank {3} nranks 4 cudaDev {2} nvmlDev {2} busId {4} - Init COMPLETE\n"
        "2026-01-05 09:50:00,000 INFO [rank {3}] step 1/40 loss 10.1\n",
        rank < 2 ? first_host : second_host, 100 + rank, rank % 2, rank, rank % 2 == 0 ? "7000" : "f000");
  }
  files["console0.log"] += timeouts({0, 1});
  files["console1.log"] += timeouts({2, 3});
  return files;
}

std::string dmesg(const std::string& clock, const std::string& text, int day) {
  return fmt::format("[Mon Jan {:2} {} 2026] {}\n", day, clock, text);
}

std::string xid(int code, const std::string& bus, const std::string& rest) {
  return fmt::format("NVRM: Xid (PCI:0000:{}:00): {}, {}", bus, code, rest);
}

Diagnosis analyze_stuck_job(const Files& more, const Options& options) {
  Files files = stuck_job();
  files.insert(more.begin(), more.end());
  return analyze_files(files, options);
}

std::string blame_of(const Diagnosis& diagnosis) {
  std::string text(to_string(diagnosis.cause));
  for (const Party& culprit : diagnosis.culprits) {
    text += " " + (culprit.rank ? std::to_string(*culprit.rank) : culprit.host.value_or(""));
  }
  return text;
}

std::string plan_of(const Plan& plan) {
  std::string text = fmt::format("{} {}", to_string(plan.action), to_string(plan.retry));
  for (const HostOrder& order : plan.drain) {
    text += ", drain " + order.node;
  }
  for (const HostOrder& order : plan.exclude) {
    text += ", exclude " + order.node;
  }
  return text;
}

}  // namespace culprit::test

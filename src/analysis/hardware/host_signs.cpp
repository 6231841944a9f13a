#include "analysis/hardware/host_signs.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/hardware/host_view.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

using Kind = HostSign::Kind;

/// The driver asks for a reboot on each GPU of the host, and for a reset on each that shares a failed link or switch.
/// Neither tells which GPU failed.
void move_recoveries_to_hosts(std::vector<HostSign>& signs) {
  std::map<std::pair<const Host*, bool>, std::set<std::optional<BusId>>> to_reset;
  for (const HostSign& sign : signs) {
    if (sign.kind == Kind::gpu_recovery) {
      to_reset[{sign.host, sign.counts()}].insert(sign.gpu);
    }
  }
  for (HostSign& sign : signs) {
    if (const std::size_t count = sign.kind == Kind::gpu_recovery ? to_reset[{sign.host, sign.counts()}].size() : 0;
        count > 1) {
      sign.kind = Kind::host_recovery;
      sign.what = fmt::format("has {} GPUs, each of which {}", count, sign.what);
    }
    if (sign.kind == Kind::host_recovery) {
      sign.rank.reset();
      sign.gpu.reset();
    }
  }
}

/// Hardware does not fail on several hosts at once, so an ambiguous error that several log is blamed on the program.
void clear_shared_errors(std::vector<HostSign>& signs) {
  std::set<const Host*> hosts;
  for (const HostSign& sign : signs) {
    if (sign.may_be_hardware && sign.counts()) {
      hosts.insert(sign.host);
    }
  }
  for (HostSign& sign : signs) {
    sign.may_be_hardware = sign.may_be_hardware && hosts.size() <= 1;
  }
}

}  // namespace

std::vector<HostSign> find_host_signs(const Analysis& analysis) {
  const Job& job = analysis.job;
  if (job.host_file_count == 0) {
    return {};
  }
  const std::optional<Onset> of_job = find_onset(analysis);
  std::vector<HostView> views;
  for (const Host& host : job.hosts) {
    if (!host.files.empty()) {
      const std::optional<Onset> own = find_onset(analysis, host.ranks);
      views.push_back({job, host, own ? own : of_job});
    }
  }
  std::vector<HostSign> signs;
  add_kernel_signs(views, signs);
  add_reading_signs(views, signs);
  move_recoveries_to_hosts(signs);
  clear_shared_errors(signs);
  std::ranges::stable_sort(signs, {}, [](const HostSign& sign) { return std::pair(sign.when, sign.kind); });
  // One fault shows in several lines and several files, and a node's in each of its pods.
  std::set<std::tuple<const Host*, std::optional<BusId>, HostSign::Kind>> seen;
  std::erase_if(signs, [&](const HostSign& sign) { return !seen.emplace(sign.host, sign.gpu, sign.kind).second; });
  return signs;
}

}  // namespace culprit

#include "analysis/hardware/host_signs.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/hardware/host_view.hpp"

namespace culprit {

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
  std::ranges::stable_sort(signs, {}, [](const HostSign& sign) { return std::pair(sign.when, sign.kind); });
  // One fault shows in several lines and several files, and a node's in each of its pods.
  std::set<std::tuple<const Host*, std::optional<BusId>, HostSign::Kind>> seen;
  std::erase_if(signs, [&](const HostSign& sign) { return !seen.emplace(sign.host, sign.gpu, sign.kind).second; });
  return signs;
}

}  // namespace culprit

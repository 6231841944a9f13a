#include "diagnosis/stragglers.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/hardware/host_health.hpp"
#include "analysis/pace/slow_ranks.hpp"
#include "diagnosis/publish.hpp"
#include "rules/common/wording.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

struct Signals {
  const SlowRank* late = nullptr;
  const SlowedGpu* slowed = nullptr;
};

std::string describe_slowdown(const SlowedGpu& gpu) {
  const std::string clocks =
      gpu.clock && gpu.usual_clock ? fmt::format(": {} MHz against the others' {}", *gpu.clock, *gpu.usual_clock) : "";
  return "held back by heat or the hardware's brake" + clocks;
}

void add_health(const Analysis& analysis, Rank rank, const Signals& signals, Straggler& straggler) {
  const HostHealth health = find_health(analysis.job, rank);
  std::vector<Source> sources;
  if (signals.slowed != nullptr) {
    sources.push_back(signals.slowed->source);
    straggler.notes.push_back(signals.late != nullptr
                                  ? "Its GPU was " + describe_slowdown(*signals.slowed) + "."
                                  : "Dumps with TORCH_NCCL_ENABLE_TIMING=1 would show what that costs.");
  }
  for (const HostSign& sign : analysis.host_signs) {
    if (sign.kind == HostSign::Kind::nvlink_noise && sign.rank == rank) {
      straggler.notes.push_back("Its GPU " + sign.what + ".");
      sources.push_back(sign.source);
    }
  }
  for (const Pressure& pressure : health.pressures) {
    straggler.notes.push_back(
        fmt::format("Tasks on its host waited for {} {}% of the time.", pressure.resource, pressure.percent));
    sources.push_back(pressure.source);
  }
  std::vector<std::string> clean;
  std::vector<std::string> missing;
  for (const auto& [was_collected, name] : {std::pair(health.has_clock_reasons, "thermal slowdown"),
                                            std::pair(health.has_nvlink_counters, "NVLink error counts"),
                                            std::pair(health.has_pressure, "CPU and memory pressure")}) {
    (was_collected ? clean : missing).emplace_back(name);
  }
  if (sources.empty() && !clean.empty()) {
    straggler.notes.push_back("Its host's files show nothing in: " + join(clean, ", ") + ".");
  }
  if (!missing.empty()) {
    straggler.notes.push_back("Not collected: " + join(missing, ", ") + ".");
  }
  if (const auto& dump = analysis.job.ranks[rank].dump; dump && signals.late != nullptr) {
    sources.push_back(
        {.file = dump->file,
         .text = fmt::format("the last to come in group {}, by {}", straggler.group.value_or("of no name"),
                             dump->traits.timing ? "its short waits (duration_ms)" : "when it issued its calls"),
         .rank = rank});
  }
  straggler.evidence = to_evidence(analysis.job, sources);
}

Straggler describe(const Analysis& analysis, Rank rank, const Signals& signals) {
  const Job& job = analysis.job;
  Straggler straggler{.party = to_party(job, rank), .kind = Slowness::gpu};
  const std::string subject = capitalised(who(job, {rank}));
  if (signals.late == nullptr) {
    straggler.summary = fmt::format("{} has a slow GPU, {}.", subject, describe_slowdown(*signals.slowed));
  } else {
    const Lateness& lateness = signals.late->lateness;
    // A CPU that waits for its slow GPU issues late as well.
    straggler.kind = signals.slowed != nullptr ? Slowness::gpu : lateness.kind;
    straggler.late_ms = std::round(lateness.late_ms * 10) / 10;
    straggler.cost = std::round(lateness.cost * 1000) / 1000;
    straggler.group = label_group(job.groups[signals.late->group]);
    straggler.summary = fmt::format(
        "{} is {:.0f} ms late again and again, which costs {:.0f}% of the time: {} is slow.", subject, lateness.late_ms,
        100 * lateness.cost, straggler.kind == Slowness::gpu ? "its GPU" : "its host side (data, CPU)");
  }
  add_health(analysis, rank, signals, straggler);
  return straggler;
}

}  // namespace

void add_stragglers(const Analysis& analysis, Diagnosis& diagnosis) {
  const Pace pace = find_slow_ranks(analysis.job);
  const std::vector<SlowedGpu> slowed = find_slowed_gpus(analysis);
  std::map<Rank, Signals> by_rank;
  for (const SlowRank& slow : pace.slow) {
    by_rank[slow.lateness.rank].late = &slow;
  }
  for (const SlowedGpu& gpu : slowed) {
    if (gpu.rank && (by_rank.contains(*gpu.rank) || !pace.is_timed[*gpu.rank])) {
      by_rank[*gpu.rank].slowed = &gpu;
    }
  }
  if (const auto loose = std::ranges::find(slowed, std::optional<Rank>(), &SlowedGpu::rank); loose != slowed.end()) {
    diagnosis.notes.push_back(fmt::format(
        "A GPU of {} ({}) was {}. Nothing says which rank used it; NCCL_DEBUG=INFO would.",
        loose->host->name.empty() ? "some host" : loose->host->name, name_bus(loose->gpu), describe_slowdown(*loose)));
    append(diagnosis.evidence, to_evidence(analysis.job, {loose->source}));
  }
  std::vector<Straggler>& stragglers = diagnosis.stragglers;
  stragglers.reserve(by_rank.size());
  for (const auto& [rank, signals] : by_rank) {
    stragglers.push_back(describe(analysis, rank, signals));
  }
  std::ranges::stable_sort(stragglers, std::greater(), &Straggler::cost);
  if (diagnosis.failure == Failure::none && !stragglers.empty()) {
    const std::vector<Rank> ranks = ranks_in(transformed(stragglers, &Straggler::party));
    diagnosis.summary = fmt::format("No sign of failure in these files, but {} {} slow.", who(analysis.job, ranks),
                                    agree(ranks, "is", "are"));
  }
}

}  // namespace culprit

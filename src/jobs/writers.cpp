#include "jobs/writers.hpp"

#include <algorithm>
#include <functional>

#include "timeline/extent.hpp"
#include "timeline/zones.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

template <typename T>
bool overlap(const std::set<T>& a, const std::set<T>& b) {
  return std::ranges::any_of(a, [&](const T& item) { return b.contains(item); });
}

bool lie_apart(const Writers& a, const Writers& b, Duration gap) {
  return a.first && a.last && b.first && b.last && (*a.first - *b.last > gap || *b.first - *a.last > gap);
}

void add_ranks(const Event& event, const Origin& origin, Writers& writers) {
  using Kind = Writers::Kind;
  if (const auto* exit = event.get<WorkerExit>(); exit != nullptr && exit->rank) {
    writers.ranks.emplace(*exit->rank, Kind::exit);
  } else if (const auto* identity = event.get<Identity>(); identity != nullptr && identity->rank) {
    if (identity->in_prose) {
      writers.claimed.insert(*identity->rank);
    } else {
      writers.ranks.emplace(*identity->rank, Kind::banner);
    }
  } else if (origin.rank && (is_worker_error(event) || is_any<Progress>(event))) {
    writers.ranks.emplace(*origin.rank, is_any<Progress>(event) ? Kind::step : Kind::error);
  } else if (origin.claimed && !origin.claim_in_prose) {
    writers.claimed.insert(*origin.claimed);
  }
}

void add_process(const Event& event, const Origin& origin, Writers& writers) {
  const auto add = [&](std::string_view host, std::optional<Pid> pid) {
    if (!host.empty()) {
      writers.hosts.emplace(without_domain(host));
    }
    if (pid) {
      writers.pids.insert(*pid);
    }
  };
  add(origin.host, origin.pid);
  if (const auto* identity = event.get<Identity>()) {
    add(identity->host, identity->pid);
  } else if (const auto* exit = event.get<WorkerExit>()) {
    add(exit->host, std::nullopt);
  }
}

/// The ranks that wrote lines or dumps. A rank that only appears in a launcher's list of exits is left out.
std::set<Rank> speakers_of(const Writers& writers) {
  std::set<Rank> speakers = writers.claimed;
  for (const auto& [rank, kind] : writers.ranks) {
    if (kind != Writers::Kind::exit) {
      speakers.insert(rank);
    }
  }
  return speakers;
}

bool is_named_after_its_writer(const NumberedFiles& group) {
  return group.writers.pids.contains(parse_integer(group.number).value_or(-1)) ||
         std::ranges::any_of(group.writers.hosts, [&](const std::string& host) {
           return group.number.size() > 2 && trailing_number(host) == group.number;
         });
}

/// Whether each group of files is one rank's. A rank may then appear twice, under a new pid after a restart.
bool are_one_for_each_rank(const std::vector<NumberedFiles>& groups) {
  std::set<Rank> all;
  for (const NumberedFiles& group : groups) {
    const std::set<Rank> speakers = speakers_of(group.writers);
    if (speakers.size() > 1 || (!speakers.empty() && group.writers.has_launcher)) {
      return false;
    }
    all.insert(speakers.begin(), speakers.end());
  }
  return all.size() > 1;
}

bool repeat_ranks(const Writers& a, const Writers& b) {
  return overlap(a.ranks, b.ranks) || (overlap(a.claimed, b.claimed) && lie_apart(a, b, Duration::zero()));
}

bool ran_on_other_days(const Writers& a, const Writers& b) { return lie_apart(a, b, widest_zone); }

}  // namespace

void Writers::add(const FileFacts& facts) {
  has_damaged_log = has_damaged_log || std::ranges::any_of(facts.problems, [&](const std::string& problem) {
                      return !facts.dump && is_damage(facts, problem);
                    });
  if (const auto rank = as_rank(parse_integer(trailing_number(facts.name).value_or(""))); rank && facts.dump) {
    ranks.emplace(*rank, Kind::dump);
    if (const std::optional<EpochTime> newest = facts.dump->traits.newest; newest && !has_job_log) {
      first = earlier_of(first, LogTime::from_utc(*newest));
      last = later_of(last, LogTime::from_utc(*newest));
    }
  }
  if (!facts.log) {
    return;
  }
  has_job_log = has_job_log || tells_of_a_job(facts);
  bool has_restarted = false;
  for (const Observation& observation : facts.log->observations) {
    const Event& event = observation.event;
    const Origin& origin = facts.log->origins[observation.origin];
    // A restart may assign the ranks to different nodes.
    has_restarted = has_restarted || is_any<Restart>(event);
    if (!has_restarted) {
      add_ranks(event, origin, *this);
    }
    add_process(event, origin, *this);
    if (const std::string* id = job_id_in(event)) {
      job_ids.insert(*id);
    }
    has_launcher = has_launcher || is_from_launcher(event);
    has_srun = has_srun || is_any<TaskExit>(event);
    if (observation.time && !is_any<Seen>(event)) {
      first = earlier_of(first, start_of(observation));
      last = later_of(last, observation.time);
      if (!observation.text.empty()) {
        lines.insert(observation.text.hash() ^ static_cast<std::size_t>(observation.time->seconds_into_year()));
      }
    }
  }
}

std::optional<bool> are_separate_jobs(const std::vector<NumberedFiles>& groups, bool are_named_alike) {
  const auto any_two = [&](auto holds) {
    for (auto one = groups.begin(); one != groups.end(); ++one) {
      if (std::any_of(groups.begin(), one,
                      [&](const NumberedFiles& other) { return holds(one->writers, other.writers); })) {
        return true;
      }
    }
    return false;
  };
  const auto state_ids = [](const Writers& a, const Writers& b) { return !a.job_ids.empty() && !b.job_ids.empty(); };
  if (std::ranges::any_of(groups,
                          [](const NumberedFiles& group) { return group.writers.job_ids.contains(group.number); }) ||
      any_two([&](const Writers& a, const Writers& b) {
        return (state_ids(a, b) && !overlap(a.job_ids, b.job_ids)) || (a.has_srun && b.has_srun);
      })) {
    return true;
  }
  if (std::ranges::any_of(groups, is_named_after_its_writer)) {
    return false;
  }
  if (any_two(ran_on_other_days)) {
    return true;
  }
  if (are_one_for_each_rank(groups)) {
    return false;
  }
  if (any_two(repeat_ranks)) {
    return true;
  }
  const auto hold_other_ranks = [](const Writers& a, const Writers& b) {
    return !a.ranks.empty() && !b.ranks.empty() && !overlap(speakers_of(a), speakers_of(b));
  };
  return any_two(state_ids) || (are_named_alike && any_two(hold_other_ranks)) ? std::optional(false) : std::nullopt;
}

bool are_separate_runs(const Writers& a, const Writers& b) {
  if (overlap(a.lines, b.lines)) {
    return false;
  }
  if (a.has_job_log && b.has_job_log) {
    return repeat_ranks(a, b) || ran_on_other_days(a, b);
  }
  // A job that hangs may be dumped more than once.
  return overlap(a.ranks, b.ranks) && lie_apart(a, b, std::chrono::hours(1));
}

}  // namespace culprit

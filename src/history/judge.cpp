#include "history/judge.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "action/steps.hpp"
#include "action/table.hpp"
#include "history/offenders.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr double most_chance = 0.05;

using Attempts = std::vector<const Attempt*>;

std::vector<Recurrence> find_recurring(const std::vector<Incident>& incidents) {
  using Kind = Recurrence::Kind;
  std::map<std::pair<Kind, std::string>, int> counts;
  for (const Incident& incident : incidents) {
    std::set<std::pair<Kind, std::string>> shown;
    for (const Party& culprit : incident.attempt.culprits) {
      if (culprit.node) {
        shown.emplace(Kind::node, *culprit.node);
      }
      if (culprit.node && culprit.gpu) {
        shown.emplace(Kind::gpu, *culprit.node + " " + *culprit.gpu);
      }
      if (culprit.rank) {
        shown.emplace(Kind::rank, std::to_string(*culprit.rank));
      }
    }
    if (incident.attempt.fingerprint) {
      shown.emplace(Kind::fingerprint, *incident.attempt.fingerprint);
    }
    for (const auto& thing : shown) {
      ++counts[thing];
    }
  }
  std::vector<Recurrence> recurring;
  for (const auto& [thing, count] : counts) {
    if (count > 1) {
      recurring.push_back({thing.first, thing.second, count});
    }
  }
  std::ranges::stable_sort(recurring, std::greater(), &Recurrence::incidents);
  return recurring;
}

template <typename Predicate>
Attempts those(const History& history, Predicate holds) {
  Attempts attempts;
  for (const Incident& incident : history.incidents) {
    if (holds(incident.attempt)) {
      attempts.push_back(&incident.attempt);
    }
  }
  return attempts;
}

/// Where the fault was: on the culprits' nodes or, with no culprit, somewhere among the job's.
std::vector<std::string> place_of(const Attempt& attempt) {
  return attempt.culprits.empty() ? attempt.nodes : blamed_nodes(attempt);
}

bool were_on_different_hosts(const Attempts& attempts) {
  const std::vector<std::string> last = place_of(*attempts.back());
  return !last.empty() && std::ranges::any_of(attempts, [&](const Attempt* attempt) {
    const std::vector<std::string> other = place_of(*attempt);
    return !other.empty() &&
           std::ranges::none_of(other, [&](const std::string& node) { return std::ranges::binary_search(last, node); });
  });
}

bool has_hardware_evidence(const Attempt* attempt) { return attempt->plan.action == Action::drain_host; }

bool have_one_rank(const Attempts& attempts) {
  const auto rank_of = [](const Attempt* one) {
    return one->culprits.empty() ? std::nullopt : one->culprits.front().rank;
  };
  return rank_of(attempts.front()) &&
         std::ranges::all_of(attempts, [&](const Attempt* one) { return rank_of(one) == rank_of(attempts.front()); });
}

/// Whether a bug in the job may explain these incidents. A job that keeps its nodes puts the same rank on the same host
/// each time, so its bug blames that host repeatedly.
bool may_be_the_jobs_own(const Attempts& attempts) {
  const auto all = [&](auto holds) { return std::ranges::all_of(attempts, holds); };
  const bool is_one_step =
      all([&](const Attempt* one) { return one->last_step && one->last_step == attempts.front()->last_step; });
  // Rank 0 has work of its own, such as the checkpoints.
  const bool is_rank_0 = attempts.front()->culprits.front().rank == 0;
  return std::ranges::none_of(attempts, has_hardware_evidence) &&
         ((have_one_rank(attempts) && (is_one_step || is_rank_0)) ||
          all([](const Attempt* one) { return one->plan.action == Action::fix_job; }));
}

std::string describe_chance(double chance) {
  return chance < 0.001 ? "under 0.1%" : fmt::format("{:.{}f}%", 100 * chance, chance < 0.1 ? 1 : 0);
}

std::string describe(const Offender& offender) {
  return fmt::format("{} was to blame in {} of its {}; the chance of that happening to any host by luck is {}",
                     offender.node, offender.incidents, counted(offender.runs, "incident"),
                     describe_chance(offender.chance));
}

class Judge {
 public:
  Judge(History& history, Scheduler scheduler) : history_(history), scheduler_(scheduler) {}

  bool judge(const std::vector<Offender>& weighed) {
    const bool repeats = judge_same_step() || judge_offenders() || judge_same_bug();
    if (!repeats) {
      keep_last_plan(weighed);
    }
    note_rank_number();
    note_pods();
    publish(steps_, history_.next_steps, history_.commands);
    return repeats;
  }

 private:
  const Attempt& last() const { return history_.incidents.back().attempt; }

  Attempts like_the_last() const {
    return those(history_, [&](const Attempt& one) {
      return one.fingerprint && one.fingerprint == last().fingerprint && one.last_step == last().last_step &&
             !has_hardware_evidence(&one);
    });
  }

  void order_fix(std::string summary) {
    history_.summary = std::move(summary);
    history_.plan = {Action::fix_job, Retry::no};
    steps_ = {{"Stop restarting: the job would fail there again."},
              {last().last_step ? fmt::format("Look at the data and the code of the step after {}.", *last().last_step)
                                : "Fix the error in the last report."}};
  }

  bool judge_same_step() {
    const Attempts same = like_the_last();
    const std::optional<std::int64_t> step = last().last_step;
    if (same.size() < 2 || (!step && last().failure != Failure::init_timeout) || has_hardware_evidence(&last()) ||
        !were_on_different_hosts(same)) {
      return false;
    }
    order_fix(fmt::format("The same failure came {} times {}, on different hosts: the fault is the job's.", same.size(),
                          step ? fmt::format("after step {}", *step) : "at start-up"));
    return true;
  }

  bool judge_same_bug() {
    const Attempts same = like_the_last();
    if (same.size() < 2 || last().plan.action != Action::fix_job) {
      return false;
    }
    order_fix(fmt::format("The same mistake of the job's came {} times.", same.size()));
    return true;
  }

  bool judge_offenders() {
    Plan plan{Action::drain_host, Retry::yes};
    std::set<std::string> nodes;
    bool is_network = true;
    for (const Incident& incident : history_.incidents) {
      nodes.insert(incident.attempt.nodes.begin(), incident.attempt.nodes.end());
    }
    for (const Offender& offender : history_.offenders) {
      const Attempts own = those(
          history_, [&](const Attempt& one) { return std::ranges::binary_search(blamed_nodes(one), offender.node); });
      is_network = is_network && own.back()->cause == Cause::fabric;
      (may_be_the_jobs_own(own) ? plan.exclude : plan.drain)
          .push_back({offender.host, offender.node, fmt::format("to blame in {} incidents", offender.incidents)});
    }
    if (history_.offenders.empty() || (plan.drain.empty() && last().plan.action == Action::fix_job)) {
      return false;
    }
    history_.summary = "Host " + describe(history_.offenders.front()) + ".";
    if (are_many(plan.drain, nodes.size())) {
      history_.plan = {is_network ? Action::check_fabric : Action::collect_more, Retry::unknown};
      steps_ = {
          {fmt::format("{} hosts keep failing. Find what they share before taking any out: a switch, a rack, a "
                       "driver or storage.",
                       history_.offenders.size())}};
    } else if (plan.drain.empty()) {
      history_.plan = {Action::restart, Retry::unknown, {}, plan.exclude};
      history_.notes.emplace_back(
          "A job that keeps its nodes blames one host for a fault in its own code or data too.");
      steps_ = {rerun_step(history_.plan, scheduler_, "To tell the host from the job, run once")};
    } else {
      history_.plan = std::move(plan);
      steps_ = drain_steps(history_.plan, scheduler_, is_network);
      if (std::ranges::none_of(history_.incidents, [](const Incident& one) {
            return one.attempt.cause == Cause::gpu_fault || one.attempt.cause == Cause::gpu_stall ||
                   one.attempt.cause == Cause::fabric;
          })) {
        steps_.back() = {"Before it goes back, check its disks, mounts and load as well as its GPUs:",
                         {"dmesg -T; grep -r . /proc/pressure; dcgmi diag -r 3"}};
      }
    }
    return true;
  }

  void keep_last_plan(const std::vector<Offender>& weighed) {
    const std::size_t count = history_.incidents.size();
    history_.summary =
        count == 1 ? "One incident shows no pattern." : fmt::format("No host stands out in these {} incidents.", count);
    if (!weighed.empty()) {
      const Offender& most = weighed.front();
      history_.notes.push_back(most.chance < 0.5
                                   ? "Host " + describe(most) + "."
                                   : fmt::format("Host {} was to blame in {} of its {}, which chance explains.",
                                                 most.node, most.incidents, counted(most.runs, "incident")));
    }
    history_.plan = last().plan;
    if (!history_.plan.drain.empty()) {
      history_.notes.emplace_back("The last incident has hardware evidence of its own.");
      steps_ = drain_steps(history_.plan, scheduler_, last().cause == Cause::fabric);
      return;
    }
    const std::optional<std::string>& id = history_.incidents.back().job_id;
    steps_ = {
        {fmt::format("Follow the report of the last incident{}: {}", id ? ", in job " + *id : "", last().summary)}};
    if (!history_.plan.exclude.empty()) {
      steps_.push_back(rerun_step(history_.plan, scheduler_, "Run the job next"));
    }
  }

  void note_pods() {
    for (const Incident& incident : history_.incidents) {
      for (const Party& culprit : incident.attempt.culprits) {
        if (culprit.host && !culprit.node) {
          history_.notes.push_back(
              fmt::format("Hosts such as {} may be pods, and are not counted. Save kubectl get pods -o wide "
                          "with each job, or give --host-map FILE.",
                          *culprit.host));
          return;
        }
      }
    }
  }

  void note_rank_number() {
    const Attempts named = those(history_, [](const Attempt& one) { return one.culprits.size() == 1; });
    if (named.size() > 1 && have_one_rank(named) && were_on_different_hosts(named)) {
      history_.notes.push_back(fmt::format(
          "It is rank {} each time, on different hosts. A rank number points to code or data, not hardware.",
          named.front()->culprits.front().rank.value_or(0)));
    }
  }

  History& history_;
  Scheduler scheduler_;
  std::vector<Step> steps_;
};

}  // namespace

bool is_incident(const Attempt& attempt) {
  return attempt.failure != Failure::none && attempt.failure != Failure::cancelled;
}

Judgement judge_incidents(std::vector<Incident> incidents, Scheduler scheduler) {
  Judgement judgement;
  History& history = judgement.history;
  history.incidents = std::move(incidents);
  if (history.incidents.empty()) {
    history.summary = "None of these jobs failed.";
    history.plan = {Action::none, Retry::no};
    return judgement;
  }
  const std::vector<Offender> weighed = weigh_nodes(history.incidents);
  history.offenders = filtered(weighed, [](const Offender& node) { return node.chance < most_chance; });
  history.recurring = find_recurring(history.incidents);
  judgement.repeats = Judge(history, scheduler).judge(weighed);
  return judgement;
}

}  // namespace culprit

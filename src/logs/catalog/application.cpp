// What training scripts commonly print: step lines, and their own rank and world size.
#include "logs/pattern.hpp"
#include "signatures/activities.hpp"
#include "util/shape_cache.hpp"

namespace culprit {
namespace {

std::optional<Event> yield_progress(const Match& match) {
  const std::optional<std::int64_t> step = as_sequence_number(match.number(1));
  if (!step) {
    return std::nullopt;
  }
  return Progress{.step = *step, .first_step = *step};
}

/// "step_time 0.162s", "time: 840ms" or Megatron's "elapsed time per iteration (ms): 1234.5". It needs its unit.
std::optional<Duration> find_stated_time(std::string_view body) {
  constexpr std::size_t longest_name = 26;
  constexpr std::int64_t longest_step = 1'000'000;
  for (std::size_t found = find_text(body, "time"); found != std::string_view::npos;
       found = body.find("time", found + 1)) {
    const std::string_view before = body.substr(0, found);
    const std::string_view word = before.substr(before.find_last_of(" |,", before.size() - 2) + 1);
    if (contains_any(word, {"data", "total", "wall", "run", "load", "remain"})) {
      continue;
    }
    const std::string_view rest = body.substr(found);
    const std::string_view name = rest.substr(0, std::min(longest_name, rest.find_first_of("0123456789")));
    Cursor at(trim(rest.substr(name.size())));
    const std::optional<std::int64_t> whole = at.number();
    std::string thousandths(at.skip(".") ? at.take_while(is_digit) : "");
    thousandths.resize(3, '0');
    at.skip_spaces();
    const bool in_milliseconds = at.skip("ms") || contains(name, "ms");
    const bool in_seconds = at.skip("s") || contains_any(name, {"(s)", "_s"}) || contains_any(word, {"step", "iter"});
    if (whole && *whole >= 0 && *whole < longest_step &&
        (in_milliseconds || (in_seconds && !contains(word, "elapsed")))) {
      return Duration(in_milliseconds ? *whole : (*whole * 1000) + parse_integer(thousandths).value_or(0));
    }
  }
  return std::nullopt;
}

/// "step 7" alone is as likely to be "step 7 failed", so a total or a loss must come with it.
std::optional<Event> yield_step(const Match& match) {
  const std::string_view body = match.line->body;
  const std::size_t loss = std::min(find_text(body, "loss"), find_text(body, "Loss"));
  const bool is_step_line =
      !match[2].empty() || (loss != std::string_view::npos &&
                            (std::ranges::any_of(body.substr(loss), is_digit) || contains_any(body, {"nan", "inf"})));
  std::optional<Event> event = is_step_line ? yield_progress(match) : std::nullopt;
  if (const std::optional<Duration> time = event ? find_stated_time(body) : std::nullopt) {
    event->edit<Progress>().stated_time = time;
    event->edit<Progress>().stated_count = 1;
  }
  return event;
}

std::optional<Event> yield_bar(const Match& match) {
  std::optional<Event> event = yield_progress(match);
  if (event) {
    event->edit<Progress>().is_bar = true;
    const std::string_view before(match.line->body.begin(), match[0].begin());
    const std::string_view description = before.substr(0, before.rfind('%'));
    event->edit<Progress>().side_work = once_per_shape<side_work_of_bar>(description);
  }
  return event;
}

std::optional<Event> yield_banner(const Match& match) {
  const std::string kind = lower_case(match[1]);
  const bool is_of_part =
      kind.size() == 2 || contains_any(kind, {"local", "node", "group", "parallel", "stage", "lora"});
  const std::optional<Rank> rank = as_rank(match.number(2));
  const std::optional<int> size = as_size(match.number(3));
  if ((is_of_part && kind != "am" && kind != "is") || !rank || !size || *rank >= *size) {
    return std::nullopt;
  }
  return Identity{rank, size, clip(match[4], 100), match.number(5), true};
}

/// A world size in a sentence may be another job's, such as the one that saved a checkpoint. One in a list of settings
/// is probably this job's, and surely so if the list is DeepSpeed's or Megatron's, or gives the rank too.
std::optional<Event> yield_world_size(const Match& match) {
  const Line& line = *match.line;
  const bool is_known = contains_any(match[0], {"dist_", ".."}) || contains(line.body, "Config mesh_device") ||
                        (line.origin.claimed < match.number(1) && line.origin.claimed && contains(line.body, "rank="));
  if (!is_known && !trim(line.body).starts_with("world_size") && std::ranges::count(line.body, '=') < 2) {
    return std::nullopt;
  }
  return Identity{.world_size = as_size(match.number(1)), .in_prose = !is_known};
}

}  // namespace

std::vector<Pattern> application_patterns() {
  constexpr std::string_view bar = R"(\| *(\d+)/(\d+) \[)";
  return {
      {.id = "step",
       .needle = "tep",
       .regex = R"((?:\b|global_)[Ss]tep'?[ :=]+\[?(\d+)(?: ?/ ?(\d+))?)",
       .yield = yield_step,
       .frequency = Frequency::step,
       .samples = {"INFO [rank 1] step 1/40 loss 10.1440 step_time 0.162s", "step:  7  loss: 8.1  tps: 1,234"},
       .near_misses = {"ERROR [rank 1] step 7 failed"}},
      {.id = "iteration",
       .needle = "iter",
       .regex = R"(\biter(?:ation)?[ :=]+(\d+)(?: */ *(\d+))?)",
       .yield = yield_step,
       .frequency = Frequency::step,
       .samples = {" [2026-01-05 10:00:00] iteration      460/    5000 | consumed samples:       471040 |"},
       .near_misses = {"saving checkpoint at iteration 500"}},
      {.id = "progress-bar",
       .needle = "it/s",
       .regex = bar,
       .yield = yield_bar,
       .frequency = Frequency::progress,
       .samples = {" 50%|#####     | 1250/2500 [31:02<31:02,  1.49it/s]"}},
      {.id = "progress-bar-slow",
       .needle = "s/it",
       .regex = bar,
       .yield = yield_bar,
       .frequency = Frequency::progress,
       .samples = {"Epoch 2:  48%|####      | 311/640 [32:08<33:59,  6.20s/it]"}},
      {.id = "training-finished",
       .needle = "raining ",
       .regex = R"([Tt]raining (?:is |has )?(?:finished|completed?|done)\b)",
       .yield = yield_plain<Finished>,
       .frequency = Frequency::routine,
       .rare_forms = {"raining finished", "raining complete", "raining done", "raining is ", "raining has "},
       .samples = {"INFO [rank 3] training finished"},
       .near_misses = {"training started"}},
      {.id = "rank-banner",
       .needle = "ank ",
       .regex =
           R"((\w*) ?\b[Rr]ank (\d+)(?: of |/)(\d+)\b(?: on (?:host )?([A-Za-z][\w.-]*\w)(?:,| \(|$))?(?:.*pid[ =](\d+))?)",
       .yield = yield_banner,
       .frequency = Frequency::routine,
       .samples = {"WARNING [rank 2] rank 2 of 4 on gpu-node-01, cuda:2, torch 2.10.0",
                   "starting rank 3 of 4 on gpu-node-01 (pid 1158)"},
       .near_misses = {"local rank 2 of 4 on gpu-node-01, cuda:2", "TP rank 1 of 2", "rank 4 of 4"}},
      {.id = "distributed-init",
       .needle = "distributed init (rank ",
       .regex = R"(\(rank (\d+)\))",
       .yield = [](const Match& match) -> std::optional<Event> { return Identity{.rank = as_rank(match.number(1))}; },
       .samples = {"| distributed init (rank 4): env://"}},
      {.id = "world-size",
       .needle = "world_size",
       .regex = R"((?:^|[\s,({'"]|dist_)world_size['"]?(?: ?[:=] ?| \.+ )(\d+)\b)",
       .yield = yield_world_size,
       .frequency = Frequency::routine,
       .samples = {"world_size:8 grad_accum_steps:1", "  world_size ...................... 512"},
       .near_misses = {"local_world_size=8", "group_world_size=2", "this checkpoint was saved with world_size=64"}},
      {.id = "ignored-timeout-setting",
       .needle = "NCCL_TIMEOUT",
       .regex = R"(\bNCCL_TIMEOUT['"]? ?[=:] ?['"]?\d)",
       .yield = yield_plain<IgnoredTimeoutSetting>,
       .frequency = Frequency::repeated,
       .samples = {"+ export NCCL_TIMEOUT=3600"},
       .near_misses = {"TORCH_NCCL_TIMEOUT=5"}},
  };
}

}  // namespace culprit

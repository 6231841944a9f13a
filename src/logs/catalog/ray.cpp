// Ray, and vLLM, whose workers are Ray's or are labelled alike.
#include "logs/pattern.hpp"

namespace culprit {

/// "(Worker pid=123, ip=10.0.0.1) " from Ray or vLLM.
bool read_process_label(Cursor& at, Line& line) {
  const auto name = at.skip("(") ? at.take_until("pid=", 120) : std::nullopt;
  const auto pid = name ? at.number() : std::nullopt;
  const auto more = pid ? at.take_until(")", 60) : std::nullopt;
  if (!more) {
    return false;
  }
  at.skip(" ");
  line.origin.pid = pid;
  line.origin.stream = more->substr(more->find('=') + 1);
  const std::size_t word = name->find("rank=");
  line.origin.claimed =
      word == std::string_view::npos ? tensor_parallel_rank(*name) : as_rank(Cursor(name->substr(word + 5)).number());
  return true;
}

std::vector<Pattern> ray_patterns() {
  return {
      {.id = "ray-worker-died",
       .needle = "Worker exit type: ",
       .regex = R"(Worker PID: (\d{1,12}) Worker exit type: (SYSTEM_ERROR|NODE_OUT_OF_MEMORY))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .out_of_memory = match[2] != "SYSTEM_ERROR"};
       },
       .samples = {"A worker died or was killed. Worker IP address: 10.0.0.2 Worker port: 10004 Worker PID: 71221 "
                   "Worker exit type: SYSTEM_ERROR"}},
      {.id = "vllm-worker-died",
       .needle = " died, exit code: ",
       .regex = R"(pid (\d{1,12}) died, exit code: (-?\d{1,3}))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(1), .code = match.exit_code(2)};
       },
       .samples = {"ERROR 01-05 10:00:00 multiproc_worker_utils.py:120] Worker VllmWorkerProcess pid 4121 died, exit "
                   "code: -9"}},
  };
}

}  // namespace culprit

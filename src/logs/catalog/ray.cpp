// Ray and Ray Train.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

/// The fields under an ActorDiedError: "pid: 3307", "ip: 10.0.0.2", and then why it is dead.
class DeadActorReader : public Follower {
 public:
  bool read(std::string_view body, const Sink& sink) override {
    constexpr int most_lines = 10;
    Cursor at(trim(body));
    if (at.skip("pid: ")) {
      exit_.pid = at.number();
    } else if (at.skip("ip: ")) {
      exit_.host = clip(at.rest(), 100);
    } else if (exit_.pid && contains(body, "its worker process has died")) {
      exit_.out_of_memory = contains(body, "OUT_OF_MEMORY");
      sink({exit_});
      return false;
    }
    return ++lines_ < most_lines;
  }

 private:
  ProcessExit exit_;
  int lines_ = 0;
};

}  // namespace

/// "(Worker pid=123, ip=10.0.0.1) " from Ray or vLLM.
bool read_process_label(Cursor& at, Line& line) {
  const auto name = at.skip("(") ? at.take_until("pid=", 120) : std::nullopt;
  const auto pid = name && !contains(*name, ", ") ? at.number() : std::nullopt;
  const auto more = pid ? at.take_until(")", 60) : std::nullopt;
  if (!more) {
    return false;
  }
  at.skip(" ");
  line.origin.pid = pid;
  line.origin.stream = SharedText::of_name(more->substr(more->find('=') + 1));
  const std::size_t word = name->find("rank=");
  line.origin.claimed =
      word == std::string_view::npos ? tensor_parallel_rank(*name) : as_rank(Cursor(name->substr(word + 5)).number());
  return true;
}

std::vector<Pattern> ray_patterns() {
  return {
      {.id = "ray-worker-died",
       .needle = "Worker exit type: ",
       .regex =
           R"((?:IP address: (\S+) .*)?Worker PID: (\d{1,12}) Worker exit type: (SYSTEM_ERROR|NODE_OUT_OF_MEMORY))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{
             .pid = match.number(2), .out_of_memory = match[3] != "SYSTEM_ERROR", .host = clip(match[1], 100)};
       },
       .samples = {"A worker died or was killed. Worker IP address: 10.0.0.2 Worker port: 10004 Worker PID: 71221 "
                   "Worker exit type: SYSTEM_ERROR"}},
      {.id = "ray-actor-died",
       .needle = "The actor died unexpectedly",
       .follow = follow_with<DeadActorReader>,
       .samples = {"ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task."}},
      {.id = "ray-memory-monitor",
       .needle = "Memory on the node (IP: ",
       .regex = R"(\(IP: ([^,]+),.* pid=(\d{1,12}), memory used=)",
       .yield = [](const Match& match) -> std::optional<Event> {
         return ProcessExit{.pid = match.number(2), .out_of_memory = true, .host = clip(match[1], 100)};
       },
       .samples = {"Memory on the node (IP: 10.0.0.2, ID: a4c1) where the task (actor ID: 3d5a, name=Worker.__init__, "
                   "pid=14405, memory used=104.18GB) was running"}},
      {.id = "ray-train-worker",
       .needle = ") world_rank=",
       .regex = R"(ip=([^,]+), pid=(\d{1,12})\) world_rank=(\d+))",
       .yield = [](const Match& match) -> std::optional<Event> {
         return Identity{.rank = as_rank(match.number(3)), .host = clip(match[1], 100), .pid = match.number(2)};
       },
       .samples = {"- (node_id=a1a1, ip=10.0.0.2, pid=3307) world_rank=2, local_rank=0, node_rank=1"}},
  };
}

}  // namespace culprit

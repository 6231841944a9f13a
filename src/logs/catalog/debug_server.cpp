// The files and pages of PyTorch's debug server, each of which holds all ranks. StackReader reads the stacks.
#include "logs/pattern.hpp"

namespace culprit {
namespace {

/// The line under a rank's heading, if it says that the rank gave no stack.
class AnswerReader : public Follower {
 public:
  bool read(std::string_view body, const Sink& sink) override {
    static const Regex failure(R"((?:\bError: |Failed to fetch: status=)(408|503)\b)");
    if (const std::optional<Regex::Groups> groups = failure.find(body)) {
      sink({Stack{.failure = (*groups)[1] == "408" ? Stack::Failure::no_answer : Stack::Failure::no_connection}});
    }
    return trim(body).empty() || contains(body, "Rank ");
  }
};

}  // namespace

std::vector<Pattern> debug_server_patterns() {
  return {
      {.id = "debug-server-file",
       .needle = "=== Rank ",
       .regex = R"(=== Rank (\d+): \S+/handler/(?:dump_traceback|pyspy_dump))",
       .heralds = Heralds::quoted_rank,
       .follow = follow_with<AnswerReader>,
       .frequency = Frequency::routine,
       .rare_forms = {"/handler/dump_traceback", "/handler/pyspy_dump"},
       .samples = {"=== Rank 1: http://node-18:40218/handler/dump_traceback? ==="},
       .near_misses = {"=== Rank 1: http://node-18:40218/handler/wait_counter_values? ==="}},
      {.id = "debug-server-page",
       .needle = "<h2>Rank ",
       .regex = R"(<h2>Rank (\d+): )",
       .heralds = Heralds::quoted_rank,
       .follow = follow_with<AnswerReader>,
       .frequency = Frequency::routine,
       .samples = {"    <h2>Rank 1: http://node-18:40218/handler/dump_traceback?</h2>"}},
  };
}

}  // namespace culprit

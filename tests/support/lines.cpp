#include "support/lines.hpp"

#include <algorithm>

#include "util/format.hpp"

namespace culprit::test {
namespace {

std::string clock(int second) {
  const int of_day = 36'000 + second;
  return fmt::format("{:02}:{:02}:{:02}", of_day / 3600, of_day / 60 % 60, of_day % 60);
}

}  // namespace

std::string error_line(int rank, int second, const std::string& text) {
  return fmt::format("[rank{}]:[E105 {}.000000000 ProcessGroupNCCL.cpp:1] {}\n", rank, clock(second), text);
}

std::string timeouts(std::initializer_list<int> ranks, const TimedOut& work) {
  std::string text;
  for (const int rank : ranks) {
    text += error_line(
        rank, work.second,
        fmt::format("[Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={}, OpType={}, "
                    "NumelIn={}, NumelOut={}, Timeout(ms)=600000) ran for 600001 milliseconds before timing out.",
                    rank, work.seq, work.operation, work.elements, work.elements));
    text += error_line(rank, work.second,
                       fmt::format("[PG ID 0 PG GUID {} Rank {}]  failure detected by watchdog at work sequence id: {} "
                                   "PG status: last enqueued work: {}, last completed work: {}",
                                   work.group, rank, work.seq, work.seq + 2, work.seq - 1));
  }
  return text;
}

std::string dump_signal(int rank, int enqueued, int completed) {
  return error_line(rank, 601,
                    fmt::format("[PG ID 0 PG GUID 0(default_pg) Rank {}] Received a dump signal due to a collective "
                                "timeout from  rank 0 and we will try our best to dump the debug info. Last enqueued "
                                "NCCL work: {}, last completed NCCL work: {}.This is most likely",
                                rank, enqueued, completed));
}

std::string watchdog_stuck(int rank, int second) {
  return error_line(rank, second,
                    fmt::format("[PG ID 0 PG GUID 0(default_pg) Rank {}] ProcessGroupNCCL's watchdog got stuck for 480 "
                                "seconds without making progress",
                                rank));
}

std::string traceback(int rank, const std::string& exception) {
  return fmt::format(
      "[rank{0}]: Traceback (most recent call last):\n[rank{0}]:   File \"/srv/train.py\", line 9, in "
      "<module>\n[rank{0}]:     main()\n[rank{0}]: {1}\n",
      rank, exception);
}

std::string step_line(int second, int step) {
  return fmt::format("2026-01-05 {} step {}/900 loss 2.5\n", clock(second), step);
}

std::string steps(int first, int last, int second) {
  std::string text;
  for (int step = first; step <= last; ++step) {
    text += step_line(second - (60 * (last - step)), step);
  }
  return text;
}

std::string raised(const std::string& prefix, const std::string& exception, const std::string& file) {
  return fmt::format(
      "{0}Traceback (most recent call last):\n{0}  File \"train.py\", line 9, in <module>\n"
      "{0}  File \"{2}\", line 20, in run\n{0}{1}\n",
      prefix, exception, file);
}

std::string caught(int rank, int second, const std::string& exception) {
  return fmt::format(
      "2026-01-05 {} WARNING [rank {}] going on without it\nTraceback (most recent call last):\n  File \"data.py\", "
      "line 4, in load\n{}\n",
      clock(second), rank, exception);
}

std::string chatter(std::size_t size) {
  std::string text;
  for (int layer = 0; text.size() < size; ++layer) {
    text += fmt::format("layer {} mean 0.{} deviation 1.{}\n", layer % 80, layer * 7919 % 1000, layer % 97);
  }
  return text;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string time_limit(int second) {
  return fmt::format("slurmstepd: error: *** JOB 7 ON node1 CANCELLED AT 2026-01-05T{} DUE TO TIME LIMIT ***\n",
                     clock(second));
}

std::string banners(int first, int last, int world_size, const std::string& host) {
  std::string text;
  for (int rank = first; rank <= last; ++rank) {
    text += fmt::format("starting rank {} of {} on {} (pid {})\n", rank, world_size, host, 100 + rank);
  }
  return text;
}

std::string torchrun_ending(const std::vector<int>& codes, int second, int first_rank, const std::string& host) {
  const auto agent = [&](const std::string& message) {
    return fmt::format("W0105 {}.000000 {} torch/distributed/elastic/multiprocessing/api.py:1] {}\n", clock(second),
                       9000 + first_rank, message);
  };
  const auto block = [&](int local) {
    return fmt::format("[{}]:\n  host      : {}\n  rank      : {} (local_rank: {})\n  exitcode  : {} (pid: {})\n",
                       local, host, first_rank + local, local, codes[local], 100 + first_rank + local);
  };
  const auto failed =
      static_cast<int>(std::ranges::find_if(codes, [](int code) { return code != 0 && code != -15; }) - codes.begin());
  std::string signals;
  std::string others;
  for (int local = 0; local < std::ssize(codes); ++local) {
    signals += codes[local] == -15
                   ? agent(fmt::format("Sending process {} closing signal SIGTERM", 100 + first_rank + local))
                   : "";
    others += codes[local] != 0 && local != failed ? block(local) : "";
  }
  return signals +
         agent(fmt::format("failed (exitcode: {}) local_rank: {} (pid: {}) of binary: python", codes[failed], failed,
                           100 + first_rank + failed)) +
         "Failures:\n" + others + "------------\nRoot Cause (first observed failure):\n" + block(failed) +
         "============\n";
}

}  // namespace culprit::test

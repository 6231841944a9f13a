// What a verdict needs is found wherever it lies in a long log.
#include <gmock/gmock.h>

#include "support/files.hpp"
#include "support/lines.hpp"
#include "support/packing.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

/// A small file is read as a stream, a large one in stretches, and a compressed one as a stream again.
void for_each_size(const std::function<std::string(const std::string&)>& make,
                   const std::function<void(const Diagnosis&)>& check) {
  for (const std::size_t size : {70'000, 200'000, 1'300'000}) {
    SCOPED_TRACE(size);
    const std::string log = make(chatter(size));
    check(analyze_log(log));
    check(analyze_files({{"job.log.gz", compress(log, Compression::gzip)}}));
  }
}

TEST(Gaps, MakeNoSilenceAfterTheLastStep) {
  for_each_size(
      [](const std::string& filler) {
        return steps(1, 5, -9000) + filler + steps(6, 150, 0) + filler + time_limit(25);
      },
      [](const Diagnosis& diagnosis) {
        EXPECT_EQ(diagnosis.failure, Failure::cancelled);
        EXPECT_EQ(diagnosis.timeline.last_step, 150);
      });
}

TEST(Gaps, HideNoHangBehindALongStep) {
  for_each_size(
      [](const std::string& filler) {
        return step_line(-9000, 1) + filler + steps(2, 149, -60) + filler + step_line(0, 150) + filler +
               time_limit(3600);
      },
      [](const Diagnosis& diagnosis) { EXPECT_EQ(diagnosis.failure, Failure::hang); });
}

TEST(Gaps, HideNoRanksIntroduction) {
  for_each_size(
      [](const std::string& filler) {
        return filler + banners(0, 3, 4) + step_line(0, 1) + filler + timeouts({0, 1, 2});
      },
      [](const Diagnosis& diagnosis) { EXPECT_EQ(verdict_of(diagnosis), "watchdog_timeout/host_stall 3"); });
}

TEST(Gaps, HideNoRanksLastCollective) {
  for_each_size(
      [](const std::string& filler) {
        return banners(0, 3, 4) + "node1:103:103 [3] NCCL INFO comm 0x85 rank 3 nranks 4 cudaDev 3 - Init COMPLETE\n" +
               step_line(0, 1) + filler + "node1:103:103 [3] NCCL INFO AllGather: opCount 1c sendbuff 0x7f\n" + filler +
               timeouts({0, 1, 2});
      },
      [](const Diagnosis& diagnosis) {
        EXPECT_EQ(diagnosis.ranks.at(3).progress.collective, "AllGather, opCount 1c");
      });
}

TEST(StackFrames, HideNoMessageThatIsGluedToOne) {
  const std::string frames = "frame #0: c10::Error::Error() + 0x57 (0x7f in libc10.so)\nframe #1: <unknown> + 0x1";
  EXPECT_EQ(verdict(banners(0, 3, 4) + timeouts({0, 1}) + frames + timeouts({3}) + "frame #2: clone + 0x44\n"),
            "watchdog_timeout/host_stall 2");
}

TEST(CutLines, AWholeLastLineNeedsNoLineEnd) {
  std::string log = load_case("long-time-limit-just-after-28-february").begin()->second;
  log.pop_back();
  EXPECT_EQ(analyze_log(log).timeline.last_step, 1800);
}

TEST(CutLines, ALastLineThatStopsInsideATimeoutConvictsNobody) {
  const std::string whole = timeouts({3});
  for (const std::size_t length : {4, 8, 20, 58, 70, 90}) {
    EXPECT_EQ(verdict(banners(0, 3, 4) + timeouts({0, 1, 2}) + whole.substr(0, length)),
              "watchdog_timeout/unknown nobody")
        << length;
  }
}

TEST(CutLines, ALastLineThatStopsInsideAnAfterEffectConvictsNobody) {
  const auto without_line_end = [](const std::string& error) {
    const std::string text = traceback(2, error);
    return verdict(text.substr(0, text.size() - 1));
  };
  EXPECT_EQ(without_line_end("RuntimeError: [../third_party/gl"), "unknown/unknown nobody");
  EXPECT_EQ(without_line_end("RuntimeError: NCCL comm"), "unknown/unknown nobody");
  EXPECT_EQ(without_line_end("RuntimeError: the shapes differ"), "rank_crash/exception 2");
}

}  // namespace
}  // namespace culprit::test

// Archives, compressions and links, as other tools make them.
#include <gmock/gmock.h>

#include "digest/digest_file.hpp"
#include "input/file.hpp"
#include "pipeline/read_file.hpp"
#include "support/lines.hpp"
#include "support/packing.hpp"
#include "support/recorded.hpp"

namespace culprit::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
namespace fs = std::filesystem;

const std::string stall_log = banners(0, 3, 4) + timeouts({0, 1, 3});
constexpr const char* stalled = "watchdog_timeout/host_stall 2";

auto has_reason(const std::string& reason) { return Field(&Skipped::reason, HasSubstr(reason)); }

std::string as_pzstd(const std::vector<std::string>& chunks) {
  std::string bytes;
  for (const std::string& chunk : chunks) {
    const std::string frame = compress(chunk, Compression::zstd);
    bytes += "\x50\x2a\x4d\x18\x04\0\0\0"s;
    for (unsigned shift = 0; shift < 32; shift += 8) {
      bytes += static_cast<char>(frame.size() >> shift);
    }
    bytes += frame;
  }
  return bytes;
}

TEST(Compression, ReadsEveryFrameThatPzstdWrote) {
  EXPECT_EQ(verdict_of(analyze_files({{"job.log.zst", as_pzstd({banners(0, 3, 4), timeouts({0, 1, 3})})}})), stalled);
  EXPECT_EQ(verdict_of(analyze_files({{"job.tar.zst", as_pzstd({pack({{"job.log", stall_log}}, Container::tar)})}})),
            stalled);
}

TEST(Compression, ReadsGzipFilesThatWereJoinedOrPadded) {
  const std::string joined =
      compress(banners(0, 3, 4), Compression::gzip) + compress(timeouts({0, 1, 3}), Compression::gzip);
  for (const std::string& bytes : {joined, joined + std::string(512, '\0')}) {
    const Diagnosis diagnosis = analyze_files({{"job.log.gz", bytes}});
    EXPECT_EQ(verdict_of(diagnosis), stalled);
    EXPECT_THAT(diagnosis.skipped, IsEmpty());
  }
}

TEST(Compression, GivesWhatComesBeforeACutOrAWrongChecksum) {
  std::string bytes = compress(stall_log + chatter(600'000), Compression::gzip);
  const Diagnosis cut = analyze_files({{"job.log.gz", bytes.substr(0, bytes.size() - 100)}});
  EXPECT_EQ(cut.failure, Failure::watchdog_timeout);
  EXPECT_THAT(cut.skipped, ElementsAre(has_reason("is cut short")));
  constexpr std::size_t checksum_from_end = 8;
  bytes[bytes.size() - checksum_from_end] ^= 1;
  const Diagnosis damaged = analyze_files({{"job.log.gz", bytes}});
  EXPECT_EQ(damaged.failure, Failure::watchdog_timeout);
  EXPECT_THAT(damaged.skipped, ElementsAre(has_reason("its gzip data is damaged")));
}

TEST(Limits, GzipWithinGzipCountsEachLayer) {
  const auto skipped = [](int layers, std::uint64_t limit) {
    std::string bytes = step_line(0, 1);
    for (int layer = 0; layer < layers; ++layer) {
      bytes = compress(bytes, Compression::gzip);
    }
    return analyze_files({{"job.log", stall_log}, {"deep.gz", bytes}}, {.limits = {.nesting = limit}}).skipped;
  };
  EXPECT_THAT(skipped(6, 6), IsEmpty());
  EXPECT_THAT(skipped(7, 6), ElementsAre(has_reason("more than 6 layers deep; --limit nesting=")));
  EXPECT_THAT(skipped(7, 7), IsEmpty());
  EXPECT_THAT(skipped(40, 6), ElementsAre(has_reason("more than 6 layers deep")));
}

TEST(Limits, TheFixedOnesOfADumpAreRefusedWithTheirNumbers) {
  const auto skipped = [](const std::string& value) {
    return analyze_files({{"job.log", stall_log}, {"trace_0.json", R"({"pg_config": {}, "x": )" + value + "}"}})
        .skipped;
  };
  EXPECT_THAT(skipped(std::string(40, '[') + std::string(40, ']')), ElementsAre(has_reason("more than 32 containers")));
  std::string zeros = "[0";
  for (int count = 0; count < 4'000'000; ++count) {
    zeros += ",0";
  }
  EXPECT_THAT(skipped(zeros + "]"), ElementsAre(has_reason("more than 4000000 values")));
}

const Files rotated = {{"job.log.2.gz", compress(banners(0, 3, 4), Compression::gzip)},
                       {"job.log.1", timeouts({0, 1})},
                       {"job.log", timeouts({3})}};

TEST(Archive, JoinsARotatedLogAtAnyDepth) {
  const std::string tar = pack(rotated, Container::tar);
  for (const auto& [name, bytes] : Files{{"a.tar.gz/", compress(tar, Compression::gzip)},
                                         {"a.zip/", pack(rotated, Container::zip)},
                                         {"a.zip/b.tar/", pack({{"b.tar", tar}}, Container::zip)}}) {
    const Diagnosis diagnosis = analyze_files({{name.substr(0, name.find('/')), bytes}});
    EXPECT_EQ(verdict_of(diagnosis), stalled) << name;
    EXPECT_EQ(diagnosis.coverage.logs, 1);
    EXPECT_EQ(diagnosis.evidence.at(0).file, name + "job.log.1");
    EXPECT_EQ(diagnosis.evidence.at(0).line, 1);
  }
}

TEST(Archive, SaysSoWhereAPipeKeepsARotatedLogApart) {
  const std::string tar = pack(rotated, Container::tar);
  Stream stream = Stream::over(tar);
  const std::vector<FileFacts> found = read_stream("-", stream, Catalog(), {});
  ASSERT_EQ(found.size(), 4);
  EXPECT_TRUE(found.front().log->has_gaps);
  EXPECT_THAT(found.back().problems, ElementsAre(HasSubstr("give it as a file")));
}

TEST(Archive, AHardLinkReadsAsACopyOfItsTarget) {
  Files files = load_case("nccl-2.10-host-stall-tp-pp-dp");
  const std::string expected = json_of(analyze_files({{"job.tar", pack(files, Container::tar)}}));
  // The name that tar meets first gets the bytes, and here that name says nothing of what they are.
  Files links;
  Files stored;
  for (const auto& [name, bytes] : files) {
    const std::string target = "store/" + std::string(links.size() + 1, 'x');
    stored[target] = bytes;
    links[name] = target;
  }
  const Files archive = {{"job.tar", pack(stored, Container::tar, links)}};
  EXPECT_EQ(json_of(analyze_files(archive, {.exclude = {"store"}})), expected);
  const Diagnosis with_both = analyze_files(archive);
  EXPECT_EQ(verdict_of(with_both), verdict_of(analyze_files(files)));
  EXPECT_EQ(with_both.coverage.dumps, analyze_files(files).coverage.dumps);
}

TEST(Folder, ALinkToAFolderAboveDoesNotBringInTheJobNextDoor) {
  const ScratchFolder runs(Files{{"a/job.log", stall_log}, {"b/job.log", traceback(1, "KeyError: 'x'")}});
  const ScratchFolder scratch(Files{{"mine/steps.log", step_line(0, 1)}, {"other/x.log", traceback(1, "KeyError")}});
  fs::create_directory_symlink("..", runs.path() / "a/up");
  fs::create_directory_symlink(scratch.path() / "mine", runs.path() / "a/logs");
  fs::create_directory_symlink("..", scratch.path() / "mine/up");
  const Diagnosis diagnosis = analyze({runs.path() / "a"});
  EXPECT_EQ(verdict_of(diagnosis), stalled);
  EXPECT_EQ(diagnosis.coverage.logs, 2);
  EXPECT_THAT(diagnosis.skipped, ElementsAre(has_reason("folder above"), has_reason("folder above")));
  EXPECT_FALSE(diagnosis.skipped.at(0).damaged);
}

TEST(Folder, ACopyUnderAnotherNumberCountsOnce) {
  const Files by_rank = {{"rank_0.log", timeouts({0})},
                         {"rank_1.log", timeouts({1})},
                         {"rank_2.log", "2026-01-05 09:59:00,000 INFO step 3/40 loss 10.1\n"},
                         {"rank_3.log", timeouts({3})}};
  for (const Files& job : {by_rank, load_case("nccl-2.10-sigsegv-two-nodes")}) {
    Files once;
    Files twice;
    for (const auto& [name, bytes] : job) {
      once["run1/" + name] = twice["run1/" + name] = twice["run2/" + name] = bytes;
    }
    EXPECT_EQ(json_of(analyze_files(twice)), json_of(analyze_files(once)));
  }
}

TEST(Folder, NodesThatLogAlikeAreNoCopies) {
  const std::string signalled =
      "W0105 10:00:00.000000 7 torch/distributed/elastic/multiprocessing/api.py:900] Sending process 74 closing signal "
      "SIGTERM\n";
  EXPECT_EQ(analyze_files({{"run1/out.log", signalled}, {"run2/out.log", signalled}}).coverage.logs, 1);
  EXPECT_EQ(analyze_files({{"node1/out.log", signalled}, {"node2/out.log", signalled}}).coverage.logs, 2);
  EXPECT_EQ(
      analyze_files({{"cn1/out.log", signalled}, {"cn2/out.log", signalled}, {"cn3/out.log", stall_log}}).coverage.logs,
      3);
}

/// What a log of this size gives if it is truncated between the opening and the reading of its end.
FileFacts read_while_it_shrinks(std::size_t size) {
  std::string log;
  for (int step = 1; log.size() < size; ++step) {
    log += step_line(0, step);
  }
  const ScratchFolder folder(Files{{"job.log", log + stall_log}});
  File file(folder.path() / "job.log");
  Stream stream = file.stream();
  fs::resize_file(folder.path() / "job.log", size / 2);
  return read_stream("job.log", stream, Catalog(), {}, {&file, [] { return 2U; }}).at(0);
}

TEST(ShrunkenLog, IsDamagedWhetherItIsStreamedOrScanned) {
  for (const std::size_t size : {100'000, 3'000'000}) {
    const FileFacts facts = read_while_it_shrinks(size);
    EXPECT_THAT(facts.problems, ElementsAre("shrank while it was read")) << size;
    EXPECT_TRUE(facts.log->has_gaps);
  }
}

TEST(ShrunkenLog, IsNeverCalledHealthy) {
  const Files files = {{"node.digest", pack_digest({read_while_it_shrinks(100'000)}, 1)}};
  EXPECT_THAT([&] { analyze_files(files); }, testing::ThrowsMessage<InputError>(HasSubstr("job.log shrank")));
}

}  // namespace
}  // namespace culprit::test

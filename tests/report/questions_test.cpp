// The text's lines, and the answers to the questions that come after the verdict.
#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "culprit/report.hpp"
#include "support/files.hpp"
#include "support/host_job.hpp"
#include "support/lines.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/secrets.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// With one space for each run of spaces and line ends.
std::string unwrapped(const std::string& text) {
  return join(transformed(split(text, " \n"), [](std::string_view word) { return std::string(word); }), " ");
}

TEST(Lines, TheDecisiveOneIsWholeAndKeepsItsBrackets) {
  std::string error = "ValueError: Expected (48, 17) = 816 values";
  for (int word = 0; word < 60; ++word) {
    error += fmt::format(" word{}", word);
  }
  const std::string text = text_of(analyze_log(traceback(2, error) + torchrun_ending({-15, -15, 1, -15})));
  EXPECT_THAT(unwrapped(text), HasSubstr(error));
  EXPECT_THAT(text.substr(0, text.find('\n')), HasSubstr("Expected (48, 17) = 816"));
  EXPECT_THAT(text, Not(HasSubstr("enqueued")));
  for (const std::string_view line : split(text, "\n")) {
    EXPECT_LE(line.size(), 120);
  }
}

TEST(Lines, OfEvidenceNameTheirGroups) {
  const Diagnosis diagnosis = analyze_files(load_case("nccl-2.10-host-stall-tp-pp-dp"));
  std::set<std::string> groups;
  for (const Evidence& line : diagnosis.evidence) {
    groups.insert(line.group.value_or("none"));
  }
  EXPECT_THAT(groups,
              testing::AllOf(testing::IsSupersetOf({"default", "data_parallel"}), Not(testing::Contains("none"))));
}

TEST(Lines, OfAMismatchShowShapes) {
  Files files = {{"job.log", banners(0, 2, 3)}};
  for (int rank = 0; rank < 3; ++rank) {
    files[fmt::format("trace_{}.json", rank)] = fmt::format(
        R"({{"version": "2.4", "pg_config": {{"0": {{"name": "0", "desc": "default_pg", "ranks": "[0, 1, 2]"}}}}, )"
        R"("entries": [{{"record_id": 0, "pg_id": 0, "process_group": ["0", "default_pg"], "collective_seq_id": 1, )"
        R"("profiling_name": "nccl:all_reduce", "input_sizes": [[48, {}]], "input_dtypes": ["Float"], "state": "scheduled"}}]}})",
        rank == 1 ? 17 : 16);
    files["job.log"] += timeouts({rank}, {.seq = 1, .elements = rank == 1 ? 816 : 768});
  }
  const Diagnosis diagnosis = analyze_files(files);
  EXPECT_THAT(transformed(diagnosis.calls, &CallVariant::shape), ElementsAre("[48, 17]", "[48, 16]"));
  EXPECT_THAT(text_of(diagnosis), HasSubstr("816 [48, 17]"));
}

TEST(Steps, AreNotATokenizersBar) {
  const auto last_step = [](const std::string& description) {
    return analyze_log(description + ":  36%|###       | 3390/9400 [10:00<17:43, 56.72it/s]\n" + timeouts({1}))
        .timeline.last_step;
  };
  EXPECT_EQ(last_step("Epoch 2"), 3390);
  EXPECT_EQ(last_step("Tokenizing train dataset"), std::nullopt);
  EXPECT_EQ(last_step("Map (num_proc=8)"), std::nullopt);
}

TEST(Steps, AreTimedByWhatTheirLinesState) {
  const auto seconds = [](const std::string& rest) {
    return analyze_log("[rank0]: step 7 loss 2.5 " + rest + "\n").ranks.at(0).progress.step_seconds;
  };
  EXPECT_EQ(seconds("step_time 0.162s"), 0.162);
  EXPECT_EQ(seconds("data_time: 0.5s time: 840ms"), 0.84);
  EXPECT_EQ(seconds("| elapsed time per iteration (ms): 1234.5 |"), 1.234);
  EXPECT_EQ(seconds("time 10:42"), std::nullopt);
  EXPECT_EQ(seconds("elapsed time 4000s"), std::nullopt);
}

TEST(Steps, AreListedWithTheSlowestRankFirst) {
  std::string log = banners(0, 3, 4);
  for (int line = 0; line < 12; ++line) {
    log += fmt::format("[rank{}]: step {} loss 2.5 step_time {}s\n", line % 4, line / 4,
                       line % 4 == 2 ? "0.300" : "0.200");
  }
  EXPECT_THAT(unwrapped(text_of(analyze_log(log))),
              HasSubstr("the slowest first rank 2 on node1 0.300 s 1.50 times the median rank 0"));
}

TEST(Ranks, HaveTheirLocalRankAndCoordinates) {
  const Party culprit = analyze_files(load_case("nccl-2.10-host-stall-tp-pp-dp")).culprits.at(0);
  EXPECT_EQ(culprit.rank, 6);
  EXPECT_EQ(culprit.local_rank, 2);
  EXPECT_THAT(culprit.coordinates, testing::FieldsAre(0, 1, 1));
}

TEST(Story, SaysWhyARankIsOrIsNotTheCulprit) {
  const std::string log = banners(0, 3, 4) + timeouts({0, 1, 3}) + torchrun_ending({-6, -15, -15, -15});
  const auto story = [&](int rank) { return unwrapped(text_of(analyze_log(log, {.story_of = rank}))); };
  EXPECT_THAT(story(2), testing::StartsWith("Rank 2 is the culprit"));
  EXPECT_THAT(story(0), HasSubstr("it had issued all_reduce #10, and was waiting for rank 2."));
  EXPECT_THAT(story(0), HasSubstr("exitcode"));
  EXPECT_THAT([&] { story(4); }, testing::ThrowsMessage<InputError>(HasSubstr("ranks 0 to 3")));
}

TEST(Timeline, MergesHostsWithRanksAndFoldsLikeLines) {
  const Diagnosis diagnosis =
      analyze_stuck_job({{"node2/dmesg.txt", dmesg("10:00:02", xid(79))}}, {.keep_moments = true});
  std::vector<std::string> order;
  for (const Moment& moment : diagnosis.moments) {
    if (moment.kind == "host" || moment.kind == "timeout") {
      order.push_back(fmt::format("{} {} {}", moment.time.value_or(""), moment.kind, fold_numbers(moment.ranks)));
    }
  }
  EXPECT_THAT(order, ElementsAre("01-05 10:00:02 host 3", "01-05 10:10:00 timeout 0-3"));
}

TEST(Secrets, AreMaskedByShapeNameAndPlace) {
  const std::string random = "Zq8vN2xKp4LmW7rT1cYb5HdF9gJs3AeU";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"export HF_TOKEN=abc", "export HF_TOKEN=***"},
      {"{'WANDB_API_KEY': 'a b', 'lr': 1}", "{'WANDB_API_KEY': '***', 'lr': 1}"},
      {R"("db_password":"pw","x")", R"("db_password":"***","x")"},
      {"AWS_SECRET_ACCESS_KEY = a/b+c next", "AWS_SECRET_ACCESS_KEY = *** next"},
      {"train.py --hf_token abc --lr 1", "train.py --hf_token *** --lr 1"},
      {"logged in with hf_" + random + ".", "logged in with ***."},
      {"using sk-" + random, "using ***"},
      {"Authorization: Bearer abc.def", "Authorization: Bearer ***"},
      {"'authorization': 'Basic dXNlcg=='", "'authorization': 'Basic ***'"},
      {"cloning https://me:s3cret@git.example/a", "cloning https://me:***@git.example/a"},
      {"GET /a?x=1&X-Amz-Signature=ab12&y=2", "GET /a?x=1&X-Amz-Signature=***&y=2"},
      {"wandb_key=" + random, "wandb_key=***"},
  };
  for (const auto& [text, masked] : cases) {
    EXPECT_EQ(mask_secrets(text), masked);
    EXPECT_EQ(mask_secrets(masked), masked);
  }
  for (const std::string text : {"KeyError: 'text'", "eos_token='</s>', max_tokens=512", "tcp://node1:29500/a@b",
                                 "sort_key=length", "by key '0', but store->get", "hf_hub_download(repo)"}) {
    EXPECT_EQ(mask_secrets(text), text);
  }
}

TEST(Secrets, ReachNoReport) {
  const std::string secret = "HF_TOKEN=s3cretvalue";
  const Diagnosis diagnosis =
      analyze_log(banners(0, 3, 4) + "[rank2]: uploading with " + secret + "\n" +
                      traceback(2, "OSError: refused " + secret) + torchrun_ending({-15, -15, 1, -15}),
                  {.keep_context = true, .story_of = 2});
  std::ostringstream all;
  for (const ReportFormat& format : report_formats()) {
    format.write(all, diagnosis, {.why = true});
  }
  write_timeline_text(all, diagnosis);
  write_timeline_json(all, diagnosis);
  EXPECT_THAT(all.str(), HasSubstr("uploading with HF_TOKEN=***"));
  EXPECT_THAT(all.str(), Not(HasSubstr("s3cret")));
}

}  // namespace
}  // namespace culprit::test

#include <gmock/gmock.h>

#include "dumps/read_dump.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"

namespace culprit::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::string entry(int record, const std::string& name, int seq, int p2p_seq, const std::string& state) {
  return fmt::format(
      R"({{"record_id": {}, "pg_id": 1, "process_group": ["7", "pp"], "profiling_name": "nccl:{}", "collective_seq_id": {}, "p2p_seq_id": {}, "state": "{}", "retired": {}, "input_sizes": [[2, 4]]}})",
      record, name, seq, p2p_seq, state, state == "completed");
}

/// Of a rank in the group [1, 5], whose counters differ.
Dump dump_of(const std::vector<std::string>& entries) {
  std::string list;
  for (const std::string& item : entries) {
    list += (list.empty() ? "" : ", ") + item;
  }
  FileFacts facts;
  read_json_dump(
      R"({"pg_config": {"7": {"desc": "pp", "ranks": "[1, 5]"}}, "pg_status": {"1": {"last_enqueued_collective": "9", "last_completed_collective": "-1"}}, "entries": [)" +
          list + "]}",
      facts);
  EXPECT_THAT(facts.problems, ElementsAre());
  return facts.dump.value_or(Dump{});
}

FileFacts read_pickle(const std::string& bytes, PickleDecoder decoder) {
  FileFacts facts;
  read_pickle_dump(bytes, decoder, facts);
  return facts;
}

TEST(Dump, JsonThatIsCutKeepsItsCountersAndJsonThatIsWrongDoesNot) {
  const std::string start =
      R"({"pg_config": {"0": {"ranks": "[0, 1]"}}, "pg_status": {"0": {"last_enqueued_collective": 9, "last_completed_collective": 7}}, "entries": [)";
  FileFacts cut;
  read_json_dump(start + R"({"record_id": 0, "dur)", cut);
  EXPECT_THAT(cut.problems, ElementsAre("is cut short; only its counters were used"));
  EXPECT_EQ(cut.dump.value().groups.at(0).counters, (Counters{9, 7}));
  FileFacts wrong;
  read_json_dump(start + "oops]}", wrong);
  EXPECT_THAT(wrong.problems, ElementsAre(HasSubstr("not valid JSON at byte")));
  EXPECT_FALSE(wrong.dump);
}

TEST(Dump, ReadsAPeerAsAPositionInTheGroup) {
  const Dump dump = dump_of({entry(0, "send 0->1", 0, 1, "scheduled")});
  EXPECT_EQ(dump.operations.at(0).peer, 5);
  EXPECT_EQ(dump.calls.at(0).input_elements, 8);
  EXPECT_EQ(dump.groups.at(0).counters, (Counters{9, 0}));
}

TEST(Dump, GivesABatchsMembersTheStateOfItsClosingEntry) {
  const Dump dump = dump_of({entry(0, "send 0->1", 0, 1, "scheduled"), entry(1, "recv 0<-1", 0, 1, "scheduled"),
                             entry(2, "coalesced", 0, 1, "completed")});
  ASSERT_EQ(dump.operations.size(), 2);
  EXPECT_TRUE(dump.operations[0].finished() && dump.operations[1].finished());
}

TEST(Dump, TakesMembersWithoutAClosingEntryAsFinishedWhereFinishedOnesWereLeftOut) {
  const Dump dump = dump_of({entry(10, "send 0->1", 0, 1, "scheduled"), entry(11, "recv 0<-1", 0, 1, "scheduled"),
                             entry(20, "send 0->1", 0, 2, "scheduled"), entry(21, "coalesced", 0, 2, "scheduled")});
  ASSERT_EQ(dump.operations.size(), 3);
  EXPECT_TRUE(dump.traits.filtered && dump.operations[1].finished());
  EXPECT_FALSE(dump.operations[2].finished());
}

TEST(Dump, KeepsEveryUnfinishedEntryAndBoundedHistory) {
  std::vector<std::string> entries;
  entries.reserve(2000);
  for (int i = 0; i < 2000; ++i) {
    entries.push_back(entry(i, "all_reduce", i + 1, 0, i < 1500 ? "completed" : "scheduled"));
  }
  EXPECT_EQ(dump_of(entries).operations.size(), 500 + 256);
}

TEST(Dump, NamesCountersThatNoEntryIsLeftToName) {
  FileFacts facts;
  read_json_dump(
      R"({"pg_config": {"0": {"ranks": "[0, 1]"}, "72": {"ranks": "[0, 1]"}, "101": {"ranks": "[1]"}}, "pg_status": {"0": {}, "11": {"last_enqueued_collective": 45, "last_completed_collective": 45}, "12": {}}})",
      facts);
  const auto group = std::ranges::find(facts.dump->groups, "72", &DumpGroup::name);
  EXPECT_EQ(group->counters, (Counters{45, 45}));
}

TEST(Dump, ReadsTheBareListOfTheOldestFormat) {
  FileFacts facts;
  read_json_dump(
      R"([{"pg_id": 0, "seq_id": 4, "profiling_name": "nccl:broadcast", "state": "scheduled", "time_created_us": 5}])",
      facts);
  EXPECT_EQ(facts.dump->operations.at(0).seq, 4);
  EXPECT_EQ(facts.dump->operations.at(0).created, EpochTime(std::chrono::microseconds(5)));
}

TEST(Pickle, TheNativeDecoderReadsWhatPyTorchWrites) {
  for (const char* name : {"nccl-2.3-host-stall-tp-dp", "nccl-2.5-gpu-stall-tp-dp", "nccl-2.10-host-stall-tp-pp-dp"}) {
    EXPECT_THAT(read_pickle(load_case(name).at("nccl_trace_rank_0"), PickleDecoder::native).problems, ElementsAre())
        << name;
  }
}

TEST(Pickle, ACutDumpKeepsItsCountersAndNoEntries) {
  const std::string whole = load_case("nccl-2.10-dtype-mismatch").at("nccl_trace_rank_0");
  const FileFacts facts = read_pickle(whole.substr(0, whole.size() / 2), PickleDecoder::automatic);
  EXPECT_THAT(facts.problems, ElementsAre(HasSubstr("cut short")));
  EXPECT_EQ(facts.dump->groups.at(0).counters, (Counters{45, 44}));
  EXPECT_TRUE(facts.dump->operations.empty());
}

TEST(Pickle, EveryDecoderRefusesHostileInput) {
  std::string deep = "\x80\x02";
  for (int i = 0; i < 1000; ++i) {
    deep += "](";
  }
  const std::vector<std::pair<std::string, std::string>> hostile = {
      {"\x80\x02"
       "cos\nsystem\n.",
       "names a class or function"},
      {"\x80\x04\x8c\x02os\x8c\x06system\x93.", "names a class or function"},
      {"\x80\x02Nr\x00\x00\x00\x04."s, "impossible index"},
      {"\x80\x04\x8d\xff\xff\xff\xff\xff\xff\xff\xff.", "more bytes than it has"},
      {"\x80\x02}()Nu.", "a key is a container"},
      {"\x80\x02h\x07.", "never stored"},
      {deep, "more than 32 containers inside one another"},
  };
  for (const auto& [bytes, reason] : hostile) {
    for (const PickleDecoder decoder : {PickleDecoder::automatic, PickleDecoder::native, PickleDecoder::python}) {
      const FileFacts facts = read_pickle(bytes, decoder);
      EXPECT_THAT(facts.problems, ElementsAre(HasSubstr(reason)));
      EXPECT_FALSE(facts.dump);
    }
  }
}

}  // namespace
}  // namespace culprit::test

// Next year's back end will be one that the catalog has never met. Each program is made unknown in turn.
#include <gmock/gmock.h>

#include "assemble/assemble.hpp"
#include "diagnosis/attempts.hpp"
#include "pipeline/read_file.hpp"
#include "support/recorded.hpp"

namespace culprit::test {
namespace {

constexpr std::array programs = {"process_group", "torchcomms", "xccl",       "hccl",      "deepep",   "gloo",
                                 "nccl",          "lightning",  "accelerate", "deepspeed", "megatron", "composer",
                                 "hydra",         "submitit",   "pals",       "ray",       "vllm",     "sglang"};

bool speaks_in(const Catalog& catalog, std::string_view program, const Files& files) {
  std::vector<std::string_view> literals;
  for (const Pattern& pattern : catalog.patterns()) {
    if (pattern.program == program) {
      literals.push_back(pattern.needle);
    }
  }
  for (const Signature& row : built_in_signatures()) {
    if (row.program == program) {
      literals.insert(literals.end(), row.literals.begin(), row.literals.end());
    }
  }
  EXPECT_FALSE(literals.empty()) << program;
  const NeedleSet needles(literals);
  return std::ranges::any_of(files, [&](const auto& file) { return needles.any_in(file.second); });
}

Diagnosis diagnose_with(const Catalog& catalog, const Files& files) {
  std::vector<FileFacts> facts;
  for (const auto& [name, bytes] : files) {
    Stream stream = Stream::over(bytes);
    for (FileFacts& file : read_stream(name, stream, catalog, {})) {
      facts.push_back(std::move(file));
    }
  }
  return diagnose_attempts(assemble(std::move(facts), {}));
}

class UnknownProgram : public testing::TestWithParam<const char*> {};

TEST_P(UnknownProgram, MakesNoJobHealthyAndConvictsNoInnocent) {
  const Catalog catalog({}, GetParam());
  for (const Case& recorded : recorded_cases()) {
    const Files files = load_folder(recorded.job());
    if (!speaks_in(catalog, GetParam(), files)) {
      continue;
    }
    SCOPED_TRACE(recorded.folder.filename());
    const Diagnosis diagnosis = diagnose_with(catalog, files);
    EXPECT_TRUE(names_no_innocent(diagnosis, recorded));
    EXPECT_TRUE(diagnosis.failure != Failure::none || std::ranges::count(recorded.failures, "none") > 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Programs, UnknownProgram, testing::ValuesIn(programs),
                         [](const auto& program) { return std::string(program.param); });

TEST(LeftOutProgram, IsReallyNotRead) {
  const Files files = load_case("source-megatron-transient-error-exit-17");
  EXPECT_EQ(verdict_of(diagnose_with(Catalog(), files)), "rank_crash/gpu_fault 11");
  EXPECT_EQ(verdict_of(diagnose_with(Catalog({}, "megatron"), files)), "unknown/unknown nobody");
}

}  // namespace
}  // namespace culprit::test

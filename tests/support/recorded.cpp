#include "support/recorded.hpp"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "util/text.hpp"

namespace culprit::test {
namespace {

namespace fs = std::filesystem;

void add_cases(const fs::path& collection, std::vector<Case>& cases) {
  for (const fs::directory_entry& entry : fs::directory_iterator(collection)) {
    const nlohmann::json truth = nlohmann::json::parse(read_text(entry.path() / "truth.json"));
    Case& added = cases.emplace_back(
        Case{entry.path(), truth.at("failure"), truth.at("cause"), truth.at("culprits"), truth.at("decidable")});
    if (truth.contains("culprit_hosts")) {
      added.culprit_hosts = truth.at("culprit_hosts").get<std::set<std::string>>();
    }
    if (truth.contains("stragglers")) {
      std::map<int, std::string>& kinds = added.stragglers.emplace();
      for (const nlohmann::json& straggler : truth.at("stragglers")) {
        kinds[straggler.at("rank")] = straggler.at("kind");
      }
    }
  }
}

}  // namespace

const std::vector<Case>& recorded_cases() {
  static const std::vector<Case> all = [] {
    std::vector<Case> cases;
    add_cases(source_path("testdata/cases"), cases);
    if (const char* corpus = std::getenv("CULPRIT_CORPUS")) {
      for (const char* set : {"nccl", "public", "gloo", "reports", "hosts", "slow"}) {
        add_cases(fs::path(corpus) / set, cases);
      }
    }
    std::ranges::sort(cases, {}, &Case::folder);
    return cases;
  }();
  return all;
}

Files load_case(const std::string& name) { return load_folder(source_path("testdata/cases") / name / "job"); }

std::string name_case(const testing::TestParamInfo<Case>& info) {
  const fs::path& folder = info.param.folder;
  std::string name = folder.parent_path().filename().string() + "_" + folder.filename().string();
  std::ranges::replace_if(name, [](char c) { return !is_word(c); }, '_');
  return name;
}

testing::AssertionResult names_no_innocent(const Diagnosis& diagnosis, const Case& recorded) {
  if (std::ranges::includes(recorded.culprits, ranks_in(diagnosis.culprits))) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "an innocent rank is named:\n" << text_of(diagnosis);
}

}  // namespace culprit::test

#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "culprit/report.hpp"
#include "input/file_kind.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit::test {

namespace fs = std::filesystem;

fs::path source_path(const std::string& relative) { return fs::path(CULPRIT_SOURCE_DIR) / relative; }

std::string read_text(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Files load_folder(const fs::path& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) {
      files[entry.path().lexically_relative(folder).string()] = read_text(entry.path());
    }
  }
  return files;
}

ScratchFolder::ScratchFolder(const Files& files) {
  std::string name = (fs::temp_directory_path() / "culprit-test-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error("no scratch folder");
  }
  path_ = name;
  for (const auto& [file, bytes] : files) {
    fs::create_directories((path_ / file).parent_path());
    std::ofstream(path_ / file, std::ios::binary) << bytes;
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Diagnosis analyze_files(const Files& files, const Options& options) {
  return analyze({ScratchFolder(files).path()}, options);
}

Diagnosis analyze_log(const std::string& text, const Options& options) {
  return analyze_files({{"job.log", text}}, options);
}

bool is_dump(const std::string& bytes) {
  const FileKind kind = classify("", std::string_view(bytes).substr(0, head_size));
  return kind == FileKind::pickle || kind == FileKind::json_dump;
}

std::string verdict_of(const Diagnosis& diagnosis) {
  const std::vector<int> culprits = ranks_in(diagnosis.culprits);
  return fmt::format("{}/{} {}", to_string(diagnosis.failure), to_string(diagnosis.cause),
                     culprits.empty() ? "nobody" : fold_numbers(culprits, 1000));
}

std::string outcome_of(const Diagnosis& diagnosis, std::string_view rule) {
  const auto found = std::ranges::find(diagnosis.decisions, rule, &Decision::rule);
  return std::string(found == diagnosis.decisions.end() ? "no such rule" : to_string(found->outcome));
}

std::string text_of(const Diagnosis& diagnosis) {
  std::ostringstream out;
  write_text(out, diagnosis);
  return out.str();
}

std::string json_of(const Diagnosis& diagnosis) {
  std::ostringstream out;
  write_json(out, diagnosis);
  return out.str();
}

}  // namespace culprit::test

// The same job, saved another way, gives the same verdict.

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <random>

#include "hosts/placements.hpp"
#include "hosts/tool_output.hpp"
#include "support/packing.hpp"
#include "support/recorded.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

using Disguise = std::function<Files(const Files&)>;
using Lines = std::vector<std::string>;

Lines split(const std::string& text) {
  Lines lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    lines.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

bool is_no_log(const std::string& bytes) { return is_dump(bytes) || is_pod_list(bytes) || holds_tool_output(bytes); }

Disguise each_log(const std::function<Files(const std::string& name, const std::string& text)>& change) {
  return [=](const Files& files) {
    Files changed;
    for (const auto& [name, bytes] : files) {
      changed.merge(is_no_log(bytes) || name.ends_with(".json") ? Files{{name, bytes}} : change(name, bytes));
    }
    return changed;
  };
}

Disguise each_text(const std::function<std::string(const std::string&)>& change) {
  return each_log([=](const std::string& name, const std::string& text) { return Files{{name, change(text)}}; });
}

/// `change` gets a line and its index, and gives whole lines.
Disguise each_line(const std::function<std::string(const std::string&, std::size_t)>& change) {
  return each_text([=](const std::string& text) {
    std::string changed;
    std::size_t index = 0;
    for (const std::string& line : split(text)) {
      changed += change(line, index++);
    }
    return changed;
  });
}

/// "{0}" in the prefix is the line's number.
Disguise prefixed(const std::string& prefix) {
  return each_line([=](const std::string& line, std::size_t index) {
    return fmt::format(fmt::runtime(prefix), index + 1) + line + "\n";
  });
}

std::string as_cri(const std::string& line, std::size_t /*index*/) {
  constexpr std::size_t piece = 90;
  std::string records;
  for (std::size_t start = 0; start <= line.size(); start += piece) {
    records += fmt::format("2031-07-01T08:00:00.123456789Z stderr {} {}\n", start + piece > line.size() ? 'F' : 'P',
                           line.substr(start, piece));
  }
  return records;
}

std::string as_docker(const std::string& line, std::size_t /*index*/) {
  const nlohmann::ordered_json record = {
      {"log", line + "\n"}, {"stream", "stderr"}, {"time", "2031-07-01T08:00:00.1Z"}};
  return record.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + "\n";
}

std::string as_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char c : text) {
    wide += {c < 0 ? '?' : c, '\0'};
  }
  return wide;
}

std::string with_no_break_spaces(const std::string& line) {
  std::string pasted;
  for (const char c : line) {
    pasted += c == ' ' ? "\xC2\xA0" : std::string(1, c);
  }
  return pasted + "\n";
}

Files rotated(const std::string& name, const std::string& text) {
  const std::size_t first = text.find('\n', text.size() / 3) + 1;
  const std::size_t second = text.find('\n', text.size() * 2 / 3) + 1;
  if (second < first || !contains_any(name.substr(name.size() - 4), {".log", ".out", ".err", ".txt"})) {
    return {{name, text}};
  }
  return {{name + ".2.gz", compress(text.substr(0, first), Compression::gzip)},
          {name + ".1", text.substr(first, second - first)},
          {name, text.substr(second)}};
}

Files compressed(const Files& files) {
  constexpr std::array suffixes = {".gz", ".zst", ".xz", ".bz2"};
  Files changed;
  for (const auto& [name, bytes] : files) {
    const std::size_t kind = (files.size() + (is_no_log(bytes) ? 1 : 0)) % suffixes.size();
    changed[name + suffixes.at(kind)] = compress(bytes, static_cast<Compression>(kind));
  }
  return changed;
}

std::string wrapped(const std::string& line, std::size_t width) {
  std::string text;
  for (std::size_t start = 0; start == 0 || start < line.size(); start += width) {
    text += line.substr(start, width) + "\n";
  }
  return text;
}

/// One process's line lands in the middle of another's.
std::string interleaved(const std::string& text) {
  std::mt19937 random(3);
  const Lines lines = split(text);
  std::string mixed;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i + 1 < lines.size() && !lines[i].empty() && random() % 6 == 0) {
      const std::size_t cut = random() % lines[i].size();
      mixed += lines[i].substr(0, cut) + lines[i + 1] + "\n" + lines[i].substr(cut) + "\n";
      ++i;
    } else {
      mixed += lines[i] + "\n";
    }
  }
  return mixed;
}

std::map<std::string, Disguise> lossless_disguises() {
  return {
      {"kubernetes CRI records", each_line(as_cri)},
      {"Docker's JSON", each_line(as_docker)},
      {"kubectl", prefixed("[pod/trainer-0/pytorch] 2031-07-01T08:00:00.123456789Z ")},
      {"journald", prefixed("Jul  1 08:00:00 node-7 torchrun[4242]: ")},
      {"GitHub Actions", prefixed("train\tRun the job\t2031-07-01T08:00:00.1234567Z ")},
      {"numbered lines", prefixed("[{0}] ")},
      {"unknown prefixes", prefixed("<acme:{0}> sweep/7 | ")},
      {"colour", each_line([](const std::string& line, std::size_t) { return "\x1b[1;31m" + line + "\x1b[0m\n"; })},
      {"progress bars", each_line([](const std::string& line, std::size_t) {
         return (line.starts_with("[rank") || line.starts_with("[E") ? "\rloading:  50%|#####     | 4.1G [00:03<00:03]"
                                                                     : "") +
                line + "\n";
       })},
      {"CRLF and a BOM",
       [](const Files& files) {
         const Disguise crlf = each_line([](const std::string& line, std::size_t) { return line + "\r\n"; });
         return each_text([](const std::string& text) { return "\xEF\xBB\xBF" + text; })(crlf(files));
       }},
      {"no-break spaces", each_line([](const std::string& line, std::size_t) { return with_no_break_spaces(line); })},
      {"UTF-16", each_text(as_utf16)},
      {"rotated", each_log(rotated)},
      {"present twice", each_log([](const std::string& name, const std::string& text) {
         return Files{{name, text}, {"copy/" + name, text}};
       })},
      {"appended to itself", each_text([](const std::string& text) { return text + text; })},
      {"compressed", compressed},
      {"tar.gz",
       [](const Files& files) {
         return Files{{"job.tar.gz", compress(pack(files, Container::tar), Compression::gzip)}};
       }},
      {"zip", [](const Files& files) { return Files{{"job.zip", pack(files, Container::zip)}}; }},
  };
}

class Disguised : public testing::TestWithParam<Case> {};

TEST_P(Disguised, LosslessOnesChangeNoVerdict) {
  const Files files = load_folder(GetParam().job());
  const std::string expected = verdict_of(analyze({GetParam().job()}));
  for (const auto& [name, disguise] : lossless_disguises()) {
    EXPECT_EQ(verdict_of(analyze_files(disguise(files))), expected) << name;
  }
}

TEST_P(Disguised, LossyOnesNameNoInnocent) {
  const Files files = load_folder(GetParam().job());
  const std::map<std::string, Disguise> disguises = {
      {"wrapped at 80", each_line([](const std::string& line, std::size_t) { return wrapped(line, 80); })},
      {"wrapped at 157", each_line([](const std::string& line, std::size_t) { return wrapped(line, 157); })},
      {"interleaved", each_text(interleaved)},
  };
  for (const auto& [name, disguise] : disguises) {
    EXPECT_TRUE(names_no_innocent(analyze_files(disguise(files)), GetParam())) << name;
  }
}

INSTANTIATE_TEST_SUITE_P(Jobs, Disguised, testing::ValuesIn(recorded_cases()), name_case);

}  // namespace
}  // namespace culprit::test

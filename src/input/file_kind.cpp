#include "input/file_kind.hpp"

#include <algorithm>
#include <initializer_list>

#include "input/archive.hpp"
#include "util/regex.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using namespace std::string_view_literals;

bool has_extension(std::string_view name, std::initializer_list<std::string_view> extensions) {
  return std::ranges::any_of(extensions, [&](std::string_view extension) { return name.ends_with(extension); });
}

bool is_pickle(std::string_view head) {
  if (head.front() == '\x80') {
    return head.size() == 1 || (head[1] >= 2 && head[1] <= 5);
  }
  // Protocols 0 and 1 have no header; these are their ways to open a dict or a list.
  return std::ranges::any_of(std::initializer_list{"(dp0\n"sv, "(lp0\n"sv, "}q\0"sv, "]q\0"sv},
                             [&](std::string_view start) { return head.starts_with(start); });
}

/// Either half of the signature is enough, so that a damaged digest is refused as one.
bool is_digest(std::string_view head) {
  constexpr std::size_t half = 6;
  return head.starts_with(digest_signature.substr(0, half)) ||
         (head.size() > half && head.substr(half).starts_with(digest_signature.substr(half)));
}

bool is_json_dump(std::string_view head) {
  const std::string_view text = trim(head);
  const bool opens_object = text.starts_with('{') || (text.starts_with('[') && trim(text.substr(1)).starts_with('{'));
  return opens_object && !text.starts_with(R"({"log":)") &&
         (contains_any(text, {R"("pg_config")", R"("pg_status")", R"("profiling_name")", R"("collective_seq_id")",
                              R"("record_id")", R"("comm_lib_version")"}) ||
          (contains(text, R"("entries")") && contains(text, R"("frames")")));
}

bool is_json_report(std::string_view head) {
  return trim(head).starts_with('{') &&
         ((contains(head, R"("schema":)") &&
           contains_any(head, {R"("failure":)", R"("summary":)", R"("exit_status":)"})) ||
          (contains(head, R"("culprits":)") && contains(head, R"("cause":)") && contains(head, R"("confidence":)")));
}

/// A report's table follows its first paragraph. A table further down is from a report that was printed into a log.
bool is_text_report(std::string_view head) {
  constexpr std::ptrdiff_t longest_verdict = 12;
  const std::string_view verdict = head.substr(0, head.find("\n\n"));
  const bool begins_with_a_count = verdict.substr(std::min(verdict.find(' '), verdict.size())).starts_with(" ranks ");
  const bool is_prose = !verdict.empty() && (is_letter(verdict.front()) || begins_with_a_count) &&
                        !contains(verdict, "culprit-collect: ");
  static const Regex timeline(
      R"(^\n\n  [ ~](?:\d\d-\d\d [\d:]{8}|no time)  .*  (?:step|progress|timeout|counters|exit|stack|error|dump|line|odd line|host)\b)");
  const std::string_view rest = head.substr(verdict.size());
  return is_prose && std::ranges::count(verdict, '\n') < longest_verdict &&
         (verdict.starts_with("No sign of failure") || rest.starts_with("\n\n  failure     ") ||
          (verdict.starts_with("Rank ") && contains(verdict, "\nThe job: ")) || timeline.find(rest));
}

/// Recognises our own output by the mark that any report may have in its first line, or by the start of the HTML page,
/// the entries listing, a history, the Markdown report, or the gate's JUnit file or baseline.
bool is_marked_as_ours(std::string_view head) {
  return contains(head.substr(0, head.find('\n')), "written by culprit") ||
         (head.starts_with("<") &&
          contains_any(head, {R"(name="generator" content="culprit")", R"(<testsuites name="culprit")"})) ||
         (head.starts_with("Group ") && contains(head, "  seq  ranks ")) ||
         (head.starts_with(R"({"group":)") && contains(head, R"("parts":)")) ||
         (contains(head, "\n\n  action  ") && contains(head, "ncidents\n  job ")) ||
         contains(head, "\n\nCost by cause\n  cause ") || head.starts_with("job_id,job,attempt,") ||
         (head.starts_with("**") && contains(head, "\n- **failure** ")) ||
         (head.starts_with('{') && contains(head, R"("culprit_baseline")"));
}

bool is_binary(std::string_view head) {
  // A log may hold a run of NULs where a node died mid-write, so those do not count against it.
  const std::size_t zeros = count_byte(head, '\0');
  // No branches and a narrow sum, so that the compiler vectorises the loop.
  static_assert(head_size <= UINT16_MAX);
  std::uint16_t odd = 0;
  for (const char c : head.substr(0, head_size)) {
    odd += static_cast<std::uint16_t>(static_cast<int>(c > 0 && c < '\a') |
                                      static_cast<int>(c > '\r' && c < ' ' && c != '\x1b'));
  }
  return odd * std::size_t{25} > head.size() - zeros;
}

}  // namespace

FileKind classify(std::string_view name, std::string_view head) {
  if (head.empty()) {
    return FileKind::empty;
  }
  if (is_digest(head)) {
    return FileKind::digest;
  }
  if (is_pickle(head)) {
    const bool has_dump_keys = contains_any(head, {"entries", "pg_config", "profiling_name", "frames"});
    return has_dump_keys || head.size() < head_size ? FileKind::pickle : FileKind::checkpoint;
  }
  if (is_archive(head)) {
    const bool is_checkpoint =
        head.starts_with("PK") &&
        (contains(head.substr(0, 256), "data.pkl") || has_extension(name, {".pt", ".pth", ".ckpt", ".bin", ".npz"}));
    return is_checkpoint ? FileKind::checkpoint : FileKind::archive;
  }
  if (head.find_first_not_of('\0') == std::string_view::npos) {
    return FileKind::zeros;
  }
  if (is_binary(head)) {
    return FileKind::binary;
  }
  if (is_json_report(head)) {
    return FileKind::json_report;
  }
  if (is_text_report(head) || is_marked_as_ours(head)) {
    return FileKind::own_output;
  }
  if (is_json_dump(head)) {
    return FileKind::json_dump;
  }
  const bool is_source =
      has_extension(name, {".py", ".cpp", ".hpp", ".cc", ".cu", ".h", ".md", ".rst", ".ipynb", ".sh", ".sbatch"});
  return is_source ? FileKind::source_text : FileKind::log;
}

bool is_named_like_dump(std::string_view name) {
  const std::string_view base = base_name(name);
  return trailing_number(base) && !contains_any(base, {".log", ".out", ".err", ".txt"}) &&
         contains_any(base, {"trace", "dump", "rank"});
}

}  // namespace culprit

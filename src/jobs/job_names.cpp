#include "jobs/job_names.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>

#include "model/path_hints.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Words = std::vector<std::string_view>;

// Shorter numbers are more often those of ranks and nodes, and longer ones are times.
constexpr std::size_t usual_id_digits = 4;
constexpr std::size_t most_id_digits = 9;

bool is_number(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_digit); }

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, lower_case(word)) != words.end();
}

/// Whether the number after this word counts something within a job.
bool counts_parts(std::string_view word) {
  return is_one_of(word, {"rank", "pid",  "node",  "host",    "worker",     "proc",   "process", "task",
                          "gpu",  "nid",  "cn",    "compute", "pod",        "master", "replica", "attempt",
                          "seed", "step", "epoch", "iter",    "checkpoint", "ckpt"});
}

/// Without the endings of compression and rotation.
std::string_view plain_name(std::string_view path) {
  std::string_view name = base_name(path);
  for (const std::string_view ending : {".gz", ".zst", ".xz", ".bz2"}) {
    name.remove_suffix(name.ends_with(ending) ? ending.size() : 0);
  }
  const std::string_view unrotated = name.substr(0, name.find_last_not_of("0123456789.-") + 1);
  const bool is_rotated = unrotated.ends_with(".log") || unrotated.ends_with(".out") || unrotated.ends_with(".err");
  return is_rotated ? unrotated : name;
}

std::string_view extension_of(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos ? "" : name.substr(dot + 1);
}

bool is_output_extension(std::string_view extension) {
  return is_one_of(extension, {"out", "err", "stdout", "stderr", "o", "e"});
}

/// PBS and Grid Engine write "train.o4711" and "train.e4711".
bool is_pbs_extension(std::string_view extension) {
  return extension.size() > 3 && (extension[0] == 'o' || extension[0] == 'e') && is_number(extension.substr(1));
}

bool looks_like_date(std::string_view word) {
  return word.size() == 8 && word.starts_with("20") && word.substr(4, 2) >= "01" && word.substr(4, 2) <= "12" &&
         word.substr(6) >= "01" && word.substr(6) <= "31";
}

/// Takes out "20260105_101500" and "2026-01-05_10-15-00". A date alone stays where it may be a large cluster's id.
Words without_dates(const Words& words, bool may_be_id) {
  const auto has_digits = [&](std::size_t index, std::size_t count) {
    return index < words.size() && is_number(words[index]) && words[index].size() == count;
  };
  const auto long_numbers = std::ranges::count_if(
      words, [](std::string_view word) { return is_number(word) && word.size() >= usual_id_digits; });
  Words kept;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (has_digits(index, 8) && looks_like_date(words[index]) && (!may_be_id || long_numbers > 1)) {
      // Six digits after a date are its time, unless they are the last number of a scheduler's output.
      index += (has_digits(index + 1, 6) || has_digits(index + 1, 4)) && (!may_be_id || long_numbers > 2) ? 1 : 0;
    } else if (has_digits(index, 4) && words[index].starts_with("20") && has_digits(index + 1, 2) &&
               has_digits(index + 2, 2)) {
      while (has_digits(index + 1, 2)) {
        ++index;
      }
    } else {
      kept.push_back(words[index]);
    }
  }
  return kept;
}

/// A job's name comes before its id and may hold numbers too, so the last of the likeliest is taken.
std::optional<NumberedName> pick_number(std::string_view stem, NameForm form) {
  const Words words = without_dates(split(stem, "-_."), form == NameForm::output);
  std::optional<std::size_t> best;
  int best_score = 0;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string_view word = words[index];
    const std::string_view before = index > 0 ? words[index - 1] : "";
    if (!is_number(word) || word.size() > most_id_digits || (word.size() > 1 && word.starts_with('0')) ||
        is_one_of(before, {"rank", "pid"})) {
      continue;
    }
    const bool is_long = word.size() >= usual_id_digits;
    const bool is_marked = index == 0 || is_one_of(before, {"slurm", "job"});
    const int score = 1 + (is_long ? 4 : 0) + (counts_parts(before) ? 0 : 2) + (is_marked ? 1 : 0);
    // In "4711_12" the shorter number is an index.
    if (score > best_score || (score == best_score && (!is_number(before) || word.size() >= before.size()))) {
      best = index;
      best_score = score;
    }
  }
  if (!best) {
    return std::nullopt;
  }
  const std::string_view number = words[*best];
  const bool is_of_part = *best > 0 && counts_parts(words[*best - 1]);
  const bool is_long = number.size() >= usual_id_digits;
  if (!is_long && (is_of_part || (form != NameForm::output && number.size() < usual_id_digits - 1))) {
    return std::nullopt;
  }
  const bool has_task = *best + 1 < words.size() && is_number(words[*best + 1]) && form <= NameForm::log;
  return NumberedName{.form = form,
                      .number = std::string(number),
                      .shape = without_numbers(stem),
                      .is_likely = form == NameForm::output && is_long && !is_of_part,
                      .task = std::string(has_task ? words[*best + 1] : "")};
}

std::optional<NumberedName> read_schedulers_name(std::string_view stem, std::string_view extension) {
  const Words words = split(stem, "-_.");
  const std::string shape = without_numbers(stem);
  NumberedName name{.form = NameForm::scheduler, .shape = shape, .is_likely = true};
  if (is_pbs_extension(extension)) {
    name.number = extension.substr(1);
  } else if (shape == "#_#_log" || shape == "#_#_#_log") {
    // submitit's last number is always the task.
    name.number = stem.substr(0, stem.rfind('_', stem.size() - std::string_view("_log").size() - 1));
  } else if (words.size() > 1 && words[0] == "slurm" && is_number(words[1])) {
    name.number = words[1];
    name.task = words.size() > 2 && is_number(words[2]) ? words[2] : "";
    name.is_likely_array = shape == "slurm-#_#";
  }
  return name.number.empty() ? std::nullopt : std::optional(name);
}

}  // namespace

bool is_log_name(std::string_view path) {
  const std::string_view name = plain_name(path);
  const std::string_view extension = extension_of(name);
  return is_output_extension(extension) || is_pbs_extension(extension) ||
         is_one_of(extension, {"log", "txt", "digest"}) || is_one_of(name, {"stdout", "stderr", "log"});
}

bool is_dump_name(std::string_view path) {
  const std::string_view extension = extension_of(plain_name(path));
  return trailing_number(path) && !is_log_name(path) &&
         (extension.empty() || is_digit(extension.back()) || is_one_of(extension, {"json", "pkl", "pickle"}));
}

bool is_archive_name(std::string_view path) { return is_one_of(extension_of(plain_name(path)), {"tar", "tgz", "zip"}); }

std::optional<NumberedName> read_file_name(std::string_view path) {
  const std::string_view name = plain_name(path);
  if (is_dump_name(path)) {
    const std::string_view rank = trailing_number(name).value_or("");
    return pick_number(name.substr(0, name.rfind(rank)), NameForm::dump);
  }
  const std::size_t dot = name.rfind('.');
  if (!is_log_name(path) || dot == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view extension = name.substr(dot + 1);
  const std::optional<NumberedName> certain = read_schedulers_name(name.substr(0, dot), extension);
  return certain ? certain
                 : pick_number(name.substr(0, dot), is_output_extension(extension) ? NameForm::output : NameForm::log);
}

std::optional<NumberedName> read_folder_name(std::string_view path) {
  for (const std::string_view folder : split(path.substr(0, path.rfind('/') + 1), "/")) {
    // What culprit-collect makes: the job, its restart and a count.
    if (without_numbers(folder) == "culprit-#.#.#") {
      return NumberedName{.form = NameForm::folder, .number = std::string(split(folder, "-.")[1]), .is_likely = true};
    }
    if (std::optional<NumberedName> name =
            names_part_of_a_job(folder) ? std::nullopt : pick_number(folder, NameForm::folder)) {
      return name;
    }
  }
  return std::nullopt;
}

std::vector<std::string> possible_ids(std::string_view path) {
  const Words words = split(path, "/-_.");
  const std::string_view rank = is_dump_name(path) ? trailing_number(path).value_or("") : "";
  std::vector<std::string> ids;
  for (std::size_t index = 0; index < words.size(); ++index) {
    std::string_view word = words[index];
    word.remove_prefix(word.starts_with("job") ? 3 : 0);
    if (!is_number(word) || (index > 0 && is_one_of(words[index - 1], {"rank", "pid", "attempt"}))) {
      continue;
    }
    if (word.data() == rank.data()) {
      // PyTorch puts nothing between a prefix and the rank.
      for (std::size_t length = word.size() - 1; length >= usual_id_digits; --length) {
        ids.emplace_back(word.substr(0, length));
      }
      continue;
    }
    if (index + 1 < words.size() && is_number(words[index + 1])) {
      ids.push_back(std::string(word) + "_" + std::string(words[index + 1]));
    }
    if (word.size() >= usual_id_digits || index == 0 || !counts_parts(words[index - 1])) {
      ids.emplace_back(word);
    }
  }
  return ids;
}

bool names_part_of_a_job(std::string_view folder) {
  const std::string shape = without_numbers(folder.substr(0, folder.find('.')));
  const Words words = split(shape, "-_#");
  if (words.empty()) {
    return false;
  }
  if (shape.ends_with('#')) {
    // A sweep has a job for each seed.
    return counts_parts(words.back()) && words.back() != "seed";
  }
  return is_one_of(shape, {"log", "logs", "dump", "dumps", "trace", "traces", "hosts", "nodes", "digests", "raw",
                           "stdout", "stderr", "wandb", "checkpoints"});
}

bool is_numbered_before(std::string_view a, std::string_view b) {
  return ::strverscmp(std::string(a).c_str(), std::string(b).c_str()) < 0;
}

}  // namespace culprit

#include "jobs/named_ids.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "jobs/job_names.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

/// The files whose names one pattern made, by their number.
struct Family {
  std::map<std::string, std::vector<std::size_t>> files;
  bool is_likely = true;
  bool are_named_alike = true;
};

class IdFinder {
 public:
  IdFinder(const std::vector<std::string>& names, const FileProbe& probe)
      : names_(names), probe_(probe), ids_(names.size()), is_no_id_(names.size()) {}

  std::vector<std::string> find() && {
    const std::vector<std::optional<NumberedName>> by_file = transformed(names_, read_file_name);
    for (const NameForm form : {NameForm::scheduler, NameForm::output, NameForm::log}) {
      settle(by_file, form);
    }
    split_arrays(by_file);
    attach_to_arrays();
    settle(transformed(names_, read_folder_name), NameForm::folder);
    settle(by_file, NameForm::dump);
    attach_the_rest();
    return std::move(ids_);
  }

 private:
  std::optional<bool> judge(const Family& family) const {
    const std::vector<std::size_t> sample = sample_indexes(family.files.size());
    std::vector<NumberedFiles> groups;
    for (const std::size_t index : sample) {
      const auto& [number, files] = *std::next(family.files.begin(), static_cast<std::ptrdiff_t>(index));
      groups.push_back({number, sample_writers(files, names_, probe_)});
    }
    return are_separate_jobs(groups, family.are_named_alike);
  }

  /// Each job may have a different name, so name patterns that occur with only one number are pooled into one family.
  static std::vector<Family> pool_lone_numbers(std::map<std::string, Family> by_shape) {
    std::vector<Family> families;
    Family pool{.is_likely = false, .are_named_alike = false};
    for (auto& [shape, family] : by_shape) {
      if (family.files.size() > 1 || shape.empty()) {
        families.push_back(std::move(family));
      } else {
        append(pool.files[family.files.begin()->first], family.files.begin()->second);
        pool.is_likely = pool.is_likely || family.is_likely;
      }
    }
    if (!pool.files.empty()) {
      families.push_back(std::move(pool));
    }
    return families;
  }

  bool are_jobs(Family family, NameForm form) const {
    const auto known = static_cast<std::size_t>(
        std::ranges::count_if(family.files, [&](const auto& group) { return jobs_.contains(group.first); }));
    if (form == NameForm::scheduler || known == family.files.size() || (form == NameForm::folder && family.is_likely)) {
      return true;
    }
    // Ranks and nodes are counted from 0 or 1.
    const bool is_a_count = family.files.contains("0") || family.files.contains("1");
    // An array's tasks have ids of their own, which their logs' names do not give.
    const bool is_of_other_logs = form == NameForm::dump && known == 0 && !jobs_.empty();
    if (is_a_count || is_of_other_logs) {
      return false;
    }
    if (family.files.size() > 1) {
      return judge(family).value_or(family.is_likely || 2 * known > family.files.size());
    }
    if (jobs_.size() != 1 || !family.is_likely) {
      return family.is_likely;
    }
    // If one job is already known, this number is a second job only if the files show a separate run.
    family.files.insert(*jobs_.begin());
    return are_separate_runs(sample_writers(family.files.begin()->second, names_, probe_),
                             sample_writers(family.files.rbegin()->second, names_, probe_));
  }

  void settle(const std::vector<std::optional<NumberedName>>& numbered, NameForm form) {
    std::map<std::string, Family> by_shape;
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (const std::optional<NumberedName>& name = numbered[file]; name && name->form == form && ids_[file].empty()) {
        Family& family = by_shape[name->shape];
        family.files[name->number].push_back(file);
        family.is_likely = family.is_likely && name->is_likely;
      }
    }
    for (const Family& family : pool_lone_numbers(std::move(by_shape))) {
      const bool is_id = are_jobs(family, form);
      for (const auto& [number, files] : family.files) {
        for (const std::size_t file : files) {
          if (is_id) {
            assign(file, number);
          } else if (family.are_named_alike) {
            is_no_id_[file] = number;
          }
        }
      }
    }
  }

  /// "4711_3" is a job of an array, or else a task of job 4711.
  void split_arrays(const std::vector<std::optional<NumberedName>>& numbered) {
    std::map<std::pair<std::string, std::string>, Family> by_job;
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (const std::optional<NumberedName>& name = numbered[file];
          name && !name->task.empty() && ids_[file] == name->number) {
        Family& family = by_job[{name->number, name->shape}];
        family.files[name->task].push_back(file);
        family.is_likely = name->is_likely_array;
      }
    }
    std::vector<const Family*> families;
    families.reserve(by_job.size());
    for (const auto& [key, family] : by_job) {
      families.push_back(&family);
    }
    std::vector<std::optional<bool>> are_arrays(families.size());
    parallel_for(families.size(), probe_.threads, [&](std::size_t index) {
      are_arrays[index] = families[index]->files.size() > 1 ? judge(*families[index]) : std::nullopt;
    });
    for (std::size_t index = 0; index < families.size(); ++index) {
      if (!are_arrays[index].value_or(families[index]->is_likely)) {
        continue;
      }
      for (const auto& [task, files] : families[index]->files) {
        for (const std::size_t file : files) {
          ids_[file] += "_" + task;
        }
      }
    }
    jobs_.clear();
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (!ids_[file].empty()) {
        jobs_[ids_[file]].push_back(file);
      }
    }
  }

  /// Assigns files to array tasks such as "4711_3", before "4711" alone can be taken for their job's id.
  void attach_to_arrays() {
    for (std::size_t file = 0; file < names_.size(); ++file) {
      const std::string id = ids_[file].empty() ? known_id_in(file) : "";
      if (id.find('_') != std::string::npos) {
        assign(file, id);
      } else if (const std::string task = ids_[file].empty() ? task_without_log(file) : ""; !task.empty()) {
        assign(file, task);
      }
    }
  }

  /// "4711_3" for "trace_4711_3_rank_0", where other tasks show that 4711 is an array.
  std::string task_without_log(std::size_t file) const {
    const std::string& name = names_[file];
    for (std::string& id : is_dump_name(name) && !jobs_.empty() ? possible_ids(name) : std::vector<std::string>()) {
      const std::string array = id.substr(0, id.find('_') + 1);
      const auto sibling = jobs_.lower_bound(array);
      if (!array.empty() && sibling != jobs_.end() && sibling->first.starts_with(array) && contains(name, id + "_")) {
        return std::move(id);
      }
    }
    return "";
  }

  void attach_the_rest() {
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (const std::string id = ids_[file].empty() ? known_id_in(file) : ""; !id.empty()) {
        assign(file, id);
      }
    }
  }

  std::string known_id_in(std::size_t file) const {
    for (std::string& id : jobs_.empty() ? std::vector<std::string>() : possible_ids(names_[file])) {
      if (jobs_.contains(id) && id != is_no_id_[file]) {
        return std::move(id);
      }
    }
    return "";
  }

  void assign(std::size_t file, const std::string& id) {
    ids_[file] = id;
    jobs_[id].push_back(file);
  }

  const std::vector<std::string>& names_;
  const FileProbe& probe_;
  std::vector<std::string> ids_;
  std::vector<std::string> is_no_id_;  ///< A number in the file's name that turned out to be a pid or the like.
  std::map<std::string, std::vector<std::size_t>> jobs_;
};

}  // namespace

std::vector<std::size_t> sample_indexes(std::size_t count) {
  constexpr std::size_t most_sampled = 8;
  std::vector<std::size_t> indexes(std::min(count, most_sampled));
  for (std::size_t index = 0; index < indexes.size(); ++index) {
    indexes[index] = index * count / indexes.size();
  }
  return indexes;
}

Writers sample_writers(const std::vector<std::size_t>& files, const std::vector<std::string>& names,
                       const FileProbe& probe) {
  Writers writers;
  const auto read_first = [&](int count, auto is_wanted) {
    for (auto file = files.begin(); file != files.end() && count > 0; ++file) {
      if (is_wanted(names[*file])) {
        probe.read(*file, writers);
        --count;
      }
    }
  };
  constexpr int most_logs = 8;
  constexpr int most_dumps = 2;
  read_first(most_logs, [](const std::string& name) { return is_log_name(name) || is_archive_name(name); });
  read_first(most_dumps, is_dump_name);
  return writers;
}

std::vector<std::string> find_named_ids(const std::vector<std::string>& names, const FileProbe& probe) {
  return IdFinder(names, probe).find();
}

}  // namespace culprit

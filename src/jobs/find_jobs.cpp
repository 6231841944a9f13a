#include "jobs/find_jobs.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "jobs/job_names.hpp"
#include "jobs/named_ids.hpp"
#include "util/parallel.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

using FileList = std::vector<std::size_t>;
using IdsByFolder = std::map<std::string_view, Unanimous<std::string>>;

/// The folders that every path begins with, up to their last slash.
std::string_view common_folder(const std::vector<std::string>& names) {
  std::optional<std::string_view> common;
  for (const std::string_view name : names) {
    if (!name.empty()) {
      common = name.substr(0, std::ranges::mismatch(name, common.value_or(name)).in1 - name.begin());
    }
  }
  return common ? common->substr(0, common->rfind('/') + 1) : "";
}

/// The first folder of a path, or the archive that it is. Empty for any other file at the top.
std::string_view top_folder(std::string_view name) {
  const std::size_t slash = name.find('/');
  return slash != std::string_view::npos || is_archive_name(name) ? name.substr(0, slash) : "";
}

class JobFinder {
 public:
  JobFinder(const std::vector<std::string>& names, const FileProbe& probe)
      : root_(common_folder(names)), probe_(probe) {
    names_.reserve(names.size());
    for (const std::string& name : names) {
      names_.push_back(name.empty() ? name : name.substr(root_.size()));
    }
    ids_ = find_named_ids(names_, probe);
  }

  JobSplit find(JobSearch search) {
    FileList all(names_.size());
    std::iota(all.begin(), all.end(), 0);
    Unanimous<std::string> id;
    const FileList named = filtered(all, [&](std::size_t file) { return !ids_[file].empty(); });
    for (const std::size_t file : named) {
      id.state(ids_[file]);
    }
    JobSplit split;
    if ((!named.empty() && !id.value()) || search == JobSearch::lines) {
      split = split_by_ids();
    } else if (search == JobSearch::folders) {
      split = split_by_folders(all);
      // Folders that all bear one job's id are copies of it.
      if (std::ranges::all_of(split.jobs, [](const JobFiles& job) { return job.id.has_value(); })) {
        split = {};
      }
    }
    return split.jobs.size() > 1 ? split : JobSplit{{{.id = id.value(), .files = std::move(all)}}};
  }

 private:
  /// Gives a file with no id the id of its folder's only job: "runs/a/dumps/rank_0" goes with "runs/a/slurm-1.out".
  void claim_folders_of_one_job() {
    const auto for_each_folder = [](std::string_view name, auto visit) {
      for (std::size_t slash = name.find('/'); slash != std::string_view::npos; slash = name.find('/', slash + 1)) {
        visit(name.substr(0, slash));
      }
    };
    std::map<std::string_view, Unanimous<std::string>> owners;
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (!ids_[file].empty()) {
        for_each_folder(names_[file], [&](std::string_view folder) { owners[folder].state(ids_[file]); });
      }
    }
    for (std::size_t file = 0; file < names_.size(); ++file) {
      for_each_folder(names_[file], [&](std::string_view folder) {
        // A generic folder such as "dumps/" may be shared, even if only one job's id appears in it.
        if (const auto owner = owners.find(folder);
            ids_[file].empty() && owner != owners.end() && !names_part_of_a_job(base_name(folder))) {
          ids_[file] = owner->second.value().value_or("");
        }
      });
    }
  }

  struct Stray {
    std::size_t file = 0;
    std::set<std::string> ids;
    bool is_job_log = false;
  };

  std::vector<Stray> read_strays() const {
    std::vector<Stray> strays;
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (ids_[file].empty()) {
        strays.push_back({file});
      }
    }
    parallel_for(strays.size(), probe_.threads, [&](std::size_t index) {
      Stray& stray = strays[index];
      if (const std::string& name = names_[stray.file]; !name.empty() && !is_dump_name(name)) {
        Writers writers;
        probe_.read(stray.file, writers);
        stray.ids = std::move(writers.job_ids);
        stray.is_job_log = writers.has_job_log || (writers.has_damaged_log && is_log_name(name));
      }
    });
    return strays;
  }

  JobSplit split_by_ids() {
    claim_folders_of_one_job();
    std::map<std::string, JobFiles> by_id;
    std::vector<Stray> strays = read_strays();
    for (const Stray& stray : strays) {
      ids_[stray.file] = stray.ids.size() == 1 ? *stray.ids.begin() : "";
      for (const std::string& id : stray.ids.size() > 1 ? stray.ids : std::set<std::string>()) {
        by_id[id].files.push_back(stray.file);
        by_id[id].shares_a_log = true;
      }
    }
    claim_folders_of_one_job();
    std::erase_if(strays, [&](const Stray& stray) { return !stray.ids.empty() || !ids_[stray.file].empty(); });
    for (std::size_t file = 0; file < names_.size(); ++file) {
      if (!ids_[file].empty()) {
        by_id[ids_[file]].files.push_back(file);
      }
    }
    IdsByFolder ids_by_folder;
    for (const auto& [id, job] : by_id) {
      for (const std::size_t file : job.files) {
        ids_by_folder[top_folder(names_[file])].state(id);
      }
    }
    JobSplit split;
    for (auto& [id, job] : by_id) {
      job.id = id;
      for (JobFiles& one : part_namesakes(std::move(job), ids_by_folder)) {
        put_main_log_first(one.files);
        split.jobs.push_back(std::move(one));
      }
    }
    std::ranges::stable_sort(split.jobs, is_numbered_before, [](const JobFiles& job) { return job.id.value_or(""); });
    add_jobs_without_id(strays, split);
    return split;
  }

  /// Two clusters may give out the same id. Folders that hold no other id, and separate runs, are separate jobs.
  std::vector<JobFiles> part_namesakes(JobFiles job, const IdsByFolder& ids) const {
    std::map<std::string_view, FileList> folders;
    for (const std::size_t file : job.files) {
      folders[top_folder(names_[file])].push_back(file);
    }
    const auto is_its_own = [&](const auto& folder) { return !folder.first.empty() && ids.at(folder.first).value(); };
    if (folders.size() < 2 || !std::ranges::all_of(folders, is_its_own) || !hold_separate_runs(folders)) {
      return {std::move(job)};
    }
    std::vector<JobFiles> jobs;
    jobs.reserve(folders.size());
    for (auto& [folder, files] : folders) {
      jobs.push_back({job.id, root_ + std::string(folder), std::move(files), job.shares_a_log});
    }
    return jobs;
  }

  /// Logs with no job id form one job for each folder, since leaving them out could hide a failure.
  void add_jobs_without_id(const std::vector<Stray>& strays, JobSplit& split) const {
    // Where every job has a folder, one with nothing but dumps is a job as well.
    const bool has_folder_each = std::ranges::none_of(split.jobs, [&](const JobFiles& job) {
      const std::string_view folder = top_folder(names_[job.files.front()]);
      return folder.empty() || names_part_of_a_job(folder);
    });
    const auto is_of_a_job = [&](const Stray& stray) {
      const std::string& name = names_[stray.file];
      return stray.is_job_log || (has_folder_each && is_dump_name(name) && !top_folder(name).empty() &&
                                  !names_part_of_a_job(top_folder(name)));
    };
    std::map<std::string_view, FileList> by_folder;
    for (const Stray& stray : strays) {
      if (is_of_a_job(stray)) {
        by_folder[top_folder(names_[stray.file])].push_back(stray.file);
      }
    }
    for (const Stray& stray : strays) {
      const std::string_view folder = top_folder(names_[stray.file]);
      if (const auto job = by_folder.find(folder); !is_of_a_job(stray)) {
        (job == by_folder.end() || folder.empty() ? split.loose : job->second).push_back(stray.file);
      }
    }
    for (auto& [folder, files] : by_folder) {
      split.jobs.push_back({.folder = folder.empty() ? "" : root_ + std::string(folder), .files = std::move(files)});
    }
  }

  void put_main_log_first(FileList& files) const {
    const auto rank_of = [&](std::size_t file) {
      const std::optional<NumberedName> name = read_file_name(names_[file]);
      const NameForm unnumbered = is_log_name(names_[file]) ? NameForm::folder : NameForm::dump;
      return name ? name->form : unnumbered;
    };
    std::ranges::iter_swap(files.begin(), std::ranges::min_element(files, {}, rank_of));
  }

  bool hold_separate_runs(const std::map<std::string_view, FileList>& folders) const {
    const auto holds = [&](const FileList& files, auto is_wanted) {
      return std::ranges::any_of(files, [&](std::size_t file) { return is_wanted(names_[file]); });
    };
    std::vector<const FileList*> candidates;
    for (const auto& [folder, files] : folders) {
      // torchrun makes a folder for each node, with the attempts inside.
      const std::string attempts = std::string(folder) + "/attempt_";
      if (names_part_of_a_job(folder) ||
          holds(files, [&](const std::string& name) { return name.starts_with(attempts); })) {
        return false;
      }
      if (holds(files, is_log_name) || holds(files, is_dump_name) || holds(files, is_archive_name)) {
        candidates.push_back(&files);
      }
    }
    std::vector<Writers> seen;
    for (const std::size_t index : sample_indexes(candidates.size() > 1 ? candidates.size() : 0)) {
      Writers writers = sample_writers(*candidates[index], names_, probe_);
      if (std::ranges::any_of(seen, [&](const Writers& other) { return are_separate_runs(writers, other); })) {
        return true;
      }
      seen.push_back(std::move(writers));
    }
    return false;
  }

  JobSplit split_by_folders(const FileList& all) const {
    std::map<std::string_view, FileList> folders;
    JobSplit split;
    for (const std::size_t file : all) {
      const std::string_view folder = top_folder(names_[file]);
      (folder.empty() || folder.starts_with('.') ? split.loose : folders[folder]).push_back(file);
    }
    // Where a job's log lies at the top, the folders are that job's.
    if (!hold_separate_runs(folders) || sample_writers(split.loose, names_, probe_).has_job_log) {
      return {};
    }
    for (auto& [folder, files] : folders) {
      const auto named = std::ranges::find_if(files, [&](std::size_t file) { return !ids_[file].empty(); });
      split.jobs.push_back({.id = named != files.end() ? std::optional(ids_[*named]) : std::nullopt,
                            .folder = root_ + std::string(folder),
                            .files = std::move(files)});
    }
    std::ranges::sort(split.jobs, is_numbered_before, &JobFiles::folder);
    return split;
  }

  std::string root_;
  const FileProbe& probe_;
  std::vector<std::string> names_;  ///< Below the root.
  std::vector<std::string> ids_;
};

}  // namespace

JobSplit find_jobs(const std::vector<std::string>& names, JobSearch search, const FileProbe& probe) {
  return JobFinder(names, probe).find(search);
}

}  // namespace culprit

#include "assemble/merge/hosts.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "assemble/merge/node_map.hpp"
#include "util/text.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

/// By a host's name and by its node's, which several pods may share. Names are without their domain.
using HostIndex = std::map<std::string, std::vector<HostId>, std::less<>>;

void group_ranks(Job& job) {
  std::unordered_map<std::string_view, HostId> ids;
  for (Rank rank = 0; rank < job.size(); ++rank) {
    RankRecord& record = job.ranks[rank];
    if (record.host.empty()) {
      continue;
    }
    if (rank > 0 && job.ranks[rank - 1].host == record.host) {
      record.host_id = job.ranks[rank - 1].host_id;
    } else {
      const auto [place, is_new] = ids.try_emplace(without_domain(record.host), static_cast<HostId>(job.hosts.size()));
      if (is_new) {
        job.hosts.push_back({.name = record.host});
      }
      record.host_id = place->second;
    }
    job.hosts[*record.host_id].ranks.push_back(rank);
  }
}

/// The times of a run of one host's lines in a log.
struct HostStamps {
  HostId host = 0;
  std::optional<LogTime> first;
  std::optional<LogTime> last;
};

std::vector<HostStamps> list_stamps(const AttributedLog& log, const Job& job) {
  Unanimous<std::optional<HostId>> writer;
  for (const AttributedLine& line : log.lines) {
    if (line.rank) {
      writer.state(job.ranks[*line.rank].host_id);
    }
  }
  std::vector<HostStamps> runs;
  for (const AttributedLine& line : log.lines) {
    const std::optional<HostId> id = line.rank ? job.ranks[*line.rank].host_id : writer.value().value_or(std::nullopt);
    if (const std::optional<LogTime> time = line.observation->time; id && time) {
      HostStamps& run = !runs.empty() && runs.back().host == id ? runs.back() : runs.emplace_back(HostStamps{*id});
      run.first = earlier_of(run.first, time);
      run.last = later_of(run.last, time);
    }
  }
  return runs;
}

void note_stamps(const AttemptLogs& logs, Job& job, unsigned threads) {
  for (const auto& runs :
       parallel_transformed(logs, threads, [&](const AttributedLog& log) { return list_stamps(log, job); })) {
    for (const HostStamps& run : runs) {
      Host& host = job.hosts[run.host];
      host.first_stamp = earlier_of(host.first_stamp, run.first);
      host.last_stamp = later_of(host.last_stamp, run.last);
    }
  }
}

/// Extends the time span of quiet hosts. Often only one rank logs steps, so other hosts' timestamps end at start-up.
void even_out_stamps(Job& job) {
  Duration longest{};
  for (const Host& host : job.hosts) {
    longest = host.first_stamp && host.last_stamp ? std::max(longest, *host.last_stamp - *host.first_stamp) : longest;
  }
  for (Host& host : job.hosts) {
    if (host.first_stamp && host.last_stamp && 2 * (*host.last_stamp - *host.first_stamp) < longest) {
      host.last_stamp = *host.first_stamp + longest;
    }
  }
}

/// Each stretch of a path that could be a host's name: "gpu-01", "gpu", "01-journal" and so on.
std::vector<std::string_view> names_in(std::string_view path) {
  constexpr std::size_t longest_name = 63;
  const auto is_part = [&](std::size_t at) { return at < path.size() && (is_letter(path[at]) || is_digit(path[at])); };
  std::vector<std::string_view> names;
  for (std::size_t start = 0; start < path.size(); ++start) {
    if (!is_part(start) || (start > 0 && is_part(start - 1))) {
      continue;
    }
    for (std::size_t end = start + 1; end <= std::min(path.size(), start + longest_name) && path[end - 1] != '/';
         ++end) {
      if (is_part(end - 1) && !is_part(end)) {
        names.push_back(path.substr(start, end - start));
      }
    }
  }
  return names;
}

/// Prefers the host name nearest the file, then the longest: an outer folder may be named for the host that was blamed.
std::string_view find_in_path(std::string_view path, const HostIndex& index, const std::set<std::string>& shapes) {
  std::string_view found;
  for (const std::string_view name : names_in(path)) {
    const bool is_better = found.empty() || name.end() > found.end();
    if (is_better && (index.contains(name) || shapes.contains(without_numbers(name)))) {
      found = name;
    }
  }
  return found;
}

class FilePlacer {
 public:
  FilePlacer(const AttemptLogs& logs, Job& job) : job_(job) {
    for (const AttributedLog& log : logs) {
      for (const AttributedLine& line : log.lines) {
        if (line.rank) {
          writers_[log.file].state(job.ranks[*line.rank].host_id);
        }
      }
    }
    for (HostId id = 0; id < job.hosts.size(); ++id) {
      const Host& host = job.hosts[id];
      for (const std::string_view name : std::set{without_domain(host.name), without_domain(host.node)}) {
        if (!name.empty()) {
          index_[std::string(name)].push_back(id);
          shapes_.insert(without_numbers(name));
        }
      }
    }
    is_on_one_host_ = job.hosts.size() == 1 && job.hosts.front().ranks.size() == job.ranks.size();
  }

  void place(const LooseHostFile& file) {
    const std::string name(name_of(file));
    if (const auto known = index_.find(name); known != index_.end()) {
      for (const HostId id : known->second) {
        job_.hosts[id].files.push_back(file.content);
      }
    } else if (name.empty() && is_on_one_host_) {
      job_.hosts.front().files.push_back(file.content);
    } else if (name.empty() || job_.ranks.empty() || !all_hosts_are_known()) {
      if (!name.empty()) {
        index_[std::string(name)] = {static_cast<HostId>(job_.hosts.size())};
      }
      job_.hosts.push_back({.name = std::string(name), .files = {file.content}});
    }
  }

 private:
  /// The host that a file is about. A pod's folder may hold its node's journal, so if the only host named in the file
  /// is not one of the job's, the name comes from elsewhere.
  std::string_view name_of(const LooseHostFile& file) const {
    const std::string_view label = without_domain(file.content.facts->name);
    if (index_.contains(label) || !file.is_whole_file || shapes_.contains(without_numbers(label))) {
      return label;
    }
    // A job's log can have any name, so go by the ranks that write to it.
    if (const auto writer = writers_.find(file.content.file); writer != writers_.end()) {
      const std::optional<HostId> id = writer->second.value().value_or(std::nullopt);
      return id ? without_domain(job_.hosts[*id].name) : label;
    }
    const std::string_view name =
        file.given_host.empty() ? find_in_path(file.name, index_, shapes_) : without_domain(file.given_host);
    return name.empty() ? label : name;
  }

  bool all_hosts_are_known() {
    if (!all_known_) {
      all_known_ = std::ranges::all_of(
          job_.ranks, [&](const RankRecord& rank) { return rank.host_id && !job_.hosts[*rank.host_id].node.empty(); });
    }
    return *all_known_;
  }

  Job& job_;
  HostIndex index_;
  std::map<FileId, Unanimous<std::optional<HostId>>> writers_;
  std::set<std::string> shapes_;
  bool is_on_one_host_ = false;
  std::optional<bool> all_known_;
};

/// nvidia-smi lists each GPU's processes. A rank may also hold a stray context on GPU 0, so it must be on one only.
void find_gpus_by_pid(const Host& host, Job& job) {
  std::map<Pid, Unanimous<std::optional<BusId>>> gpus;
  for (const HostFile& file : host.files) {
    for (const Reading& reading : file.facts->readings) {
      if (reading.metric == Reading::Metric::process) {
        gpus[reading.value].state(file.facts->gpus[reading.device].bus);
      }
    }
  }
  for (const Rank rank : host.ranks) {
    RankRecord& record = job.ranks[rank];
    if (record.pid && !record.gpu) {
      record.gpu = gpus[*record.pid].value().value_or(std::nullopt);
    }
  }
}

}  // namespace

HostInput take_host_input(std::vector<FileFacts>& files) {
  HostInput input;
  for (FileId id = 0; id < files.size(); ++id) {
    FileFacts& facts = files[id];
    std::set<std::string> names;
    for (const HostFacts& host : facts.hosts) {
      names.insert(host.name);
    }
    names.erase("");
    for (HostFacts& host : facts.hosts) {
      input.files.push_back(
          {{id, std::make_shared<const HostFacts>(std::move(host))}, facts.name, facts.host, names.size() <= 1});
    }
    input.placements.insert(input.placements.end(), facts.placements.begin(), facts.placements.end());
  }
  return input;
}

void build_hosts(const HostInput& input, const AttemptLogs& logs, Job& job, unsigned threads) {
  group_ranks(job);
  note_stamps(logs, job, threads);
  even_out_stamps(job);
  map_nodes(input, logs, job, threads);
  if (input.files.empty()) {
    return;
  }
  FilePlacer placer(logs, job);
  std::set<FileId> files;
  for (const LooseHostFile& file : input.files) {
    placer.place(file);
    files.insert(file.content.file);
  }
  job.host_file_count = static_cast<int>(files.size());
  for (const Host& host : job.hosts) {
    find_gpus_by_pid(host, job);
  }
}

}  // namespace culprit

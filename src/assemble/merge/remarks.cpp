#include "assemble/merge/remarks.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "model/line_template.hpp"
#include "util/ranges.hpp"
#include "util/unanimous.hpp"

namespace culprit {
namespace {

/// Who writes to one log.
struct LogWriters {
  explicit LogWriters(const AttributedLog& log) {
    for (const AttributedLine& line : log.lines) {
      first_line = std::min(first_line, line.observation->line);
      last_line = std::max(last_line, line.observation->line);
      if (line.rank && is_workers(line)) {
        rank_of[line.origin].state(*line.rank);
        all.push_back(*line.rank);
      }
    }
    sort_unique(all);
    first_line = log.lines.size() == log.content->observations.size() ? 0 : first_line;
  }

  std::map<const Origin*, Unanimous<Rank>> rank_of;
  std::vector<Rank> all;
  std::uint64_t first_line = UINT64_MAX;
  std::uint64_t last_line = 0;
};

std::string common_host(const Job& job, const std::vector<Rank>& ranks) {
  Unanimous<std::string_view> host;
  for (const Rank rank : ranks) {
    host.state(job.ranks[rank].host);
  }
  return std::string(host.value().value_or(""));
}

Remark make_remark(const AttributedLog& log, LogWriters& writers, const PlainLine& line) {
  Remark remark{.source = {.file = log.file, .line = line.line, .time = line.time, .text = line.text},
                .id = template_of(line.text.shape()).value_or(0),
                .is_labelled = !line.origins.empty(),
                .is_odd = line.is_new,
                .follows_last_step = line.follows_last_step};
  for (const std::uint32_t index : line.origins) {
    const Origin* origin = &log.content->origins[index];
    remark.source.rank = *origin == Origin{} ? log.owner : writers.rank_of[origin].value();
    remark.is_labelled = remark.is_labelled && remark.source.rank;
    remark.ranks.push_back(remark.source.rank.value_or(0));
  }
  remark.ranks = remark.is_labelled ? remark.ranks : writers.all;
  sort_unique(remark.ranks);
  return remark;
}

/// A line counts as odd only if there are other logs that could have held it too.
void settle_oddness(Job& job, const std::unordered_set<TemplateId>& usual) {
  struct Printers {
    Unanimous<std::optional<Rank>> rank;
    Unanimous<std::string_view> host;
  };
  std::unordered_map<TemplateId, Printers> printers;
  for (const Remark& remark : job.remarks) {
    printers[remark.id].rank.state(remark.ranks.size() == 1 ? std::optional(remark.ranks[0]) : std::nullopt);
    printers[remark.id].host.state(remark.host);
  }
  const std::vector<Rank> heard = [&] {
    std::vector<Rank> ranks;
    for (Rank rank = 0; rank < job.size(); ++rank) {
      if (job.ranks[rank].has_error_log) {
        ranks.push_back(rank);
      }
    }
    return ranks;
  }();
  const bool has_other_hosts = !heard.empty() && common_host(job, heard).empty();
  for (Remark& remark : job.remarks) {
    const Printers& all = printers[remark.id];
    const bool is_of_one_rank = all.rank.value().value_or(std::nullopt) && heard.size() > 1;
    const bool is_of_one_host = !all.host.value().value_or("").empty() && has_other_hosts;
    remark.is_odd = remark.is_odd && !usual.contains(remark.id) && (is_of_one_rank || is_of_one_host);
  }
}

}  // namespace

void record_remarks(const AttemptLogs& logs, Job& job) {
  std::unordered_set<TemplateId> usual;
  for (const AttributedLog& log : logs) {
    append(job.frameworks, log.content->frameworks);
    sort_unique(job.frameworks);
    usual.insert(log.content->usual_templates.begin(), log.content->usual_templates.end());
    if (log.lines.empty() || log.content->plain_lines.empty() || log.name.ends_with(".json")) {
      continue;
    }
    LogWriters writers(log);
    for (const PlainLine& line : log.content->plain_lines) {
      if (line.line >= writers.first_line && line.line <= writers.last_line) {
        Remark& remark = job.remarks.emplace_back(make_remark(log, writers, line));
        remark.host = common_host(job, remark.ranks);
      }
    }
  }
  settle_oddness(job, usual);
}

}  // namespace culprit

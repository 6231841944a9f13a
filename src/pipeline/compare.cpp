#include "pipeline/compare.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/line_template.hpp"
#include "pipeline/gather.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {

void clear_usual_lines(std::vector<Job>& attempts, const Options& options, ReadMeter& meter) {
  std::map<TemplateId, LineText> odd;
  for (const Job& job : attempts) {
    for (const Remark& remark : job.remarks) {
      if (remark.is_odd) {
        odd.try_emplace(remark.id, remark.source.text);
      }
    }
  }
  std::vector<std::string> watched;
  watched.reserve(odd.size());
  for (const auto& [id, text] : odd) {
    watched.push_back(text.str());
  }
  // The options that select among the failed job's files do not apply to the healthy job.
  const Options reading{.threads = options.threads, .pattern_files = options.pattern_files, .limits = options.limits};
  std::set<TemplateId> usual;
  bool has_log = false;
  for (const FileFacts& facts : gather(options.healthy_job, reading, {}, meter, std::move(watched))) {
    if (facts.log) {
      has_log = true;
      usual.insert(facts.log->usual_templates.begin(), facts.log->usual_templates.end());
      for (const PlainLine& line : facts.log->plain_lines) {
        usual.insert(template_of(line.text.shape()).value_or(0));
      }
    }
  }
  if (!has_log) {
    throw InputError(printable(fmt::format("--compare: {} holds no log", options.healthy_job.front().string())));
  }
  for (Job& job : attempts) {
    for (Remark& remark : job.remarks) {
      remark.is_odd = remark.is_odd && !usual.contains(remark.id);
    }
  }
}

}  // namespace culprit

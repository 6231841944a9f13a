#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "culprit/history.hpp"

namespace culprit {

/// Knows an incident that is given twice, as by a job's folder and its saved report. Two jobs that merely failed alike
/// are two incidents.
class SeenIncidents {
 public:
  /// The job that told of this incident first, if one did. Otherwise it is remembered.
  std::optional<std::string> find_or_add(const Incident& incident, bool is_saved_report);

 private:
  using Blamed = std::vector<std::pair<std::optional<int>, std::optional<std::string>>>;
  /// What every release's report gives.
  using Key = std::tuple<std::optional<std::string>, std::optional<std::int64_t>, int, std::optional<std::string>,
                         Blamed, std::vector<std::string>, std::optional<int>>;

  struct Source {
    std::string job;
    std::optional<std::string> started;
    bool is_saved_report = false;
  };

  /// By the job's id, which is empty where it is not known.
  std::map<Key, std::multimap<std::string, Source>> seen_;
};

}  // namespace culprit

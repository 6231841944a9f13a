#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "culprit/history.hpp"

namespace culprit {

/// Detects an incident that is given twice, such as by a job's folder and by its saved report. Two jobs that merely
/// failed alike are two incidents.
class SeenIncidents {
 public:
  /// Returns the job in which this incident was first seen. A new incident is remembered, and returns nothing.
  std::optional<std::string> find_or_add(const Incident& incident, bool is_saved_report);

 private:
  using Blamed = std::vector<std::pair<std::optional<int>, std::optional<std::string>>>;
  /// The fields that the reports of every release have.
  using Key = std::tuple<std::optional<std::string>, std::optional<std::int64_t>, int, std::optional<std::string>,
                         Blamed, std::vector<std::string>, std::optional<int>>;

  struct Source {
    std::string job;
    std::optional<std::string> started;
    bool is_saved_report = false;
  };

  /// The inner key is the job's id, which is empty if it is not known.
  std::map<Key, std::multimap<std::string, Source>> seen_;
};

}  // namespace culprit

#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/facts.hpp"

namespace culprit {

/// Dumps and host files that lie among several jobs and have no job id. Another job's files could blame an innocent
/// rank, so a job gets only those that its own logs point to.
class LooseFiles {
 public:
  explicit LooseFiles(std::vector<FileFacts> files);

  /// Adds the dumps that hold a collective which timed out in these logs, and the files of the hosts that they name.
  void add_to(std::vector<FileFacts>& job) const;

 private:
  /// The dumps under one prefix.
  struct DumpSet {
    std::vector<FileFacts> dumps;
    std::multimap<std::int64_t, LogTime> unfinished;  ///< When each such collective was issued, by its number.

    bool is_pointed_to_by(const std::vector<FileFacts>& job) const;
  };

  std::map<std::string, DumpSet> dump_sets_;
  std::vector<FileFacts> host_files_;
};

}  // namespace culprit

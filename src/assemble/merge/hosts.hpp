// Ties ranks to hosts, hosts to nodes, and each host file to its host.
#pragma once

#include <string_view>
#include <vector>

#include "model/attributed_log.hpp"

namespace culprit {

struct LooseHostFile {
  HostFile content;
  std::string_view name;
  std::string_view given_host;
  bool is_whole_file = true;  ///< Else the file is about other hosts as well.
};

/// What the files say of hosts, which every attempt shares.
struct HostInput {
  std::vector<LooseHostFile> files;
  std::vector<Placement> placements;
};

/// Moves the hosts' facts out of `files`, which must outlive the result.
HostInput take_host_input(std::vector<FileFacts>& files);

/// Call once every rank has its host's name, its pid and its GPU.
void build_hosts(const HostInput& input, const AttemptLogs& logs, Job& job, unsigned threads);

}  // namespace culprit

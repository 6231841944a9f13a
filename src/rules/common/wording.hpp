// The phrases that several rules share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// "rank 5 on gpu-node-02", or "ranks 1,6" where they share no host.
std::string who(const Job& job, std::vector<Rank> ranks);

/// "node1" or "node1 and node2"; `otherwise` for more, or where one is not known.
std::string name_hosts(const std::vector<Party>& parties, std::string_view otherwise);

/// `one` or `several`, by the number of ranks.
std::string_view agree(const std::vector<Rank>& ranks, std::string_view one, std::string_view several);

/// "all_reduce #1843", "send to rank 2".
std::string name_operation(const Job& job, const Operation& operation);

/// The description or the name; nothing where the group has neither.
std::optional<std::string> label_group(const Group& group);

/// "all_reduce #1843 (group dp, 8 ranks)".
std::string name_stall(const Job& job, const Stall& stall);

/// "rank 5 never joined all_reduce #1843 (group dp, 8 ranks)".
std::string describe_absence(const Analysis& analysis, const std::vector<Rank>& ranks, const Stall& stall);

/// "trainer.py:2116 compute_loss, under train.py:58 main" where the innermost frame is an installed package's.
std::string name_site(const Raised& raised);

/// "was killed by SIGKILL", "exited with code 1".
std::string describe_exit(int code);

/// "the GPU of rank 6 on gpu-node-02 (0000:47:00) logged Xid 79 (fell off the bus)".
std::string describe_sign(const Job& job, const HostSign& sign);

}  // namespace culprit

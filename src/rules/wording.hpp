// The phrases and citations that several rules share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/analysis.hpp"

namespace culprit {

/// "rank 5 on gpu-node-02", or "ranks 1,6" where they share no host.
std::string who(const Job& job, std::vector<Rank> ranks);
std::string capitalised(std::string text);

/// `one` or `several`, by the number of ranks.
std::string_view agree(const std::vector<Rank>& ranks, std::string_view one, std::string_view several);

/// "all_reduce #1843", "send to rank 2".
std::string name_operation(const Job& job, const Operation& operation);

/// "all_reduce of 3 Float elements, train.py:88 train_step".
std::string describe_call(const Call& call);

/// The description or the name; nothing where the group has neither.
std::optional<std::string> label_group(const Group& group);

/// "all_reduce #1843 (group dp, 8 ranks)".
std::string name_stall(const Job& job, const Stall& stall);

/// "rank 5 never joined all_reduce #1843 (group dp, 8 ranks)".
std::string describe_absence(const Analysis& analysis, const std::vector<Rank>& ranks, const Stall& stall);

/// "was killed by SIGKILL", "exited with code 1".
std::string describe_exit(int code);

/// The log line that tells of the operation, or else its entry in the dump.
std::optional<Source> cite_operation(const Job& job, const Member& member);

/// The entry in the dump, or else the log line.
std::optional<Source> cite_entry(const Job& job, const Member& member);

/// What a rank's own dump and log say of where it stood.
std::vector<Source> cite_last_state(const Job& job, Rank rank);

void add_evidence(std::vector<Source>& evidence, std::optional<Source> source);

/// The stall that points to the rank most directly.
const Stall* stall_awaiting(const Analysis& analysis, Rank rank);

/// A host's domain is ignored: NCCL cuts it off.
std::vector<Rank> ranks_on(const Job& job, std::string_view host);

/// "rank 6's GPU on gpu-node-02 (0000:47:00) logged Xid 79 (fell off the bus)".
std::string describe_sign(const Job& job, const HostSign& sign);

std::vector<Rank> ranks_of(const std::vector<Member>& members);

}  // namespace culprit

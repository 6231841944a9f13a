#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/rank.hpp"

namespace culprit {

/// What a log's path suggests. Its content may overrule all of it.
struct PathHints {
  // torchrun's --log-dir: {run_folder}/attempt_{attempt}/{local}/stderr.log
  std::string run_folder;
  std::optional<int> attempt;
  std::optional<LocalRank> local;

  std::optional<Rank> rank;  ///< "rank_3.log", "rank.03/stderr", submitit's "4711_3_log.err".
  std::string kind;          ///< Equal for the corresponding files of different ranks or nodes.
};

PathHints read_path_hints(std::string_view name);

/// The text with each run of digits replaced by "#".
std::string without_numbers(std::string_view text);

}  // namespace culprit

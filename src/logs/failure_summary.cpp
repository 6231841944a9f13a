#include "logs/failure_summary.hpp"

#include <utility>

#include "util/cursor.hpp"
#include "util/literal_search.hpp"

namespace culprit {
namespace {

/// The value in "  name   : value", even behind an unknown prefix.
std::optional<Cursor> field(std::string_view body, std::string_view padded_name) {
  const std::size_t start = find_text(body, padded_name);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  Cursor at(body.substr(start + padded_name.size()));
  at.skip_spaces();
  return at.skip(": ") ? std::optional(at) : std::nullopt;
}

}  // namespace

std::optional<Event> FailureSummaryReader::read(std::string_view body) {
  constexpr int longest_quotation = 400;
  if (quoted_rank_ && (body.ends_with("]:") || body.ends_with("-----") || body.ends_with("=====") ||
                       ++quoted_lines_ > longest_quotation)) {
    quoted_rank_.reset();
  }
  // Most lines leave here. A field that is read below must be in this list.
  if (!cached_contains<"Root Cause", "host  ", "rank  ", "exitcode ", "Process name", "Exit code">(body) ||
      (!contains(body, ": ") && !body.ends_with(':'))) {
    return std::nullopt;
  }
  if (contains(body, "Root Cause (first observed failure)")) {
    block_ = {.notice = WorkerExit::Notice::root_cause};
  } else if (const auto host = field(body, "host  ")) {
    block_.host = clip(trim(host->rest()), 100);
  } else if (auto rank = field(body, "rank  ")) {
    block_.rank = as_rank(rank->number());
    block_.local = rank->skip(" (local_rank: ") ? as_rank<LocalRank>(rank->number()) : std::nullopt;
  } else if (auto exit = field(body, "exitcode "); exit && block_.rank && block_.local) {
    const int sign = exit->skip("-") ? -1 : 1;
    const auto code = exit->number();
    if (code && *code < 1000) {
      block_.code = sign * static_cast<int>(*code);
      block_.pid = exit->skip(" (pid: ") ? exit->number() : std::nullopt;
      // A truncated pid would count as one more worker.
      block_.pid = exit->skip(")") ? block_.pid : std::nullopt;
      quoted_rank_ = block_.rank;
      quoted_lines_ = 0;
      return std::exchange(block_, {});
    }
  } else if (auto name = field(body, "Process name"); name && name->take_until("],", 80)) {
    mpi_rank_ = as_rank(name->number());
  } else if (auto status = field(body, "Exit code"); status && mpi_rank_) {
    status->skip_spaces();
    TaskExit task{.code = static_cast<int>(status->number().value_or(1) % 256)};
    task.tasks.push_back(*std::exchange(mpi_rank_, std::nullopt));
    return task;
  }
  return std::nullopt;
}

}  // namespace culprit

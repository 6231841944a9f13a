#include "logs/failure_summary.hpp"

#include <utility>

#include "util/cursor.hpp"

namespace culprit {
namespace {

/// The value of "  name   : value", wherever an unknown prefix has pushed it.
std::optional<Cursor> field(std::string_view body, std::string_view padded_name) {
  const std::size_t start = body.find(padded_name);
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  Cursor at(body.substr(start + padded_name.size()));
  at.skip_spaces();
  return at.skip(": ") ? std::optional(at) : std::nullopt;
}

}  // namespace

std::optional<WorkerExit> FailureSummaryReader::read(std::string_view body) {
  if (!contains(body, ":")) {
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
      return std::exchange(block_, {});
    }
  }
  return std::nullopt;
}

}  // namespace culprit

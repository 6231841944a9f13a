#include "report/rank_table.hpp"

#include <algorithm>
#include <map>

#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

constexpr std::size_t most_rows = 8;

enum class Role : std::uint8_t { culprit, suspect, other };

std::vector<Role> find_roles(const Diagnosis& diagnosis) {
  std::vector<Role> roles(diagnosis.ranks.size(), Role::other);
  for (const auto& [parties, role] :
       {std::pair(&diagnosis.suspects, Role::suspect), std::pair(&diagnosis.culprits, Role::culprit)}) {
    for (const Party& party : *parties) {
      if (party.rank && static_cast<std::size_t>(*party.rank) < roles.size()) {
        roles[*party.rank] = role;
      }
    }
  }
  return roles;
}

std::string number(std::optional<std::int64_t> value) { return value ? std::to_string(*value) : "-"; }

std::string label(const GroupDepth& depth) {
  return depth.group == "0" ? "default" : clip(depth.description.value_or(depth.group.value_or("-")), 30);
}

std::string_view describe_fate(Fate fate) {
  switch (fate) {
    case Fate::waiting:
      return "waiting";
    case Fate::idle:
      return "nothing outstanding";
    case Fate::running:
      return "still running";
    case Fate::late:
      return "arrived late";
    case Fate::frozen:
      return "watchdog stuck";
    case Fate::silent:
      return "reported nothing";
    case Fate::left:
      return "exited without an error";
    case Fate::failed:
      return "failed by itself";
    case Fate::stopped:
      return "stopped with the job";
    case Fate::unknown:
      break;
  }
  return "not known";
}

/// Without `peers`, "recv from rank 3" is just "recv", so that a pipeline stage folds into one row.
std::string describe_state(const RankStatus& status, Role role, bool peers) {
  std::string text(describe_fate(status.fate));
  if (status.waiting_in) {
    const bool is_transfer = contains(*status.waiting_in, " rank ");
    text += " in " +
            (is_transfer && !peers ? status.waiting_in->substr(0, status.waiting_in->find(' ')) : *status.waiting_in);
  }
  if (status.call_site) {
    text += ", " + *status.call_site;
  }
  if (role == Role::other) {
    return text;
  }
  return (role == Role::culprit ? "<- culprit: " : "<- suspect: ") + text;
}

std::vector<std::string> cells_of(const GroupDepth& depth) {
  return {label(depth), number(depth.enqueued), number(depth.completed), number(depth.stall_depth)};
}

/// A quick check that spares most ranks of a large job the making of their cells. It must compare every field that a
/// cell shows.
bool has_same_cells(const RankStatus& a, const RankStatus& b) {
  const auto fields_of = [](const RankStatus& status) {
    const GroupDepth& depth = status.groups.front();
    return std::tie(status.fate, status.waiting_in, status.call_site, depth.group, depth.description, depth.enqueued,
                    depth.completed, depth.stall_depth);
  };
  return !a.groups.empty() && !b.groups.empty() && fields_of(a) == fields_of(b);
}

TableRow make_row(std::string first, std::vector<std::string> cells, Role role) {
  cells.insert(cells.begin(), std::move(first));
  return {std::move(cells), role == Role::culprit ? Style::alert : Style::plain};
}

}  // namespace

std::vector<TableRow> folded_rank_table(const Diagnosis& diagnosis) {
  const std::vector<Role> roles = find_roles(diagnosis);
  struct Fold {
    std::vector<int> ranks;
    std::vector<std::string> cells;
    Role role = Role::other;
  };
  std::map<std::vector<std::string>, Fold> by_state;
  Fold* last_fold = nullptr;
  for (std::size_t i = 0; i < diagnosis.ranks.size(); ++i) {
    const RankStatus& status = diagnosis.ranks[i];
    if (last_fold != nullptr && roles[i] == roles[i - 1] && has_same_cells(status, diagnosis.ranks[i - 1])) {
      last_fold->ranks.push_back(status.rank);
      continue;
    }
    const GroupDepth depth = status.groups.empty() ? GroupDepth{} : status.groups.front();
    std::vector<std::string> cells = cells_of(depth);
    cells.push_back(describe_state(status, roles[i], false));
    // Sibling groups with no description differ in nothing but their names.
    std::vector<std::string> key = cells;
    key.front() = depth.description || depth.group == "0" ? key.front() : "";
    Fold& fold = by_state[key];
    if (!fold.ranks.empty() && fold.cells.front() != cells.front()) {
      cells.front() = "several";
    }
    fold.ranks.push_back(status.rank);
    fold.cells = std::move(cells);
    fold.role = roles[i];
    last_fold = &fold;
  }
  std::vector<Fold> folds;
  folds.reserve(by_state.size());
  for (auto& [key, fold] : by_state) {
    folds.push_back(std::move(fold));
  }
  std::ranges::sort(
      folds, {}, [](const Fold& fold) { return std::tuple(fold.role, -std::ssize(fold.ranks), fold.ranks.front()); });

  if (!has_counters(diagnosis)) {
    return {};
  }
  std::vector<TableRow> rows = {{{"ranks", "group", "enqueued", "completed", "depth", ""}, Style::faint}};
  std::size_t ranks_left_out = 0;
  for (const Fold& fold : folds) {
    if (rows.size() <= most_rows) {
      rows.push_back(make_row(fold_numbers(fold.ranks, 18), fold.cells, fold.role));
    } else {
      ranks_left_out += fold.ranks.size();
    }
  }
  if (ranks_left_out > 0) {
    rows.push_back({{fmt::format("and {} in other states; --all-ranks lists them", counted(ranks_left_out, "rank"))},
                    Style::faint});
  }
  return rows;
}

bool has_counters(const Diagnosis& diagnosis) {
  return std::ranges::any_of(diagnosis.ranks, [](const RankStatus& status) {
    return !status.groups.empty() && (status.groups.front().enqueued || status.groups.front().stall_depth);
  });
}

std::string describe_fates(const Diagnosis& diagnosis) {
  const std::vector<Role> roles = find_roles(diagnosis);
  std::map<std::pair<bool, std::string>, std::vector<int>> alike;
  for (std::size_t i = 0; i < diagnosis.ranks.size(); ++i) {
    if (const RankStatus& status = diagnosis.ranks[i]; status.fate != Fate::unknown) {
      alike[{roles[i] != Role::culprit, describe_state(status, Role::other, false)}].push_back(status.rank);
    }
  }
  std::vector<std::string> parts;
  for (const auto& [state, ranks] : alike) {
    if (parts.size() < most_rows) {
      // The culprit may have been doing just what its peers did.
      const bool needs_mark = !state.first && alike.contains({true, state.second});
      parts.push_back(fmt::format("{}{}: {}", fold_numbers(ranks, 24), needs_mark ? " (culprit)" : "", state.second));
    }
  }
  return join(parts, "; ");
}

std::vector<TableRow> table_of_groups(const RankStatus& status) {
  std::vector<TableRow> rows = {{{"group", "enqueued", "completed", "depth"}, Style::faint}};
  for (const GroupDepth& depth : status.groups) {
    rows.push_back({cells_of(depth)});
  }
  return rows;
}

std::string describe_state(const RankStatus& status) { return describe_state(status, Role::other, true); }

std::vector<TableRow> full_rank_table(const Diagnosis& diagnosis) {
  const std::vector<Role> roles = find_roles(diagnosis);
  std::vector<TableRow> rows = {{{"rank", "host", "group", "enqueued", "completed", "depth", ""}, Style::faint}};
  for (std::size_t i = 0; i < diagnosis.ranks.size(); ++i) {
    const RankStatus& status = diagnosis.ranks[i];
    for (std::size_t g = 0; g < std::max<std::size_t>(status.groups.size(), 1); ++g) {
      std::vector<std::string> cells = cells_of(status.groups.empty() ? GroupDepth{} : status.groups[g]);
      cells.insert(cells.begin(), status.host.value_or("-"));
      cells.push_back(g == 0 ? describe_state(status, roles[i], true) : "");
      rows.push_back(make_row(std::to_string(status.rank), std::move(cells), roles[i]));
    }
  }
  return rows;
}

}  // namespace culprit

#include "verdict/choose.hpp"

#include <algorithm>
#include <tuple>

#include "util/ranges.hpp"

namespace culprit {
namespace {

bool decides(const Finding& finding) {
  return !finding.culprits.empty() || !finding.hosts.empty() || finding.conclusive;
}

}  // namespace

std::optional<Finding> choose_finding(std::vector<Finding> findings) {
  if (findings.empty()) {
    return std::nullopt;
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(!decides(finding), finding.basis, finding.culprits.empty());
  });
  Finding chosen = std::move(findings.front());
  for (std::size_t i = 1; i < findings.size(); ++i) {
    const Finding& other = findings[i];
    // Ranks can be absent for different reasons at once. Two witnesses or mismatches that differ prove less, not more.
    if (chosen.basis == Basis::own_record && other.basis == chosen.basis && !chosen.culprits.empty() &&
        !std::ranges::includes(chosen.culprits, other.culprits)) {
      append(chosen.culprits, other.culprits);
      sort_unique(chosen.culprits);
      chosen.notes.push_back("Also, " + other.summary + ".");
      append(chosen.evidence, other.evidence);
    }
  }
  if (!chosen.culprits.empty()) {
    chosen.suspects.clear();
  }
  return chosen;
}

Confidence confidence_of(const Finding& finding) {
  if (!decides(finding)) {
    return Confidence::low;
  }
  return finding.basis <= Basis::witness && !finding.indirect ? Confidence::high : Confidence::medium;
}

}  // namespace culprit

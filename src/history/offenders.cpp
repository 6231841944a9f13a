#include "history/offenders.hpp"

#include <algorithm>
#include <map>

#include "util/ranges.hpp"

namespace culprit {
namespace {

/// Element k is the chance of k or more blames, where each incident gives one with its own chance.
std::vector<double> chances_of_at_least(const std::vector<double>& chances) {
  std::vector<double> exactly = {1};
  for (const double chance : chances) {
    exactly.push_back(0);
    for (std::size_t count = exactly.size() - 1; count > 0; --count) {
      exactly[count] = (exactly[count] * (1 - chance)) + (exactly[count - 1] * chance);
    }
    exactly[0] *= 1 - chance;
  }
  for (std::size_t count = exactly.size() - 1; count > 0; --count) {
    exactly[count - 1] += exactly[count];
  }
  return exactly;
}

}  // namespace

std::vector<std::string> blamed_nodes(const Attempt& attempt) {
  std::vector<std::string> nodes;
  for (const Party& culprit : attempt.culprits) {
    if (culprit.node) {
      nodes.push_back(*culprit.node);
    }
  }
  sort_unique(nodes);
  return nodes;
}

std::vector<Offender> weigh_nodes(const std::vector<Incident>& incidents) {
  std::map<std::string, std::vector<double>> chances;
  std::map<std::string, Offender> blamed;
  for (const Incident& incident : incidents) {
    const std::vector<std::string> culprits = blamed_nodes(incident.attempt);
    std::vector<std::string> nodes = incident.attempt.nodes;
    append(nodes, culprits);
    sort_unique(nodes);
    for (const std::string& node : nodes) {
      chances[node].push_back(static_cast<double>(culprits.size()) / static_cast<double>(nodes.size()));
    }
    for (const std::string& node : culprits) {
      ++blamed[node].incidents;
    }
    for (const Party& culprit : incident.attempt.culprits) {
      if (culprit.node) {
        blamed[*culprit.node].host = culprit.host.value_or(*culprit.node);
      }
    }
  }
  // Most nodes of a large job were in the same incidents.
  std::map<std::vector<double>, int> alike;
  for (const auto& [node, own] : chances) {
    ++alike[own];
  }
  std::vector<double> of_any(incidents.size() + 1);
  for (const auto& [own, nodes] : alike) {
    const std::vector<double> tail = chances_of_at_least(own);
    for (std::size_t count = 0; count < tail.size(); ++count) {
      of_any[count] += nodes * tail[count];
    }
  }
  std::vector<Offender> weighed;
  for (const auto& [node, record] : blamed) {
    if (record.incidents > 1) {
      weighed.push_back({record.host, node, record.incidents, static_cast<int>(chances[node].size()),
                         std::min(1.0, of_any[record.incidents])});
    }
  }
  std::ranges::stable_sort(weighed, std::greater(), &Offender::incidents);
  return weighed;
}

}  // namespace culprit

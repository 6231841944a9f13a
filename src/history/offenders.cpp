#include "history/offenders.hpp"

#include <algorithm>
#include <map>

#include "util/ranges.hpp"

namespace culprit {
namespace {

/// Element k is the probability of being blamed at least k times, given the probability in each incident. It stops at
/// `most`, since going on for thousands of incidents would take quadratic time.
std::vector<double> chances_of_at_least(const std::vector<double>& chances, std::size_t most) {
  std::vector<double> exactly = {1};
  for (const double chance : chances) {
    if (exactly.size() <= most) {
      exactly.push_back(0);
    }
    // The last element stands for that many or more.
    exactly.back() += exactly[exactly.size() - 2] * chance;
    for (std::size_t count = exactly.size() - 2; count > 0; --count) {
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
  // Most nodes of a large job were in the same incidents, so each distinct list of probabilities is computed once.
  std::map<std::vector<double>, int> alike;
  for (const auto& [node, own] : chances) {
    ++alike[own];
  }
  std::size_t most_blames = 1;
  for (const auto& [node, record] : blamed) {
    most_blames = std::max<std::size_t>(most_blames, record.incidents);
  }
  std::vector<double> of_any(most_blames + 1);
  for (const auto& [own, nodes] : alike) {
    const std::vector<double> tail = chances_of_at_least(own, most_blames);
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

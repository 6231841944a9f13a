#include "analysis/waits/components.hpp"

#include <algorithm>
#include <utility>

namespace culprit {
namespace {

/// Tarjan's algorithm.
class Search {
 public:
  explicit Search(const Adjacency& edges) : edges_(edges), nodes_(edges.size()) {}

  std::vector<std::vector<std::uint32_t>> run() && {
    for (std::uint32_t root = 0; root < edges_.size(); ++root) {
      if (nodes_[root].order == 0) {
        enter(root);
      }
      while (!path_.empty()) {
        step();
      }
    }
    return std::move(found_);
  }

 private:
  struct Node {
    std::uint32_t order = 0;
    std::uint32_t lowest = 0;
    std::uint32_t next_edge = 0;
    bool open = false;
    bool leads_out = false;
  };

  void enter(std::uint32_t id) {
    ++entered_;
    nodes_[id] = {.order = entered_, .lowest = entered_, .open = true};
    path_.push_back(id);
    open_.push_back(id);
  }

  void step() {
    const std::uint32_t id = path_.back();
    Node& node = nodes_[id];
    if (node.next_edge == edges_[id].size()) {
      path_.pop_back();
      if (node.lowest == node.order) {
        close_component(id);
      }
      return;
    }
    const std::uint32_t target = edges_[id][node.next_edge];
    if (nodes_[target].order == 0) {
      enter(target);
      return;
    }
    ++node.next_edge;
    if (nodes_[target].open) {
      node.lowest = std::min(node.lowest, nodes_[target].lowest);
    } else {
      node.leads_out = true;
    }
  }

  void close_component(std::uint32_t root) {
    std::vector<std::uint32_t> members;
    bool leads_out = false;
    while (members.empty() || members.back() != root) {
      members.push_back(open_.back());
      open_.pop_back();
      nodes_[members.back()].open = false;
      leads_out = leads_out || nodes_[members.back()].leads_out;
    }
    if (members.size() > 1 && !leads_out) {
      std::ranges::sort(members);
      found_.push_back(std::move(members));
    }
  }

  const Adjacency& edges_;
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> path_;
  std::vector<std::uint32_t> open_;
  std::uint32_t entered_ = 0;
  std::vector<std::vector<std::uint32_t>> found_;
};

}  // namespace

std::vector<std::vector<std::uint32_t>> closed_cycles(const Adjacency& edges) { return Search(edges).run(); }

}  // namespace culprit

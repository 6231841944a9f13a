#pragma once

#include <functional>
#include <memory>

#include "model/event.hpp"

namespace culprit {

/// Reads a record that spans lines. A pattern opens it, and it gets the writer's lines from that one on.
class Follower {
 public:
  struct Found {
    Event event;
    std::optional<Rank> rank;  ///< Where it is about another rank than the writer.
  };
  using Sink = std::function<void(Found)>;

  Follower() = default;
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  virtual ~Follower() = default;

  /// Whether the record may go on.
  virtual bool read(std::string_view body, const Sink& sink) = 0;
};

using OpenFollower = std::unique_ptr<Follower>();

template <typename Reader>
std::unique_ptr<Follower> follow_with() {
  return std::make_unique<Reader>();
}

}  // namespace culprit

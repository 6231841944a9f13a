#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "model/event_kinds.hpp"

namespace culprit {

/// Which of `AllEventKinds` an event is, by its place in that list.
enum class EventKind : std::uint8_t {};

template <typename Kind, typename... Kinds>
consteval unsigned place_in(KindList<Kinds...> /*list*/) {
  unsigned place = 0;
  for (const bool is_it : {std::is_same_v<Kind, Kinds>...}) {
    if (is_it) {
      break;
    }
    ++place;
  }
  return place;
}

inline constexpr unsigned event_kind_count = place_in<void>(AllEventKinds());

template <typename Kind>
concept IsEventKind = place_in<Kind>(AllEventKinds()) < event_kind_count;

template <IsEventKind Kind>
inline constexpr EventKind kind_of{place_in<Kind>(AllEventKinds())};

template <typename... Kinds>
constexpr bool is_any(EventKind kind) {
  return ((kind == kind_of<Kinds>) || ...);
}

/// One event of any kind. Its fields lie on the heap and are shared by its copies, because a large job has a million
/// events, most of them far smaller than the largest kind, and many of them equal.
class Event {
 public:
  /// `Seen`.
  Event() = default;

  template <IsEventKind Kind>
  Event(Kind fields) : kind_(kind_of<Kind>) {
    if constexpr (std::equality_comparable<Kind>) {
      thread_local Event last;
      if (last.node_ == nullptr || last.as<Kind>() != fields) {
        last = Event(kind_, new Node<Kind>{{}, std::move(fields)});
      }
      *this = last;
    } else if constexpr (!std::is_empty_v<Kind>) {
      node_ = new Node<Kind>{{}, std::move(fields)};
    }
  }

  Event(const Event& other) noexcept : node_(other.node_), kind_(other.kind_) {
    if (node_ != nullptr) {
      ++node_->owners;
    }
  }
  Event(Event&& other) noexcept : node_(std::exchange(other.node_, nullptr)), kind_(std::exchange(other.kind_, {})) {}
  Event& operator=(Event other) noexcept {
    std::swap(node_, other.node_);
    std::swap(kind_, other.kind_);
    return *this;
  }
  ~Event() {
    if (node_ != nullptr) {
      release();
    }
  }

  EventKind kind() const { return kind_; }
  operator EventKind() const { return kind_; }

  /// Null if it is of another kind.
  template <typename Kind>
  const Kind* get() const {
    return is_any<Kind>(kind_) ? &fields<Kind>() : nullptr;
  }

  /// Throws std::logic_error if it is of another kind.
  template <typename Kind>
  const Kind& as() const {
    if (!is_any<Kind>(kind_)) {
      throw_wrong_kind();
    }
    return fields<Kind>();
  }

  /// Like as(), but for writing. Copies of the event are not affected.
  template <typename Kind>
  Kind& edit() {
    if (const Kind& shared = as<Kind>(); node_->owners > 1) {
      *this = Event(kind_, new Node<Kind>{{}, shared});
    }
    return static_cast<Node<Kind>*>(node_)->fields;
  }

  /// Calls `visitor` with the fields.
  template <typename Visitor>
  void visit(Visitor visitor) const {
    [&]<typename... Kinds>(KindList<Kinds...>) {
      ((is_any<Kinds>(kind_) ? visitor(fields<Kinds>()) : void()), ...);
    }(AllEventKinds());
  }

 private:
  struct Header {
    std::atomic<std::uint32_t> owners = 1;
  };

  template <typename Kind>
  struct Node : Header {
    Kind fields;
  };

  Event(EventKind kind, Header* node) : node_(node), kind_(kind) {}

  template <typename Kind>
  const Kind& fields() const {
    if constexpr (std::is_empty_v<Kind>) {
      static constexpr Kind none{};
      return none;
    } else {
      return static_cast<const Node<Kind>*>(node_)->fields;
    }
  }

  void release() noexcept;
  [[noreturn]] static void throw_wrong_kind();

  Header* node_ = nullptr;  ///< Null for a kind that has no fields.
  EventKind kind_{};
};

/// A set of kinds.
class EventKinds {
 public:
  void add(EventKind kind) { bits_ |= std::uint64_t{1} << static_cast<unsigned>(kind); }

  template <typename... Kinds>
  bool has_any() const {
    static_assert(event_kind_count <= 64);
    return (bits_ & ((std::uint64_t{1} << static_cast<unsigned>(kind_of<Kinds>)) | ...)) != 0;
  }

  bool any_of(bool (*holds)(EventKind)) const;

 private:
  std::uint64_t bits_ = 0;
};

/// Whether a rank that prints this knows that the job is failing around it.
constexpr bool is_alarm(EventKind kind) {
  return is_any<Timeout, FailedWork, DumpSignal, CommError, CallMismatch, SetupTimeout>(kind);
}

constexpr bool is_from_launcher(EventKind kind) {
  return is_any<WorkerSignalled, WorkerExit, WorkerStarted, TaskExit, ProcessExit, NodeFailure, LauncherPresent,
                Restart, Cancelled, WorkerStuck>(kind);
}

/// Whether a job can print this and go on for days.
constexpr bool can_recur(EventKind kind) {
  return is_any<Raised, PeerError, PortDown, StoreLost, Stack, Finished, KernelTimeout, LauncherError, UnknownAlarm>(
      kind);
}

inline bool is_training_step(const Event& event) {
  const auto* progress = event.get<Progress>();
  return progress != nullptr && progress->side_work == SideWork::none;
}

/// Whether a process says that it finished its work.
inline bool shows_success(const Event& event) {
  const auto* finished = event.get<Finished>();
  return finished != nullptr && !finished->only_exited;
}

/// Whether this shows that the job had already been waiting for a long time.
constexpr bool shows_long_wait(EventKind kind) { return is_any<Timeout, SetupTimeout, WatchdogStuck>(kind); }

inline bool is_fatal_error(const Event& event) {
  const auto* raised = event.get<Raised>();
  return raised != nullptr && raised->fatal;
}

constexpr bool is_always_worker_error(EventKind kind) { return is_alarm(kind) || is_any<WatchdogStuck>(kind); }

/// Whether a worker prints this on its standard error as it fails.
inline bool is_worker_error(const Event& event) { return is_always_worker_error(event) || is_fatal_error(event); }

}  // namespace culprit

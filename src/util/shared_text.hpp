#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace culprit {

/// Text that never changes, behind one pointer that its copies share. Lines of logs are most of a large job's memory,
/// and a shared_ptr to a string would add 56 bytes to each.
class SharedText {
 public:
  SharedText() = default;
  // Implicit, so that it can be initialised like a string.
  SharedText(const std::string& text);
  SharedText(const SharedText& other) noexcept : header_(other.header_) {
    if (header_ != nullptr) {
      ++header_->owners;
    }
  }
  SharedText(SharedText&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
  SharedText& operator=(SharedText other) noexcept {
    std::swap(header_, other.header_);
    return *this;
  }
  ~SharedText() {
    if (header_ != nullptr) {
      release();
    }
  }

  /// Shares the memory of an equal text that this thread asked for lately. For names, which many lines repeat.
  static SharedText of_name(std::string_view name);

  std::string_view view() const {
    return header_ != nullptr ? std::string_view(reinterpret_cast<const char*>(header_ + 1), header_->size) : "";
  }
  operator std::string_view() const { return view(); }
  bool empty() const { return header_ == nullptr; }

  bool operator==(std::string_view other) const { return view() == other; }
  bool operator==(const SharedText& other) const { return header_ == other.header_ || view() == other.view(); }
  std::strong_ordering operator<=>(const SharedText& other) const { return view() <=> other.view(); }

 private:
  /// The bytes follow it.
  struct Header {
    std::atomic<std::uint32_t> owners;
    std::uint32_t size;
  };

  void release() noexcept;

  Header* header_ = nullptr;
};

}  // namespace culprit

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "logs/gap_search.hpp"

namespace culprit {

/// The width at which a terminal wrapped the lines of pasted text, if it did.
std::optional<std::size_t> find_wrap_width(std::string_view head);

/// Restores the lines as the job wrote them: taken out of Docker's JSON and Kubernetes's CRI records, rejoined where
/// those or a terminal split them, and without colour codes. A wrapper's timestamp stays in front.
class Unwrapper {
 public:
  Unwrapper(std::optional<std::size_t> wrap_width, LineHandler handle)
      : wrap_width_(wrap_width), handle_(std::move(handle)) {}

  void read(std::string_view text, std::uint64_t number);
  void finish();

  bool saw_container() const { return saw_container_; }

 private:
  struct Partial {
    std::string text;
    std::uint64_t number = 0;
  };

  bool read_docker(std::string_view text, std::uint64_t number);
  bool read_cri(std::string_view text, std::uint64_t number);
  void read_record(std::string_view stamp, bool is_error, std::string_view text, bool is_whole, std::uint64_t number);
  void read_wrapped(std::string_view text, std::uint64_t number);
  void flush(Partial& partial);
  void emit(std::string_view text, std::uint64_t number);

  std::optional<std::size_t> wrap_width_;
  LineHandler handle_;
  std::array<Partial, 2> records_;  ///< Standard output and standard error are split into records independently.
  Partial wrapped_;
  std::string plain_;
  bool saw_container_ = false;
};

}  // namespace culprit

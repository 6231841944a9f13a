#include "util/shared_text.hpp"

#include <array>
#include <new>

namespace culprit {

SharedText::SharedText(const std::string& text) {
  if (const auto size = static_cast<std::uint32_t>(text.size()); size > 0) {
    header_ = new (::operator new(sizeof(Header) + size)) Header{1, size};
    text.copy(reinterpret_cast<char*>(header_ + 1), size);
  }
}

SharedText SharedText::of_name(std::string_view name) {
  if (name.empty()) {
    return {};
  }
  thread_local std::array<SharedText, 64> recent;
  SharedText& known = recent[((name.size() * 31) + static_cast<unsigned char>(name.back())) % recent.size()];
  if (known != name) {
    known = std::string(name);
  }
  return known;
}

void SharedText::release() noexcept {
  if (--header_->owners == 0) {
    ::operator delete(header_);
  }
}

}  // namespace culprit

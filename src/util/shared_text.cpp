#include "util/shared_text.hpp"

#include <new>

namespace culprit {

SharedText::SharedText(const std::string& text) {
  if (const auto size = static_cast<std::uint32_t>(text.size()); size > 0) {
    header_ = new (::operator new(sizeof(Header) + size)) Header{1, size};
    text.copy(reinterpret_cast<char*>(header_ + 1), size);
  }
}

SharedText::SharedText(const SharedText& other) noexcept : header_(other.header_) {
  if (header_ != nullptr) {
    ++header_->owners;
  }
}

void SharedText::release() noexcept {
  if (--header_->owners == 0) {
    ::operator delete(header_);
  }
}

}  // namespace culprit

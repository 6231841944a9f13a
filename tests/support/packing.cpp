#include "support/packing.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <memory>

namespace culprit::test {
namespace {

std::string write_archive(const Files& files, int format, int filter, const Files& links = {}) {
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  archive_write_set_format(writer.get(), format);
  archive_write_add_filter(writer.get(), filter);
  archive_write_set_filter_option(writer.get(), nullptr, "compression-level", "1");
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  const auto append = [](archive*, void* target, const void* data, std::size_t size) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer.get(), &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_size(entry.get(), std::ssize(content));
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), content.data(), content.size());
  }
  for (const auto& [name, target] : links) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_hardlink(entry.get(), target.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_write_header(writer.get(), entry.get());
  }
  archive_write_close(writer.get());
  return bytes;
}

}  // namespace

std::string compress(const std::string& bytes, Compression compression) {
  constexpr std::array filters = {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_BZIP2};
  return write_archive({{"data", bytes}}, ARCHIVE_FORMAT_RAW, filters.at(static_cast<std::size_t>(compression)));
}

std::string pack(const Files& files, Container container, const Files& links) {
  return write_archive(files, container == Container::tar ? ARCHIVE_FORMAT_TAR_PAX_RESTRICTED : ARCHIVE_FORMAT_ZIP,
                       ARCHIVE_FILTER_NONE, links);
}

}  // namespace culprit::test

#include "client/formats/npz_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "client/formats/messages.h"
#include "client/formats/text.h"

namespace bellman::formats {
namespace {

constexpr size_t kPieceBytes = size_t{256} << 10;  // Summed and written while it is in cache.

// Version 1.0 of NumPy's format, padded so that the data starts at a multiple of 64 bytes.
std::string NpyHeader(std::string_view type, std::string_view shape) {
  constexpr size_t kPrefixBytes = 10;
  std::string text =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, shape);
  text.append(63 - (kPrefixBytes + text.size()) % 64, ' ').append("\n");
  std::string header("\x93NUMPY\x01\x00", 8);
  header += static_cast<char>(text.size() % 256);
  header += static_cast<char>(text.size() / 256);
  return header + text;
}

}  // namespace

NpzWriter::NpzWriter(OutputFile& file)
    : file_(file), zip_(archive_write_new(), archive_write_free) {
  const auto write = [](archive*, void* self, const void* data, size_t size) -> la_ssize_t {
    auto& writer = *static_cast<NpzWriter*>(self);
    writer.status_.Update(writer.file_.Write({static_cast<const char*>(data), size}));
    return writer.status_.ok() ? static_cast<la_ssize_t>(size) : -1;
  };
  Check(archive_write_set_format_zip(zip_.get()) == ARCHIVE_OK &&
        archive_write_zip_set_compression_store(zip_.get()) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(zip_.get(), 0) == ARCHIVE_OK &&
        archive_write_open(zip_.get(), this, nullptr, write, nullptr) == ARCHIVE_OK);
}

void NpzWriter::Begin(const std::string& name, std::string_view type, std::string_view shape,
                      size_t bytes) {
  if (!status_.ok()) return;
  const std::string header = NpyHeader(type, shape);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), (name + ".npy").c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(header.size() + bytes));
  Check(archive_write_header(zip_.get(), entry.get()) == ARCHIVE_OK);
  Write(header.data(), header.size());
}

void NpzWriter::Write(const void* data, size_t bytes) {
  for (size_t at = 0; at < bytes && status_.ok(); at += kPieceBytes) {
    const size_t size = std::min(kPieceBytes, bytes - at);
    Check(std::cmp_equal(archive_write_data(zip_.get(), static_cast<const char*>(data) + at, size),
                         size));
  }
}

void NpzWriter::AddText(const std::string& name, std::span<const std::string> texts) {
  size_t width = 1;
  for (const std::string& text : texts) {
    const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
    width = std::max<size_t>(width, std::ranges::count_if(text, starts_character));
  }
  Begin(name, fmt::format("<U{}", width), fmt::format("{},", texts.size()),
        texts.size() * width * sizeof(char32_t));
  std::u32string piece;
  for (size_t i = 0; i < texts.size();) {
    for (piece.clear(); i < texts.size() && piece.size() * sizeof(char32_t) < kPieceBytes; ++i) {
      const size_t end = piece.size() + width;
      AppendUtf32(piece, texts[i]);
      piece.resize(end);
    }
    Write(piece.data(), piece.size() * sizeof(char32_t));
  }
}

void NpzWriter::Check(bool succeeded) {
  if (succeeded) return;
  const char* cause = archive_error_string(zip_.get());
  status_.Update(FaultIn(file_.path(), "cannot write the archive: {}", cause ? cause : "no cause"));
}

absl::Status NpzWriter::Commit() {
  Check(archive_write_close(zip_.get()) == ARCHIVE_OK);
  return status_.ok() ? file_.Commit() : status_;
}

}  // namespace bellman::formats

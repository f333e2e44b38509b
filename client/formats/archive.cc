#include "client/formats/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "client/formats/messages.h"
#include "client/formats/text.h"
#include "server/base/status.h"

// libarchive sums every byte of an .npz with zlib's function of this name, which takes longer than
// reading them. A program's own definition comes first, and libdeflate's is several times as fast.
extern "C" uLong crc32(uLong crc, const Bytef* buf, uInt len) {
  return libdeflate_crc32(crc, buf, len);
}

namespace bellman::formats {
namespace {

// Small enough to stay in cache between the system's copy and ours.
constexpr size_t kArchiveReadBytes = size_t{128} << 10;

// macOS packs a "._NAME" of its own beside each file.
bool IsMacCompanion(std::string_view name) {
  return name.substr(name.rfind('/') + 1).starts_with("._");
}

// A pipe cannot be looked into twice.
bool IsGzipFile(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::ifstream file(path);
  return file.get() == 0x1F && file.get() == 0x8B;
}

}  // namespace

// libarchive does not check gzip's checksum, so such a file reaches it through zlib, which does.
class GzipSource {
 public:
  explicit GzipSource(const std::string& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    gzbuffer(file_.get(), kArchiveReadBytes / 2);
  }

  static la_ssize_t Read(archive* handle, void* self, const void** data) {
    auto& source = *static_cast<GzipSource*>(self);
    *data = source.block_.data();
    const int count = gzread(source.file_.get(), source.block_.data(), source.block_.size());
    int error = Z_OK;
    gzerror(source.file_.get(), &error);
    if (count >= 0 && error == Z_OK) return count;
    archive_set_error(handle, EIO, "it fails gzip's checks");
    return ARCHIVE_FATAL;
  }

  // Whether the rest of the file is sound. A tar archive ends before its checksum is met.
  bool Finish(archive* handle) {
    la_ssize_t count = 1;
    for (const void* data = nullptr; count > 0;) count = Read(handle, this, &data);
    return count == 0;
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string block_ = std::string(kArchiveReadBytes, '\0');
};

Archive::Archive(std::string path)
    : path_(std::move(path)), handle_(archive_read_new(), archive_read_free) {}

absl::StatusOr<Archive> Archive::Open(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) return FaultIn(path, "this is a folder");
  if (error) return absl::NotFoundError(Location(path, 0) + error.message());

  Archive file(path);
  archive* handle = file.handle_.get();
  archive_read_support_filter_gzip(handle);
  archive_read_support_filter_xz(handle);
  archive_read_support_filter_bzip2(handle);
  archive_read_support_filter_zstd(handle);
  archive_read_support_format_zip_seekable(handle);
  archive_read_support_format_tar(handle);
  archive_read_support_format_empty(handle);
  archive_read_support_format_raw(handle);
  if (IsGzipFile(path)) file.gzip_ = std::make_shared<GzipSource>(path);
  const int code =
      file.gzip_ ? archive_read_open(handle, file.gzip_.get(), nullptr, GzipSource::Read, nullptr)
                 : archive_read_open_filename(handle, path.c_str(), kArchiveReadBytes);
  if (code != ARCHIVE_OK) {
    if (archive_errno(handle) != EACCES) return file.Damaged();
    return absl::PermissionDeniedError(Location(path, 0) + "Permission denied");
  }
  return file;
}

absl::StatusOr<std::optional<std::string>> Archive::Next() {
  while (true) {
    archive_entry* entry = nullptr;
    const int code = archive_read_next_header(handle_.get(), &entry);
    if (code == ARCHIVE_EOF && gzip_ && !gzip_->Finish(handle_.get())) return Damaged();
    if (code == ARCHIVE_EOF) return std::nullopt;
    if (code != ARCHIVE_OK && code != ARCHIVE_WARN) return Damaged();
    const char* name = archive_entry_pathname(entry);
    member_ = name == nullptr ? "" : name;
    if (archive_entry_filetype(entry) == AE_IFREG && !IsMacCompanion(member_)) return member_;
  }
}

absl::StatusOr<size_t> Archive::Read(std::span<char> bytes) {
  size_t filled = 0;
  while (filled < bytes.size()) {
    const la_ssize_t count =
        archive_read_data(handle_.get(), bytes.data() + filled, bytes.size() - filled);
    if (count < 0) return Damaged();
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

absl::StatusOr<std::string> Archive::ReadAll(size_t limit) {
  // The limit comes from the file too, so it is trusted only as far as the file's size.
  std::error_code unknown;
  const uintmax_t file_size = std::filesystem::file_size(path_, unknown);
  std::string bytes;
  bytes.reserve(std::min<uintmax_t>(limit, unknown ? 0 : file_size) + kArchiveReadBytes);
  for (size_t count = kArchiveReadBytes; count == kArchiveReadBytes;) {
    const size_t size = bytes.size();
    bytes.resize(size + kArchiveReadBytes);
    BELLMAN_ASSIGN_OR_RETURN(count, Read(std::span(bytes).subspan(size)));
    bytes.resize(size + count);
    if (bytes.size() > limit) {
      return FaultIn(path_, "{} has more than the {} bytes expected", Quote(member_), limit);
    }
  }
  return bytes;
}

bool Archive::has_members() const {
  const int format = archive_format(handle_.get());
  return format != ARCHIVE_FORMAT_RAW && format != ARCHIVE_FORMAT_EMPTY;
}

absl::Status Archive::Damaged() const {
  const char* cause = archive_error_string(handle_.get());
  return FaultIn(path_, "the file is damaged or cut short ({})",
                 ToUtf8(Trim(cause == nullptr ? "it cannot be unpacked" : cause)));
}

std::string_view WithoutPacking(std::string_view path) {
  constexpr std::array<std::string_view, 6> kPackings = {"gz", "xz", "bz2", "zst", "zip", "tar"};
  const std::string extension = Extension(path);
  if (std::ranges::find(kPackings, extension) == kPackings.end()) return path;
  return WithoutPacking(path.substr(0, path.size() - extension.size() - 1));
}

}  // namespace bellman::formats

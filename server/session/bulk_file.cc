#include "server/session/bulk_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "server/session/database.h"

namespace bellman {
namespace {

// The result of a system call, unless it failed.
int64_t Checked(int64_t result) {
  if (result >= 0) return result;
  if (errno == ENOSPC || errno == EFBIG || errno == EDQUOT) throw DiskFull();
  throw DatabaseError{
      absl::InternalError("the store failed: " + std::generic_category().message(errno))};
}

struct OpenFile {
  OpenFile(const std::filesystem::path& path, int flags)
      : descriptor(static_cast<int>(Checked(open(path.c_str(), flags | O_CLOEXEC, 0600)))) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { close(descriptor); }

  int descriptor;
};

void SyncPath(const std::filesystem::path& path) {
  Checked(fsync(OpenFile(path, O_RDONLY).descriptor));
}

}  // namespace

BulkFile::BulkFile(const std::filesystem::path& folder, int64_t record)
    : path_(folder / fmt::format("sessions.db-{}", record)) {}

void BulkFile::Write(int64_t offset, const std::vector<std::string>& chunks) const {
  const OpenFile file(path_, O_WRONLY | (offset == 0 ? O_CREAT | O_TRUNC : 0));
  int64_t end = offset;
  for (std::string_view chunk : chunks) {
    while (!chunk.empty()) {
      const int64_t count = Checked(pwrite(file.descriptor, chunk.data(), chunk.size(), end));
      chunk.remove_prefix(count);
      end += count;
    }
  }
  // Only a head start: Sync is what reports a failure.
  sync_file_range(file.descriptor, offset, end - offset, SYNC_FILE_RANGE_WRITE);
}

void BulkFile::Sync() const {
  SyncPath(path_);
  SyncPath(path_.parent_path());
}

std::string BulkFile::Read(int64_t offset, int64_t size) const {
  std::error_code missing;
  const auto length = static_cast<int64_t>(std::filesystem::file_size(path_, missing));
  if (missing || offset < 0 || size < 0 || size > length - offset) return "";
  std::string bytes(size, '\0');
  bytes.resize(Checked(pread(OpenFile(path_, O_RDONLY).descriptor, bytes.data(), size, offset)));
  return bytes;
}

bool BulkFile::RemoveSome() const {
  constexpr int64_t kStepBytes = 32 << 20;
  std::error_code missing;
  const auto length = static_cast<int64_t>(std::filesystem::file_size(path_, missing));
  if (missing) return true;
  if (length > kStepBytes) {
    Checked(truncate(path_.c_str(), length - kStepBytes));
    return false;
  }
  Checked(unlink(path_.c_str()));
  SyncPath(path_.parent_path());  // or a power cut could bring back a file that nothing lists
  return true;
}

}  // namespace bellman

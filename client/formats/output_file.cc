#include "client/formats/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "client/formats/messages.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

constexpr size_t kGatheredBytes = size_t{64} << 10;

}  // namespace

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Create(const std::string& path) {
  std::unique_ptr<OutputFile> file(new OutputFile(path));
  std::error_code error;
  file->target_ = std::filesystem::weakly_canonical(path, error);
  if (error) file->target_ = path;
  if (std::filesystem::exists(path, error)) {
    if (!std::filesystem::is_regular_file(path, error)) {
      return FaultIn(path, "cannot write here: it is not an ordinary file");
    }
    if (access(path.c_str(), W_OK) != 0) return file->Failure();
  }
  BELLMAN_RETURN_IF_ERROR(file->OpenDraft());
  file->Discard();
  return file;
}

absl::Status OutputFile::OpenDraft() {
  const std::string name = fmt::format(".bellman-{}-{:08x}", getpid(), std::random_device()());
  const std::string draft = std::filesystem::path(target_).replace_filename(name);
  descriptor_ = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) return Failure();
  draft_ = draft;
  // A file that is replaced stays as private as it was.
  struct stat old = {};
  if (stat(target_.c_str(), &old) == 0) fchmod(descriptor_, old.st_mode & 0777);
  return absl::OkStatus();
}

absl::Status OutputFile::Write(std::string_view bytes) {
  if (pending_.size() + bytes.size() > kGatheredBytes) {
    BELLMAN_RETURN_IF_ERROR(WriteThrough(pending_));
    pending_.clear();
  }
  if (bytes.size() > kGatheredBytes) return WriteThrough(bytes);
  pending_ += bytes;
  return absl::OkStatus();
}

absl::Status OutputFile::WriteThrough(std::string_view bytes) {
  if (descriptor_ < 0) BELLMAN_RETURN_IF_ERROR(OpenDraft());
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return Failure();
    if (count > 0) bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Commit() {
  BELLMAN_RETURN_IF_ERROR(WriteThrough(pending_));
  if (close(std::exchange(descriptor_, -1)) != 0) return Failure();
  if (rename(draft_.c_str(), target_.c_str()) != 0) return Failure();
  draft_.clear();
  return absl::OkStatus();
}

void OutputFile::Discard() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!draft_.empty()) unlink(std::exchange(draft_, "").c_str());
}

absl::Status OutputFile::Failure() const {
  const std::string cause = std::generic_category().message(errno);
  return absl::FailedPreconditionError(Location(path_, 0) + "cannot write the file: " + cause);
}

}  // namespace bellman::formats

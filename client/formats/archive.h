#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

struct archive;

namespace bellman::formats {

class GzipSource;

// A file read through libarchive: a zip or tar archive, or any other file as its single member.
// Compression by gzip, xz, bzip2 or zstd is undone.
class Archive {
 public:
  static absl::StatusOr<Archive> Open(const std::string& path);

  // Moves to the next member that is a file, and returns its name; nothing at the end.
  absl::StatusOr<std::optional<std::string>> Next();

  // Reads on in the member. Fills `bytes` unless the member ends first; returns how many it read.
  absl::StatusOr<size_t> Read(std::span<char> bytes);

  // Reads the rest of the member, which may not be longer than `limit`.
  absl::StatusOr<std::string> ReadAll(size_t limit);

  // After Next: whether the file is a zip or tar archive.
  bool has_members() const;
  const std::string& path() const { return path_; }

 private:
  explicit Archive(std::string path);
  absl::Status Damaged() const;

  std::string path_;
  std::string member_;
  std::shared_ptr<GzipSource> gzip_;  // If the file is in that form.
  std::unique_ptr<archive, int (*)(archive*)> handle_;
};

// `path` without the last extensions that only say how it is packed, such as ".tar.gz".
std::string_view WithoutPacking(std::string_view path);

}  // namespace bellman::formats

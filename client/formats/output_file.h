#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>

namespace bellman::formats {

// A file that appears whole at Commit, or not at all. Until then, any file at the path is
// untouched.
class OutputFile {
 public:
  // Fails at once if the file could not be written, but leaves nothing on disk until it is.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Create(const std::string& path);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { Discard(); }

  // Small writes are gathered.
  absl::Status Write(std::string_view bytes);
  absl::Status Commit();

  const std::string& path() const { return path_; }

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  absl::Status OpenDraft();
  absl::Status WriteThrough(std::string_view bytes);
  void Discard();
  absl::Status Failure() const;

  std::string path_;
  std::string target_;  // Where the path leads, past any links.
  std::string draft_;
  int descriptor_ = -1;
  std::string pending_;
};

}  // namespace bellman::formats

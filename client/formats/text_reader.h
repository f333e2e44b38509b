#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "client/formats/archive.h"
#include "client/formats/messages.h"

namespace bellman::formats {

// Reads a UTF-8 file, compressed or not, a line at a time. Lines may end in LF, CRLF or CR.
class TextReader {
 public:
  // An archive must hold exactly one file.
  static absl::StatusOr<TextReader> Open(const std::string& path);

  // Gives the next line, valid until the next call. False at the end, or if status() has failed.
  bool Next(std::string_view& line) {
    if (lines_.empty() && !Fill()) return false;
    const size_t end = lines_.find('\n');
    line = lines_.substr(0, end);
    lines_.remove_prefix(end + 1);
    ++line_;
    return true;
  }

  // The next whole lines, without reading them. Before the first Next, that is a few hundred kB.
  std::string_view Peek() const { return lines_; }

  // The number of the line last given, from 1.
  uint32_t line() const { return line_; }
  const std::string& path() const { return file_.path(); }
  const absl::Status& status() const { return status_; }

  // A fault at the line last given; or the failure that cut the text short, if there was one.
  template <typename... Args>
  absl::Status Fault(fmt::format_string<Args...> format, Args&&... args) const {
    return status_.ok() ? FaultAt(path(), line_, format, std::forward<Args>(args)...) : status_;
  }

 private:
  explicit TextReader(Archive file) : file_(std::move(file)) {}
  bool Fill();
  absl::Status ReadLines();
  absl::Status ReadBlock();
  absl::Status CheckEncoding() const;

  Archive file_;
  // Whole lines, each ending in LF, then the start of one more from `whole_` on.
  std::unique_ptr<std::string> buffer_ = std::make_unique<std::string>();
  size_t whole_ = 0;
  std::string_view lines_;  // Those not yet given.
  bool ended_ = false;
  bool after_return_ = false;  // The last block ended in CR.
  uint32_t line_ = 0;
  absl::Status status_;
};

}  // namespace bellman::formats

#include "client/formats/text_reader.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "client/formats/limits.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;

// Turns CRLF and CR into LF, from `begin` on.
void UnifyLineEnds(std::string& text, size_t begin) {
  size_t read = text.find('\r', begin);
  if (read == std::string::npos) return;
  size_t write = read;
  while (read < text.size()) {  // At a CR.
    text[write++] = '\n';
    read += text[read + 1] == '\n' ? 2 : 1;
    const size_t count = std::min(text.find('\r', read), text.size()) - read;
    std::memmove(text.data() + write, text.data() + read, count);
    read += count;
    write += count;
  }
  text.resize(write);
}

}  // namespace

absl::StatusOr<TextReader> TextReader::Open(const std::string& path) {
  BELLMAN_ASSIGN_OR_RETURN(Archive file, Archive::Open(path));
  BELLMAN_ASSIGN_OR_RETURN(const auto member, file.Next());
  if (!member) return FaultIn(path, "the file is empty");
  TextReader text(std::move(file));
  BELLMAN_RETURN_IF_ERROR(text.ReadLines());
  TakePrefix(text.lines_, "\uFEFF");
  return text;
}

bool TextReader::Fill() {
  if (!status_.ok()) return false;
  status_ = ReadLines();
  if (!status_.ok()) lines_ = {};
  return !lines_.empty();
}

absl::Status TextReader::ReadLines() {
  if (line_ > std::numeric_limits<uint32_t>::max() / 2) return Fault("too many lines");
  std::string& buffer = *buffer_;
  buffer.erase(0, std::exchange(whole_, 0));
  while (whole_ == 0 && !ended_) {
    const size_t searched = buffer.size();
    if (searched > kMaxLineBytes) {
      return FaultAt(path(), line_ + 1, "the line is longer than {} MiB", kMaxLineBytes >> 20);
    }
    BELLMAN_RETURN_IF_ERROR(ReadBlock());
    const size_t last = std::string_view(buffer).substr(searched).rfind('\n');
    if (last != std::string_view::npos) whole_ = searched + last + 1;
  }
  lines_ = std::string_view(buffer).substr(0, whole_);
  return CheckEncoding();
}

absl::Status TextReader::ReadBlock() {
  std::string& buffer = *buffer_;
  const size_t begin = buffer.size();
  buffer.resize(begin + kBlockBytes);
  BELLMAN_ASSIGN_OR_RETURN(const size_t count, file_.Read(std::span(buffer).subspan(begin)));
  buffer.resize(begin + count);
  if (after_return_ && buffer[begin] == '\n') buffer.erase(begin, 1);
  after_return_ = buffer.ends_with('\r');
  UnifyLineEnds(buffer, begin);
  if (count == kBlockBytes) return absl::OkStatus();

  ended_ = true;
  if (!buffer.empty() && !buffer.ends_with('\n')) buffer += '\n';
  if (!file_.has_members()) return absl::OkStatus();
  BELLMAN_ASSIGN_OR_RETURN(const auto another, file_.Next());
  if (!another) return absl::OkStatus();
  return FaultIn(path(),
                 "this is an archive of several files, or a workbook; "
                 "unpack it, or save the sheet as \"CSV UTF-8\"");
}

absl::Status TextReader::CheckEncoding() const {
  const size_t good = std::min(Utf8Prefix(lines_), lines_.find('\0'));
  if (good == lines_.size()) return absl::OkStatus();
  return FaultAt(
      path(), line_ + 1 + std::ranges::count(lines_.substr(0, good), '\n'),
      "{}; save the file again as UTF-8 (from a spreadsheet, as \"CSV UTF-8\")",
      lines_[good] == '\0' ? "the text has a NUL byte, as UTF-16 does" : "the text is not UTF-8");
}

}  // namespace bellman::formats

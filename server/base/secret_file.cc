#include "server/base/secret_file.h"

#include <absl/strings/ascii.h>

#include <cerrno>
#include <cstring>
#include <fstream>

namespace bellman {

absl::StatusOr<std::string> ReadSecret(const std::string& path) {
  constexpr std::streamsize kLongest = 1 << 22;
  if (path.empty()) return "";
  std::string bytes(kLongest, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), kLongest);
  if (!file.eof()) {
    return absl::InvalidArgumentError("cannot read " + path + ": " +
                                      (file ? "it is too long" : std::strerror(errno)));
  }
  bytes.resize(file.gcount());
  std::string text(absl::StripAsciiWhitespace(bytes));
  if (text.empty()) return absl::InvalidArgumentError(path + " is empty");
  return text;
}

}  // namespace bellman

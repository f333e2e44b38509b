#pragma once

#include <absl/status/statusor.h>

#include <string>

namespace bellman {

// A token, key or certificate, without the space around it. A file that holds nothing is refused,
// so the result is empty only if `path` is.
absl::StatusOr<std::string> ReadSecret(const std::string& path);

}  // namespace bellman

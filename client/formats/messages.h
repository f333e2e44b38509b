// The wording of faults in files.
#pragma once

#include <absl/status/status.h>
#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace bellman::formats {

// "PATH:LINE: ", or "PATH: " for line 0.
std::string Location(std::string_view path, uint64_t line);

// Text from a file in quotes, cut short if it is long.
std::string Quote(std::string_view text);

// The first few names, quoted, and a count of the rest.
std::string QuoteList(std::span<const std::string> names);

template <typename... Args>
absl::Status FaultAt(std::string_view path, uint64_t line, fmt::format_string<Args...> format,
                     Args&&... args) {
  return absl::InvalidArgumentError(Location(path, line) +
                                    fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
absl::Status FaultIn(std::string_view path, fmt::format_string<Args...> format, Args&&... args) {
  return FaultAt(path, 0, format, std::forward<Args>(args)...);
}

}  // namespace bellman::formats

#include "client/formats/messages.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "client/formats/text.h"

namespace bellman::formats {

std::string Location(std::string_view path, uint64_t line) {
  return line == 0 ? fmt::format("{}: ", ToUtf8(path)) : fmt::format("{}:{}: ", ToUtf8(path), line);
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 60;
  size_t size = std::min(text.size(), kLongest);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // Mid-character.
  std::string quoted = "\"";
  for (const char c : ToUtf8(text.substr(0, size))) {
    quoted += absl::ascii_iscntrl(c) ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  }
  return quoted + (size < text.size() ? "...\"" : "\"");
}

std::string QuoteList(std::span<const std::string> names) {
  constexpr size_t kListed = 12;
  std::string list;
  for (size_t i = 0; i < names.size() && i < kListed; ++i) {
    list += (i > 0 ? ", " : "") + Quote(names[i]);
  }
  if (names.size() > kListed) list += fmt::format(" and {} more", names.size() - kListed);
  return list;
}

}  // namespace bellman::formats

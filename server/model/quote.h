#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace bellman {

// A user's text for a message: in double quotes, cut short if long, control characters escaped.
std::string Quote(std::string_view text);

// The same for a file's name, but with no quotes, and keeping its end.
std::string ClipSource(std::string_view source);

// The bytes that text takes as a status message, which travels percent-encoded.
size_t EncodedSize(std::string_view text);

}  // namespace bellman

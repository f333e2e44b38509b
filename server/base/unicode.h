// Unicode can spell "ü" as one character or as two. Names that differ only so are the same name.
#pragma once

#include <string>
#include <string_view>

namespace bellman {

// UTF-8 text in the normal forms NFC and NFD. Bytes that are not UTF-8 stay as they are.
std::string Composed(std::string_view text);
std::string Decomposed(std::string_view text);

}  // namespace bellman

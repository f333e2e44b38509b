#include "server/model/quote.h"

#include <fmt/format.h>

#include <algorithm>

namespace bellman {
namespace {

// Twenty faults, each with a source and two names, then fit in a status message.
constexpr size_t kNameBudget = 80;
constexpr size_t kSourceBytes = 70;

bool ContinuesCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

// Takes the first UTF-8 character off `text`, and gives it as it should be shown.
std::string TakeCharacter(std::string_view& text) {
  size_t size = 1;
  while (size < std::min<size_t>(text.size(), 4) && ContinuesCharacter(text[size])) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  const auto first = static_cast<unsigned char>(character.front());
  const auto last = static_cast<unsigned char>(character.back());
  if (first < 0x20 || first == 0x7F) return fmt::format("\\x{:02x}", first);
  if (first == 0xC2 && last < 0xA0) return fmt::format("\\u{:04x}", last);
  return std::string(character);
}

}  // namespace

std::string Quote(std::string_view text) {
  std::string quoted = "\"";
  size_t used = 0;
  while (!text.empty()) {
    std::string character = TakeCharacter(text);
    if (character == "\"" || character == "\\") character.insert(character.begin(), '\\');
    used += EncodedSize(character);
    if (used > kNameBudget) return quoted + "...\"";
    quoted += character;
  }
  return quoted + '"';
}

std::string ClipSource(std::string_view source) {
  std::string clipped;
  if (source.size() > kSourceBytes) {
    clipped = "...";
    source.remove_prefix(source.size() - kSourceBytes);
    while (!source.empty() && ContinuesCharacter(source.front())) source.remove_prefix(1);
  }
  while (!source.empty()) clipped += TakeCharacter(source);
  return clipped;
}

size_t EncodedSize(std::string_view text) {
  const auto escaped = std::ranges::count_if(
      text, [](unsigned char byte) { return byte < 0x20 || byte > 0x7E || byte == '%'; });
  return text.size() + 2 * static_cast<size_t>(escaped);
}

}  // namespace bellman

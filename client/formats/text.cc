#include "client/formats/text.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/stubs/common.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>

namespace bellman::formats {

std::string_view TrimEnds(std::string_view text) {
  constexpr std::array<std::string_view, 4> kWideSpaces = {"\u00A0", "\u202F", "\u200B", "\uFEFF"};
  const auto is_space = [](char c) { return IsBlank(c) || c == '\n'; };
  const auto take = [&](std::string_view space) {
    return TakePrefix(text, space) || TakeSuffix(text, space);
  };
  do {
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  } while (!text.empty() && ((text.front() | text.back()) & 0x80) != 0 &&
           std::ranges::any_of(kWideSpaces, take));
  return text;
}

std::vector<std::string_view> Words(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto word = TakeWord(text); !word.empty(); word = TakeWord(text)) words.push_back(word);
  return words;
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  absl::AsciiStrToLower(&lower);
  return lower;
}

std::string Keyword(std::string_view text) {
  std::string keyword;
  for (const char c : text.substr(0, text.find_first_of("(["))) {
    if (absl::ascii_isalnum(c)) keyword += absl::ascii_tolower(c);
  }
  return keyword;
}

std::string Extension(std::string_view path) {
  const size_t mark = path.find_last_of("./");
  if (mark == std::string_view::npos || path[mark] == '/') return "";
  return Lower(path.substr(mark + 1));
}

size_t Utf8Prefix(std::string_view text) {
  return google::protobuf::internal::UTF8SpnStructurallyValid({text.data(), text.size()});
}

std::string ToUtf8(std::string_view text) {
  std::string clean(text);
  for (size_t at = Utf8Prefix(text); at < text.size(); at += 1 + Utf8Prefix(text.substr(at + 1))) {
    clean[at] = '?';
  }
  return clean;
}

void AppendUtf32(std::u32string& code_points, std::string_view text) {
  const char* bytes = text.data();
  for (size_t at = 0; at < text.size();) {
    UChar32 code_point = 0;
    U8_NEXT_OR_FFFD(bytes, at, text.size(), code_point);
    code_points += static_cast<char32_t>(code_point);
  }
}

std::optional<std::string> FromUtf32(std::u32string_view code_points) {
  std::string text;
  for (const char32_t code_point : code_points) {
    if (code_point > 0x10FFFF || U_IS_SURROGATE(code_point)) return std::nullopt;
    std::array<char, U8_MAX_LENGTH> bytes;
    size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, code_point);
    text.append(bytes.data(), size);
  }
  return text;
}

}  // namespace bellman::formats

#include "client/formats/text.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/stubs/common.h>

#include <algorithm>
#include <array>
#include <codecvt>
#include <locale>

namespace bellman::formats {
namespace {

using Converter = std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>;

}  // namespace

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

std::u32string ToUtf32(std::string_view text) {
  return Converter("", U"?").from_bytes(text.data(), text.data() + text.size());
}

std::optional<std::string> FromUtf32(std::u32string_view code_points) {
  const std::string invalid = "\xFF";
  std::string text =
      Converter(invalid).to_bytes(code_points.data(), code_points.data() + code_points.size());
  if (Utf8Prefix(text) < text.size()) return std::nullopt;
  return text;
}

}  // namespace bellman::formats

// Small operations on text that the readers share.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bellman::formats {

inline bool IsBlank(char c) { return c == ' ' || c == '\t'; }
inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Removes spaces from both ends, the no-break and zero-width kinds included.
std::string_view TrimEnds(std::string_view text);
inline std::string_view Trim(std::string_view text) {
  const auto plain = [](char c) { return c > ' ' && c <= '~'; };
  return text.empty() || (plain(text.front()) && plain(text.back())) ? text : TrimEnds(text);
}

// Removes `prefix` or `suffix` from `text`, and says whether it was there.
inline bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool TakeSuffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// Removes and returns the first word of `text`; empty if there is none.
inline std::string_view TakeWord(std::string_view& text) {
  size_t begin = 0;
  while (begin < text.size() && IsBlank(text[begin])) ++begin;
  size_t end = begin;
  while (end < text.size() && !IsBlank(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

std::vector<std::string_view> Words(std::string_view text);

std::string Lower(std::string_view text);

// The letters and digits of a column's or setting's name, in lower case and without any unit in
// brackets, so that "Next State", "next_state" and "next.state (id)" are the same.
std::string Keyword(std::string_view text);

// A path's extension, in lower case and without the dot.
std::string Extension(std::string_view path);

// How many bytes at the start of `text` are UTF-8.
size_t Utf8Prefix(std::string_view text);

// `text` with "?" for each byte that is not UTF-8, which a protobuf string must be.
std::string ToUtf8(std::string_view text);

// NumPy keeps strings as UTF-32.
void AppendUtf32(std::u32string& code_points, std::string_view text);
std::optional<std::string> FromUtf32(std::u32string_view code_points);

}  // namespace bellman::formats

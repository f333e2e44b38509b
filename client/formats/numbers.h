// Numbers as programs write them.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bellman::formats {

// Digits alone, at most 18 of them.
inline std::optional<uint64_t> ParseCount(std::string_view text) {
  if (text.empty() || text.size() > 18) return std::nullopt;
  uint64_t count = 0;
  for (const char c : text) {
    if (c < '0' || c > '9') return std::nullopt;
    count = count * 10 + (c - '0');
  }
  return count;
}

// The two below, with NaN for nothing: returning an optional takes as long as the parsing.
double DecimalOrNan(std::string_view text);
double NumberOrNan(std::string_view text);

// A decimal such as -1, +.5 or 5.6e-6, or an infinity in letters. Never NaN, nor an overflow.
inline std::optional<double> ParseDecimal(std::string_view text) {
  const double value = DecimalOrNan(text);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

// A decimal, or a fraction such as 2/5.
inline std::optional<double> ParseNumber(std::string_view text) {
  const double value = NumberOrNan(text);
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

// Appends the shortest decimal that reads back as `number`; infinities are "inf" and "-inf".
void AppendNumber(std::string& text, double number);

}  // namespace bellman::formats

#include "client/formats/numbers.h"

#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>

#include "client/formats/text.h"

namespace bellman::formats {

std::optional<double> ParseDecimal(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = fast_float::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  if (!std::isfinite(value) && (std::isnan(value) || IsDigit(text.back()))) return std::nullopt;
  return value;
}

std::optional<double> ParseNumber(std::string_view text) {
  if (const auto decimal = ParseDecimal(text)) return decimal;
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return std::nullopt;
  const auto above = ParseDecimal(Trim(text.substr(0, slash)));
  const auto below = ParseDecimal(Trim(text.substr(slash + 1)));
  if (!above || !below || !std::isfinite(*below) || !std::isfinite(*above / *below)) {
    return std::nullopt;
  }
  return *above / *below;
}

void AppendNumber(std::string& text, double number) {
  std::array<char, 32> digits;
  const double no_minus_zero = number + 0.0;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), no_minus_zero).ptr);
}

}  // namespace bellman::formats

#include "client/formats/numbers.h"

#include <absl/strings/ascii.h>
#include <fast_float/fast_float.h>

#include <array>
#include <charconv>
#include <cmath>

#include "client/formats/text.h"

namespace bellman::formats {

double DecimalOrNan(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  double value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = fast_float::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last) return NAN;
  return std::isinf(value) && !absl::ascii_isalpha(text.back()) ? NAN : value;
}

double NumberOrNan(std::string_view text) {
  const double decimal = DecimalOrNan(text);
  if (!std::isnan(decimal)) return decimal;
  const size_t slash = text.find('/');
  if (slash == std::string_view::npos) return NAN;
  const double below = DecimalOrNan(Trim(text.substr(slash + 1)));
  const double ratio = DecimalOrNan(Trim(text.substr(0, slash))) / below;
  return std::isfinite(below) && std::isfinite(ratio) ? ratio : NAN;
}

void AppendNumber(std::string& text, double number) {
  std::array<char, 32> digits;
  const double no_minus_zero = number + 0.0;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), no_minus_zero).ptr);
}

}  // namespace bellman::formats

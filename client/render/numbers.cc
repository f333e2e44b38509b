#include "client/render/numbers.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace bellman::render {
namespace {

constexpr int kMostDecimals = 330;  // past the smallest double
constexpr int kMostFixedDecimals = 12;
constexpr int kMostDigits = 17;
constexpr double kLargestFixed = 1e15;

std::string WithShortExponent(const std::string& number) {
  return absl::StrReplaceAll(number, {{"e-0", "e-"}, {"e+0", "e"}, {"e+", "e"}});
}

int Magnitude(double number) { return static_cast<int>(std::floor(std::log10(std::abs(number)))); }

}  // namespace

int SupportedDecimals(double bound) {
  if (!(bound < 0.5)) {
    return 0;
  }
  return bound > 0 ? static_cast<int>(std::floor(-std::log10(2 * bound))) : kMostDecimals;
}

std::string FormatValue(double value, int decimals) {
  if (!std::isfinite(value)) {
    return std::isnan(value) ? "undecided" : fmt::format("{:+}", value);
  }
  if (std::abs(value) < kLargestFixed && decimals <= kMostFixedDecimals) {
    std::string text = fmt::format("{:.{}f}", value, decimals);
    if (text.front() == '-' && text.find_first_not_of("-0.") == std::string::npos) {
      text.erase(0, 1);
    }
    return text;
  }
  if (value == 0 || Magnitude(value) + decimals < 0) {
    return "0";
  }
  return FormatNumber(value, std::min(Magnitude(value) + decimals + 1, kMostDigits));
}

std::string FormatBound(double bound) {
  const std::string nearest = FormatNumber(bound, 2);
  const double shown = std::strtod(nearest.c_str(), nullptr);
  return shown < bound ? FormatNumber(shown + std::pow(10.0, Magnitude(bound) - 1), 2) : nearest;
}

std::string FormatNumber(double number, int digits) {
  if (std::isinf(number)) {
    return fmt::format("{:+}", number);
  }
  std::string text = fmt::format("{:.{}g}", number + 0.0, digits);  // adding 0 clears a minus zero
  if (std::abs(number) >= 1 && std::abs(number) < 1e7 && text.find('e') != std::string::npos) {
    return fmt::format("{:.0f}", std::strtod(text.c_str(), nullptr));
  }
  return WithShortExponent(text);
}

std::string FormatShare(double share) {
  const std::string percent = FormatNumber(100 * share, 4);
  return percent == "100" && share < 1 - 1e-12 ? ">99.99%" : percent + "%";
}

std::string FormatCount(uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", FormatCount(count / 1000), count % 1000);
}

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatSeconds(double seconds) {
  return seconds < 0.995 ? FormatNumber(seconds * 1e3, 2) + " ms" : FormatNumber(seconds, 3) + " s";
}

std::string FormatBytes(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e6) {
    return FormatNumber(size / 1e3, 3) + " kB";
  }
  return size < 1e9 ? FormatNumber(size / 1e6, 3) + " MB" : FormatNumber(size / 1e9, 3) + " GB";
}

}  // namespace bellman::render

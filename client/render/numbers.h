// Numbers as a person reads them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bellman::render {

// The most decimals at which an error of `bound` is at most half a unit in the last place.
int SupportedDecimals(double bound);

// A value to `decimals` places; with an exponent, to the same place, if that is very long.
std::string FormatValue(double value, int decimals);

// An error bound to two digits, rounded up.
std::string FormatBound(double bound);

// A number that carries no bound, to at most `digits` significant digits.
std::string FormatNumber(double number, int digits = 6);

// A share from 0 to 1 as a percentage, which is "0%" or "100%" only if that is exact.
std::string FormatShare(double share);

// "1,234".
std::string FormatCount(uint64_t count);

// "1 state", "1,234 states".
std::string Counted(uint64_t count, std::string_view noun);

// "1.2 ms", "34 s".
std::string FormatSeconds(double seconds);

// "1.2 MB".
std::string FormatBytes(uint64_t bytes);

}  // namespace bellman::render

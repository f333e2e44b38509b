#pragma once

#include <cmath>

namespace bellman {

// A number of about 32 digits, as the unevaluated sum of two doubles (Dekker). Each operation is
// exact to within 8 kUnitRoundoff^2 of the sizes of its operands.
struct Wide {
  double high = 0;
  double low = 0;

  static Wide Sum(double a, double b) {
    const double sum = a + b;
    const double part = sum - a;
    return {sum, (a - (sum - part)) + (b - part)};
  }

  Wide operator-() const { return {-high, -low}; }
  Wide operator+(Wide other) const {
    const Wide sum = Sum(high, other.high);
    return Sum(sum.high, sum.low + (low + other.low));
  }
  Wide operator-(Wide other) const { return *this + -other; }
  Wide operator*(double factor) const {
    const double product = high * factor;
    return Sum(product, std::fma(high, factor, -product) + (low * factor));
  }
};

}  // namespace bellman

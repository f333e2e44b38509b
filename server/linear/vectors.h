// Arithmetic on whole vectors of one size: vectorised, threaded when they are long, and with the
// same bits at any thread count.
#pragma once

#include <span>

#include "server/base/buffer.h"

namespace bellman {

using Vector = Buffer<double>;

double Dot(std::span<const double> a, std::span<const double> b);

// to = keep * to + scale * from.
void Combine(double keep, std::span<double> to, double scale, std::span<const double> from);

inline void AddScaled(double scale, std::span<const double> from, std::span<double> to) {
  Combine(1, to, scale, from);
}

double LargestMagnitude(std::span<const double> x);

}  // namespace bellman

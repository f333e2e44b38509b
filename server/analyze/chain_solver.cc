#include "server/analyze/chain_solver.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"

namespace bellman {

void Multiply(const LinearSystem& system, const Vector& x, Vector& image) {
  constexpr size_t kRowsInTask = 1 << 13;
  ParallelRanges(system.size(), kRowsInTask, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      PollCancellation(row);
      double sum = system.leak[row] * x[row];
      for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
        sum += system.weight[at] * (x[row] - x[system.column[at]]);
      }
      image[row] = sum;
    }
  });
}

std::optional<Vector> ChainSolver::Steps(const LinearSystem& chain, double target) {
  constexpr uint64_t kWorkForEntry = 300;
  // Wide rows fill in faster and mix sooner, so more of them is left out.
  const double width = static_cast<double>(chain.weight.size()) / chain.size();
  const double negligible = std::min(1e-3 * width, 0.02);
  factors_.reset();
  if (!fell_back_) {
    factors_ =
        Elimination::Of(chain, kWorkForEntry * chain.weight.size(), control_, granted_, negligible);
  }
  return Solve(chain, &Elimination::Solve, Vector(chain.size(), 1.0), target);
}

std::optional<Vector> ChainSolver::Visits(const LinearSystem& transposed, const Vector& start,
                                          double target) {
  return Solve(transposed, &Elimination::SolveTransposed, start, target);
}

std::optional<Vector> ChainSolver::Solve(const LinearSystem& system, Approximation approximate,
                                         const Vector& right_side, double target) {
  if (factors_) {
    if (auto x = Bicgstab(system, approximate, right_side, target)) return x;
  }
  factors_.reset();
  fell_back_ = true;
  return fallback_.Solve(system, right_side, target);
}

// Gives up when a long run of steps gains less than a digit.
std::optional<Vector> ChainSolver::Bicgstab(const LinearSystem& system, Approximation approximate,
                                            Vector residual, double target) const {
  constexpr int kPatience = 60;
  const size_t size = system.size();
  Vector x(size, 0.0);
  Vector direction = residual;
  Vector step(size);
  Vector image(size);
  Vector smoothed(size);
  // The usual choice, the right side itself, would see only the state that a flow starts from.
  Vector shadow(size);
  std::ranges::generate(shadow, std::minstd_rand());
  const auto propose = [&](const Vector& wanted, Vector& got) {
    step = wanted;
    ((*factors_).*approximate)(step);
    Multiply(system, step, got);
  };
  const auto take = [&](double length, const Vector& got) {
    AddScaled(length, step, x);
    AddScaled(-length, got, residual);
    return LargestMagnitude(residual);
  };
  double rho = Dot(shadow, residual);
  double milestone = LargestMagnitude(residual);
  for (int steps = 0; steps < kPatience && !control_.OutOfTime(); ++steps) {
    propose(direction, image);
    const double alpha = rho / Dot(shadow, image);
    if (!std::isfinite(alpha)) break;
    if (take(alpha, image) <= target) return x;
    propose(residual, smoothed);
    const double omega = Dot(smoothed, residual) / Dot(smoothed, smoothed);
    if (!std::isfinite(omega)) break;
    const double largest = take(omega, smoothed);
    if (largest <= target) return x;
    if (largest < milestone / 10) {
      milestone = largest;
      steps = 0;
    }
    const double last_rho = std::exchange(rho, Dot(shadow, residual));
    AddScaled(-omega, image, direction);
    Combine(rho / last_rho * alpha / omega, direction, 1, residual);
  }
  return std::nullopt;
}

}  // namespace bellman

#include "server/analyze/chain_solver.h"

#include <algorithm>
#include <random>
#include <span>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"
#include "server/linear/bicgstab.h"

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
    if (auto x = Iterate(system, approximate, right_side, target)) return x;
  }
  factors_.reset();
  fell_back_ = true;
  return fallback_.Solve(system, right_side, target);
}

// Gives up when a long run of steps gains less than a digit.
std::optional<Vector> ChainSolver::Iterate(const LinearSystem& system, Approximation approximate,
                                           const Vector& right_side, double target) const {
  constexpr int kPatience = 120;
  // The usual choice, the right side itself, would see only the state that a flow starts from.
  Vector shadow(system.size());
  std::ranges::generate(shadow, std::minstd_rand());
  Bicgstab search(right_side, std::move(shadow), 0);
  Vector step;
  const auto propose = [&](const Vector& wanted, Vector& image) -> std::span<const double> {
    step = wanted;
    ((*factors_).*approximate)(step);
    Multiply(system, step, image);
    return step;
  };
  double milestone = LargestMagnitude(right_side);
  for (int steps = 0; steps < kPatience && !control_.OutOfTime(); ++steps) {
    const double largest = search.Step(propose);
    if (largest <= target) return search.x();
    if (largest == kInfinity) break;
    if (largest < milestone / 10) {
      milestone = largest;
      steps = 0;
    }
  }
  return std::nullopt;
}

}  // namespace bellman

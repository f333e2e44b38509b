#pragma once

#include <span>

#include "server/linear/system.h"

namespace bellman {

// A dense factorisation by the elimination of Grassmann, Taksar and Heyman. It never subtracts, so
// it stays accurate however long the chain takes to end.
class DenseFactors {
 public:
  explicit DenseFactors(const LinearSystem& system);

  // Replaces the right-hand side by the solution.
  void Solve(std::span<double> x) const;

 private:
  size_t size_;
  Vector factors_;  // by row: multipliers, the pivot, weights
};

}  // namespace bellman

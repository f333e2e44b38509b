#pragma once

#include <cstdint>
#include <optional>

#include "server/analyze/elimination.h"
#include "server/linear/linear_solver.h"

namespace bellman {

// Solves the systems of chains with no discount, which defeat multigrid wherever they drift. It
// uses BiCGSTAB on an incomplete elimination, and LinearSolver from the first time that fails.
// Results are as LinearSolver's.
class ChainSolver {
 public:
  explicit ChainSolver(const Control& control)
      : control_(control),
        fallback_(control, LinearSolver::Stage::kMultigrid, LinearSolver::Stage::kSparseLu) {}

  // From each state, the expected number of moves before the chain leaks.
  std::optional<Vector> Steps(const LinearSystem& chain, double target);

  // The visits to each state that follow `start`, for the transpose of the last chain above.
  std::optional<Vector> Visits(const LinearSystem& transposed, const Vector& start, double target);

 private:
  using Approximation = void (Elimination::*)(Vector&) const;

  std::optional<Vector> Solve(const LinearSystem& system, Approximation approximate,
                              const Vector& right_side, double target);
  std::optional<Vector> Iterate(const LinearSystem& system, Approximation approximate,
                                const Vector& right_side, double target) const;

  const Control& control_;
  std::optional<Elimination> factors_;
  uint64_t granted_ = 0;
  bool fell_back_ = false;
  LinearSolver fallback_;
};

// image = A x
void Multiply(const LinearSystem& system, const Vector& x, Vector& image);

}  // namespace bellman

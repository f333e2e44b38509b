#include "server/linear/linear_solver.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "server/linear/dense.h"
#include "server/linear/krylov.h"
#include "server/linear/multigrid.h"
#include "server/linear/sparse_lu.h"

namespace bellman {
namespace {

constexpr size_t kDirections = 6;

// One solve cannot be trusted to gain more digits than this.
constexpr double kLeastReduction = 1e-13;

bool Finite(const Vector& x) {
  return std::ranges::all_of(x, [](double value) { return std::isfinite(value); });
}

}  // namespace

std::optional<Vector> LinearSolver::Solve(const LinearSystem& system, const Vector& right_side,
                                          double target) {
  if (system.size() <= kDenseSize) {
    method_ = "dense elimination";
    Vector x = right_side;
    DenseFactors(system).Solve(x);
    return Finite(x) ? std::optional(std::move(x)) : std::nullopt;
  }
  reserved_ = reserved_ || control_.TryReserve((60 * system.column.size()) +
                                               (((16 * kDirections) + 120) * system.size()));
  if (!reserved_) return std::nullopt;
  Vector x(system.size(), 0.0);
  Vector residual = right_side;
  target = std::max(target, kLeastReduction * LargestMagnitude(residual));
  while (stage_ != Stage::kSparseLu) {
    const bool reused_groups = !groups_.empty();
    if (Iterate(system, x, residual, target)) return x;
    if (control_.OutOfTime()) return std::nullopt;
    groups_.clear();
    if (reused_groups) continue;
    if (stage_ == last_) return std::nullopt;
    stage_ = stage_ == Stage::kGaussSeidel ? Stage::kMultigrid : Stage::kSparseLu;
  }
  method_ = "sparse LU";
  std::optional<Vector> direct = SolveBySparseLu(system, right_side, control_);
  return direct && Finite(*direct) ? direct : std::nullopt;
}

// Gives up, with x and its residual in step, when a run of steps gains less than a digit.
bool LinearSolver::Iterate(const LinearSystem& system, Vector& x, Vector& residual, double target) {
  const bool multigrid = stage_ == Stage::kMultigrid;
  const int patience = multigrid && groups_.empty() ? 40 : 12;
  method_ = multigrid ? "multigrid" : "Krylov steps";
  Multigrid preconditioner(system, multigrid ? &groups_ : nullptr);
  ConjugateResiduals search(system.size(), kDirections);
  double milestone = kInfinity;
  int total = 0;
  for (int steps = 0; LargestMagnitude(residual) > target; ++steps) {
    if (steps == patience || control_.OutOfTime()) return false;
    preconditioner.Propose(residual, search.Next());
    const double norm2 = search.Take(x, residual);
    ++total;
    if (getenv("TRACE2"))
      fprintf(stderr, "   lin %d %g %g\n", total, std::sqrt(norm2), LargestMagnitude(residual));
    if (!std::isfinite(norm2)) {
      last_ = stage_ = Stage::kSparseLu;
      return false;
    }
    if (norm2 < milestone / 100) {
      milestone = norm2;
      steps = 0;
    }
  }
  return true;
}

}  // namespace bellman

#include "server/linear/linear_solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/linear/dense.h"
#include "server/linear/krylov.h"
#include "server/linear/multigrid.h"
#include "server/linear/renumbering.h"
#include "server/linear/sparse_lu.h"

namespace bellman {
namespace {

constexpr size_t kDirections = 4;

// One solve cannot be trusted to gain more digits than this.
constexpr double kLeastReduction = 1e-13;

bool Finite(const Vector& x) {
  return std::ranges::all_of(x, [](double value) { return std::isfinite(value); });
}

// In a flow the residual must grow on its way down, so seeking the least one stalls.
void TakeWholeSteps(Multigrid& preconditioner, ConjugateResiduals& search, Vector& x,
                    Vector& residual) {
  constexpr int kSteps = 3;
  search.Restart();
  ConjugateResiduals::Direction& direction = search.Next();
  for (int step = 0; step < kSteps; ++step) {
    preconditioner.Propose(residual, direction);
    AddScaled(1, direction.step, x);
    AddScaled(-1, direction.image, residual);
  }
}

}  // namespace

bool LinearSolver::HasMemory(uint64_t bytes) {
  return control_.TryReserveUpTo(bytes, shared_grant_ != nullptr ? *shared_grant_ : own_grant_);
}

std::optional<Vector> LinearSolver::Solve(const LinearSystem& system, const Vector& right_side,
                                          double target) {
  std::optional<Vector> x = Try(system, right_side, target);
  failed_ = !x || !Finite(*x);
  return failed_ ? std::nullopt : std::move(x);
}

std::optional<Vector> LinearSolver::Try(const LinearSystem& system, const Vector& right_side,
                                        double target) {
  if (system.size() <= kDenseSize && stage_ != Stage::kSparseLu) {
    method_ = "dense elimination";
    Vector x = right_side;
    DenseFactors(system).Solve(x);
    return x;
  }
  const uint64_t bytes = (60 * system.column.size()) + (((16 * kDirections) + 120) * system.size());
  if (stage_ != Stage::kSparseLu && !HasMemory(bytes)) return std::nullopt;
  if (!order_) order_ = stage_ == Stage::kSparseLu ? Buffer<uint32_t>() : LocalOrder(system);
  const Buffer<uint32_t>& order = *order_;
  if (order.empty()) return ByStages(system, right_side, target);
  Vector moved(order.size());
  for (size_t i = 0; i < order.size(); ++i) moved[i] = right_side[order[i]];
  const std::optional<Vector> x = ByStages(Renumbered(system, order), moved, target);
  if (!x) return std::nullopt;
  for (size_t i = 0; i < order.size(); ++i) moved[order[i]] = (*x)[i];
  return moved;
}

std::optional<Vector> LinearSolver::ByStages(const LinearSystem& system, const Vector& right_side,
                                             double target) {
  Vector x(system.size(), 0.0);
  Vector residual = right_side;
  target = std::max(target, kLeastReduction * LargestMagnitude(residual));
  while (stage_ != Stage::kSparseLu) {
    const bool reused_groups = !groups_.empty();
    const bool met = Iterate(system, x, residual, target);
    if (!Finite(x) || !Finite(residual)) {
      x.assign(system.size(), 0.0);
      residual = right_side;
    } else if (met) {
      return x;
    }
    if (control_.OutOfTime()) return std::nullopt;
    groups_.clear();
    if (reused_groups) continue;
    if (stage_ == last_) return std::nullopt;
    stage_ = Stage::kSparseLu;
  }
  method_ = "sparse LU";
  return SolveBySparseLu(system, right_side, control_,
                         [&](uint64_t needed) { return HasMemory(needed); });
}

// Gives up, with x and its residual in step, when a run of steps gains less than a digit.
bool LinearSolver::Iterate(const LinearSystem& system, Vector& x, Vector& residual, double target) {
  const int patience = groups_.empty() ? 40 : 12;
  method_ = "multigrid";
  Multigrid preconditioner(system, groups_);
  ConjugateResiduals search(system.size(), kDirections);
  double milestone = kInfinity;
  double last_norm2 = kInfinity;
  int stalls = 0;
  for (int steps = 0; LargestMagnitude(residual) > target; ++steps) {
    if (steps == patience || control_.OutOfTime()) return false;
    preconditioner.Propose(residual, search.Next());
    const double norm2 = search.Take(x, residual);
    if (!std::isfinite(norm2)) return false;
    stalls = norm2 > 0.95 * std::exchange(last_norm2, norm2) ? stalls + 1 : 0;
    if (stalls == 2) {
      TakeWholeSteps(preconditioner, search, x, residual);
      last_norm2 = kInfinity;
    }
    if (norm2 < milestone / 100) {
      milestone = norm2;
      steps = 0;
    }
  }
  return true;
}

}  // namespace bellman

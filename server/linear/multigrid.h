#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/linear/aggregation.h"
#include "server/linear/dense.h"
#include "server/linear/krylov.h"
#include "server/linear/smoother.h"

namespace bellman {

// A preconditioner: aggregation multigrid with Notay's K-cycle. Sweeps remove the local part of an
// error, and ever coarser systems remove the part that spreads slowly.
class Multigrid {
 public:
  // `groups` has the aggregates of each level. They serve for any system of the same size, so they
  // are found if it is empty and reused if not.
  Multigrid(const LinearSystem& system, std::vector<Aggregates>& groups);

  // Proposes a step towards A^-1 residual.
  void Propose(const Vector& residual, ConjugateResiduals::Direction& direction) {
    Cycle(0, residual, direction);
  }

 private:
  struct Level {
    Smoother smoother;
    const Aggregates* groups = nullptr;  // null at the last level
    Vector coarse_residual = {};
    Vector coarse_step = {};
    std::optional<ConjugateResiduals> coarse_search = {};
    int coarse_cycles = 1;
  };

  void AddCoarseLevels(const LinearSystem& system, std::vector<Aggregates>& groups);
  void Cycle(size_t depth, const Vector& residual, ConjugateResiduals::Direction& direction);
  void SolveCoarse(size_t depth);

  std::vector<Level> levels_;
  std::optional<DenseFactors> coarsest_;
};

}  // namespace bellman

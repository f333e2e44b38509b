#include "server/linear/multigrid.h"

#include <algorithm>
#include <utility>

#include "server/base/parallel.h"

namespace bellman {
namespace {

constexpr uint32_t kDenseSize = 100;
constexpr size_t kMostLevels = 24;

}  // namespace

Multigrid::Multigrid(const LinearSystem& system, std::vector<Aggregates>& groups) : levels_(1) {
  Smoother finest;
  ParallelFor(2, [&](size_t task) {
    if (task == 0) return AddCoarseLevels(system, groups);
    finest = Smoother(system);
  });
  levels_[0].smoother = std::move(finest);
}

void Multigrid::AddCoarseLevels(const LinearSystem& system, std::vector<Aggregates>& groups) {
  groups.reserve(kMostLevels);
  LinearSystem coarse;
  const LinearSystem* fine = &system;
  for (size_t depth = 0; depth < kMostLevels; ++depth) {
    if (groups.size() == depth) groups.push_back(Aggregate(*fine));
    const Aggregates& own = groups[depth];
    if (own.count == 0 || own.count > 0.9 * fine->size()) return;
    const size_t fine_entries = fine->column.size() + fine->size();
    coarse = Coarsen(*fine, own);
    fine = &coarse;
    Level& level = levels_.back();
    level.groups = &own;
    level.coarse_residual.resize(size_t{own.count} + 1);
    level.coarse_step.resize(size_t{own.count} + 1);
    if (own.count <= kDenseSize) {
      coarsest_.emplace(coarse);
      return;
    }
    level.coarse_search.emplace(own.count, 2);
    // Two cycles are affordable only where the work shrinks by more than half.
    level.coarse_cycles = 5 * (coarse.column.size() + coarse.size()) < 2 * fine_entries ? 2 : 1;
    levels_.push_back({Smoother(coarse)});
  }
}

void Multigrid::Cycle(size_t depth, const Vector& residual,
                      ConjugateResiduals::Direction& direction) {
  Level& level = levels_[depth];
  Vector& step = direction.step;
  Vector& left = direction.image;  // the residual after the first sweep
  level.smoother.Forward(residual.data(), step.data(),
                         level.groups != nullptr ? left.data() : nullptr);
  if (level.groups != nullptr) {
    std::ranges::fill(level.coarse_residual, 0.0);
    for (size_t row = 0; row < step.size(); ++row) {
      level.coarse_residual[level.groups->of[row]] += left[row];
    }
    SolveCoarse(depth);
    level.coarse_step.back() = 0;
    for (size_t row = 0; row < step.size(); ++row)
      step[row] += level.coarse_step[level.groups->of[row]];
  }
  level.smoother.Backward(residual.data(), step.data(), direction.image.data());
}

void Multigrid::SolveCoarse(size_t depth) {
  Level& level = levels_[depth];
  if (!level.coarse_search) {
    std::swap(level.coarse_step, level.coarse_residual);
    coarsest_->Solve(level.coarse_step);
    return;
  }
  std::ranges::fill(level.coarse_step, 0.0);
  level.coarse_search->Restart();
  for (int cycle = 0; cycle < level.coarse_cycles; ++cycle) {
    Cycle(depth + 1, level.coarse_residual, level.coarse_search->Next());
    level.coarse_search->Take(level.coarse_step, level.coarse_residual);
  }
}

}  // namespace bellman

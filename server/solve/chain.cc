#include "server/solve/chain.h"

#include "server/base/cancellation.h"
#include "server/linear/linear_solver.h"

namespace bellman {
namespace {

std::optional<std::vector<double>> SolveRefined(const LinearSystem& system,
                                                const std::vector<double>& right_side,
                                                const Control& control) {
  constexpr double kPrecision = 1e-11;
  LinearSolver solver(control, LinearSolver::Stage::kGaussSeidel, LinearSolver::Stage::kSparseLu);
  std::vector<double> x(system.size(), 0.0);
  Vector residual(right_side.begin(), right_side.end());
  const double target = kPrecision * LargestMagnitude(right_side);
  for (int round = 0; round < 2 && LargestMagnitude(residual) > target; ++round) {
    const std::optional<Vector> step = solver.Solve(system, residual, target / 2);
    if (!step) return std::nullopt;
    for (uint32_t row = 0; row < system.size(); ++row) x[row] += (*step)[row];
    if (system.size() <= LinearSolver::kDenseSize) break;
    for (uint32_t row = 0; row < system.size(); ++row) {
      residual[row] = right_side[row] - (system.leak[row] * x[row]);
      for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
        residual[row] += system.weight[at] * (x[system.column[at]] - x[row]);
      }
    }
  }
  return x;
}

}  // namespace

std::optional<std::vector<double>> ExpectedTotals(const Mdp& chain, double discount,
                                                  const std::vector<double>& rewards,
                                                  const Control& control) {
  const CancellationScope scope(&control);
  return SolveRefined(ChainSystem(chain, discount), rewards, control);
}

std::optional<std::vector<double>> ExpectedVisits(const Mdp& chain, double discount,
                                                  const std::vector<double>& start,
                                                  const Control& control) {
  const CancellationScope scope(&control);
  return SolveRefined(Transposed(ChainSystem(chain, discount)), start, control);
}

}  // namespace bellman

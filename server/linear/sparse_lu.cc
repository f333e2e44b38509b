#include "server/linear/sparse_lu.h"

#include <Eigen/SparseLU>
#include <vector>

namespace bellman {

std::optional<Vector> SolveBySparseLu(const LinearSystem& system, const Vector& right_side,
                                      const Control& control) {
  if (!control.TryReserve(system.column.size() * 400)) return std::nullopt;
  const auto size = static_cast<int>(system.size());
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(system.column.size() + system.size());
  for (int row = 0; row < size; ++row) {
    entries.emplace_back(row, row, system.Diagonal(row));
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      entries.emplace_back(row, system.column[at], -system.weight[at]);
    }
  }
  Eigen::SparseMatrix<double> matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());
  const Eigen::SparseLU<Eigen::SparseMatrix<double>> factors(matrix);
  if (factors.info() != Eigen::Success) return std::nullopt;
  Vector solution(system.size());
  Eigen::VectorXd::Map(solution.data(), size) =
      factors.solve(Eigen::VectorXd::Map(right_side.data(), size));
  return solution;
}

}  // namespace bellman

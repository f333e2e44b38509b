#include "server/linear/sparse_lu.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseLU>
#include <chrono>
#include <future>
#include <limits>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "server/base/cancellation.h"

namespace bellman {
namespace {

using SparseMatrix = Eigen::SparseMatrix<double>;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic>;

constexpr double kMostOperations = 1e11;
constexpr double kMostFactorEntries = 4e8;  // Eigen counts them in 32 bits
constexpr size_t kQuickEntries = 2000;

// Eigen cannot be interrupted, so large work gets a thread that the caller can leave to finish.
// `work` must own what it uses.
template <typename Work>
auto Abandonably(bool quick, Work work, const Control& control) -> std::optional<decltype(work())> {
  if (quick) return work();
  std::packaged_task task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) {
    control.Poll();
    if (control.OutOfTime()) return std::nullopt;
  }
  return result.get();
}

struct Ordered {
  Permutation order;
  SparseMatrix matrix;
  SparseMatrix pattern;  // of the matrix plus its transpose
};

Ordered OrderForElimination(const LinearSystem& system) {
  const auto size = static_cast<int>(system.size());
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(system.column.size() + system.size());
  for (int row = 0; row < size; ++row) {
    entries.emplace_back(row, row, system.Diagonal(row));
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      entries.emplace_back(row, system.column[at], -system.weight[at]);
    }
  }
  SparseMatrix matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());
  Ordered ordered;
  Eigen::AMDOrdering<int>()(matrix, ordered.order);
  ordered.matrix = ordered.order.inverse() * matrix * ordered.order;
  ordered.pattern = ordered.matrix + SparseMatrix(ordered.matrix.transpose());
  return ordered;
}

// The entries in each factor, at most, by walking the elimination tree; empty past the limits.
std::optional<double> CountFactorEntries(const SparseMatrix& pattern) {
  std::vector<int> parent(pattern.rows(), -1);
  std::vector<int> reached_from(pattern.rows(), -1);
  std::vector<int> height(pattern.rows(), 0);
  double entries = 0;
  double operations = 0;
  for (int row = 0; row < pattern.rows(); ++row) {
    PollCancellation();
    reached_from[row] = row;
    for (SparseMatrix::InnerIterator entry(pattern, row); entry && entry.index() < row; ++entry) {
      for (int node = entry.index(); reached_from[node] != row; node = parent[node]) {
        if (parent[node] < 0) parent[node] = row;
        reached_from[node] = row;
        operations += 4.0 * ++height[node];
        ++entries;
      }
    }
    if (operations > kMostOperations || entries > kMostFactorEntries) return std::nullopt;
  }
  return entries + static_cast<double>(pattern.rows());
}

// The matrix is diagonally dominant, so the diagonal serves as pivots. Empty if one is 0.
Vector FactorAndSolve(const Ordered& ordered, const Vector& right_side) {
  Eigen::SparseLU<SparseMatrix, Eigen::NaturalOrdering<int>> factors;
  factors.isSymmetric(true);
  factors.setPivotThreshold(0);
  factors.compute(ordered.matrix);
  if (factors.info() != Eigen::Success) return {};
  const Eigen::Index size = ordered.matrix.rows();
  const Eigen::VectorXd moved =
      ordered.order.inverse() * Eigen::VectorXd::Map(right_side.data(), size);
  Vector solution(size);
  Eigen::VectorXd::Map(solution.data(), size) =
      ordered.order * Eigen::VectorXd(factors.solve(moved));
  return solution;
}

}  // namespace

std::optional<Vector> SolveBySparseLu(const LinearSystem& system, const Vector& right_side,
                                      const Control& control,
                                      absl::FunctionRef<bool(uint64_t)> has_memory) {
  const size_t entries = system.column.size() + system.size();
  if (entries > kMostFactorEntries / 2 || !has_memory(160 * entries)) return std::nullopt;
  const bool quick = entries < kQuickEntries;
  const auto ordered = Abandonably(
      quick, [system] { return std::make_shared<const Ordered>(OrderForElimination(system)); },
      control);
  if (!ordered) return std::nullopt;
  const std::optional<double> filled = CountFactorEntries((*ordered)->pattern);
  if (!filled ||
      !has_memory((160 * entries) + static_cast<uint64_t>(48 * *filled) + (400 * system.size()))) {
    return std::nullopt;
  }
  std::optional<Vector> solution = Abandonably(
      quick, [own = *ordered, right_side] { return FactorAndSolve(*own, right_side); }, control);
  return solution && solution->size() == system.size() ? solution : std::nullopt;
}

}  // namespace bellman

#include "server/linear/dense.h"

#include <numeric>

namespace bellman {

DenseFactors::DenseFactors(const LinearSystem& system)
    : size_(system.size()), factors_(size_ * size_, 0.0) {
  Vector leak = system.leak;
  for (size_t i = 0; i < size_; ++i) {
    for (uint32_t at = system.begin[i]; at < system.begin[i + 1]; ++at) {
      factors_[(i * size_) + system.column[at]] += system.weight[at];
    }
  }
  for (size_t k = 0; k < size_; ++k) {
    double* pivot_row = &factors_[k * size_];
    pivot_row[k] = std::accumulate(pivot_row + k + 1, pivot_row + size_, leak[k]);
    for (size_t i = k + 1; i < size_; ++i) {
      double* row = &factors_[i * size_];
      if (row[k] == 0) continue;
      const double multiplier = row[k] /= pivot_row[k];
      leak[i] += multiplier * leak[k];
      for (size_t j = k + 1; j < size_; ++j) row[j] += multiplier * pivot_row[j];
    }
  }
}

void DenseFactors::Solve(std::span<double> x) const {
  for (size_t i = 0; i < size_; ++i) {
    const double* row = &factors_[i * size_];
    x[i] = std::transform_reduce(row, row + i, x.data(), x[i]);
  }
  for (size_t i = size_; i-- > 0;) {
    const double* row = &factors_[i * size_];
    x[i] = std::transform_reduce(row + i + 1, row + size_, x.data() + i + 1, x[i]) / row[i];
  }
}

}  // namespace bellman

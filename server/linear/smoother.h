#pragma once

#include <cstdint>

#include "server/linear/system.h"

namespace bellman {

// Gauss-Seidel sweeps for A = D - L - U, arranged so that residuals and products come almost free.
class Smoother {
 public:
  Smoother() = default;
  explicit Smoother(const LinearSystem& system);

  // x = (D - L)^-1 b: a forward sweep from 0.
  void Forward(const double* b, double* x) const;
  // Adds the residual that Forward leaves, U x, to sums[group[row]].
  void AddResidual(const double* x, const uint32_t* group, double* sums) const;
  // A backward sweep on x, which also gives image = A x.
  void Backward(const double* b, double* x, double* image) const;

 private:
  // Weights are divided by the diagonal, which keeps that off the chain from row to row.
  struct Triangle {
    Buffer<uint32_t> begin;
    Buffer<uint32_t> column;
    Vector weight;

    double Dot(size_t row, const double* x, double sum = 0) const {
      for (size_t at = begin[row]; at < begin[row + 1]; ++at) sum += weight[at] * x[column[at]];
      return sum;
    }
    // The nearest column, whose value is the last to be ready, is usually first in the row.
    double DotBackwards(size_t row, const double* x, double sum) const {
      for (size_t at = begin[row + 1]; at-- > begin[row];) sum += weight[at] * x[column[at]];
      return sum;
    }
  };

  Triangle lower_;
  Triangle upper_;
  Vector diagonal_;
  Vector inverse_diagonal_;
};

}  // namespace bellman

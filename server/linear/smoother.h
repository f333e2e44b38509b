#pragma once

#include <cstdint>
#include <vector>

#include "server/linear/system.h"

namespace bellman {

// Gauss-Seidel sweeps for A = D - L - U - C, arranged so that residuals and products come almost
// free. A large system is cut into parts that are swept at once, if few links, C, join them.
class Smoother {
 public:
  Smoother() = default;
  explicit Smoother(const LinearSystem& system);

  // x = (D - L)^-1 b: a forward sweep from 0. `residual`, if set, receives b - A x.
  void Forward(const double* b, double* x, double* residual) const;
  // A backward sweep on x, which also gives image = A x.
  void Backward(const double* b, double* x, double* image);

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
  struct Link {
    uint32_t row;
    uint32_t column;
    double weight;
    double product;  // with x, before a backward sweep
  };
  // Rows and columns count from the part's first, but for those of its links.
  struct Part {
    uint32_t first;
    uint32_t size;
    Triangle lower = {};
    Triangle upper = {};
    Vector diagonal = {};
    Vector inverse_diagonal = {};
    std::vector<Link> links = {};
  };

  static void Fill(const LinearSystem& system, Part& part);
  // Adds scale * C x to `sums`.
  void AddLinks(double scale, const double* x, double* sums) const;

  std::vector<Part> parts_;
};

}  // namespace bellman

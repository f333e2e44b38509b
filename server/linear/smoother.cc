#include "server/linear/smoother.h"

#include "server/base/cancellation.h"

namespace bellman {

Smoother::Smoother(const LinearSystem& system)
    : diagonal_(system.size()), inverse_diagonal_(system.size()) {
  for (Triangle* triangle : {&lower_, &upper_}) {
    triangle->begin.assign(system.begin.size(), 0);
    triangle->column.resize(system.column.size() + 1);
    triangle->weight.resize(system.column.size() + 1);
  }
  uint32_t below = 0;
  uint32_t above = 0;
  for (uint32_t row = 0; row < system.size(); ++row) {
    PollCancellation(row);
    diagonal_[row] = system.Diagonal(row);
    const double inverse = inverse_diagonal_[row] = 1 / diagonal_[row];
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      const uint32_t column = lower_.column[below] = upper_.column[above] = system.column[at];
      lower_.weight[below] = upper_.weight[above] = system.weight[at] * inverse;
      below += static_cast<uint32_t>(column < row);
      above += static_cast<uint32_t>(column > row);
    }
    lower_.begin[row + 1] = below;
    upper_.begin[row + 1] = above;
  }
}

void Smoother::Forward(const double* b, double* x) const {
  PollCancellation();
  for (size_t row = 0; row < inverse_diagonal_.size(); ++row) {
    x[row] = lower_.Dot(row, x, b[row] * inverse_diagonal_[row]);
  }
}

void Smoother::AddResidual(const double* x, const uint32_t* group, double* sums) const {
  PollCancellation();
  for (size_t row = 0; row < diagonal_.size(); ++row) {
    sums[group[row]] += diagonal_[row] * upper_.Dot(row, x);
  }
}

// The sweep makes (D - U) x' = b + L x, so A x' = b + L x - L x'.
void Smoother::Backward(const double* b, double* x, double* image) const {
  PollCancellation();
  for (size_t row = inverse_diagonal_.size(); row-- > 0;) {
    image[row] = lower_.Dot(row, x, b[row] * inverse_diagonal_[row]);
    x[row] = upper_.DotBackwards(row, x, image[row]);
  }
  PollCancellation();
  for (size_t row = 0; row < diagonal_.size(); ++row) {
    image[row] = diagonal_[row] * (image[row] - lower_.Dot(row, x));
  }
}

}  // namespace bellman

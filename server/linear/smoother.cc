#include "server/linear/smoother.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"

namespace bellman {
namespace {

// The most rows that a part has. Each cut slows convergence a little, so their number grows
// only as the square root of the size.
uint32_t PartRows(const LinearSystem& system) {
  constexpr uint32_t kRowStep = 61;
  uint32_t parts = std::bit_floor(static_cast<uint32_t>(std::sqrt(system.size() / 1024.0)));
  for (; parts > 1; parts /= 2) {
    const uint32_t rows = ((system.size() - 1) / parts) + 1;
    uint64_t all = 0;
    uint64_t cut = 0;
    for (uint64_t row = 0; row < system.size(); row += kRowStep) {
      for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at, ++all) {
        cut += system.column[at] / rows != row / rows ? 1 : 0;
      }
    }
    if (cut <= all / 25) return rows;
  }
  return system.size();
}

}  // namespace

Smoother::Smoother(const LinearSystem& system) {
  const uint32_t rows = PartRows(system);
  for (uint32_t first = 0; first < system.size(); first += parts_.back().size) {
    parts_.push_back({first, std::min(rows, system.size() - first)});
  }
  ParallelFor(parts_.size(), [&](size_t part) { Fill(system, parts_[part]); });
}

void Smoother::Fill(const LinearSystem& system, Part& part) {
  const uint32_t* begin = system.begin.data() + part.first;
  size_t lower_size = 0;
  for (uint32_t row = 0; row < part.size; ++row) {
    for (uint32_t at = begin[row]; at < begin[row + 1]; ++at) {
      lower_size += static_cast<size_t>(system.column[at] - part.first < row);
    }
  }
  auto& [first, size, lower, upper, diagonal, inverse_diagonal, links] = part;
  for (Triangle* triangle : {&lower, &upper}) {
    const size_t entries = triangle == &lower ? lower_size : begin[size] - begin[0] - lower_size;
    triangle->begin.assign(size_t{size} + 1, 0);
    triangle->column.resize(entries + 1);
    triangle->weight.resize(entries + 1);
  }
  diagonal.resize(size);
  inverse_diagonal.resize(size);
  uint32_t below = 0;
  uint32_t above = 0;
  for (uint32_t row = 0; row < size; ++row) {
    PollCancellation(row);
    diagonal[row] = system.Diagonal(first + row);
    const double inverse = inverse_diagonal[row] = 1 / diagonal[row];
    for (uint32_t at = begin[row]; at < begin[row + 1]; ++at) {
      const uint32_t column = system.column[at] - first;
      if (column >= size) {
        links.push_back({first + row, system.column[at], system.weight[at], 0});
        continue;
      }
      lower.column[below] = upper.column[above] = column;
      lower.weight[below] = upper.weight[above] = system.weight[at] * inverse;
      below += static_cast<uint32_t>(column < row);
      above += static_cast<uint32_t>(column > row);
    }
    lower.begin[row + 1] = below;
    upper.begin[row + 1] = above;
  }
}

void Smoother::AddLinks(double scale, const double* x, double* sums) const {
  for (const Part& part : parts_) {
    for (const Link& link : part.links) sums[link.row] += scale * link.weight * x[link.column];
  }
}

// The sweep leaves the residual (U + C) x.
void Smoother::Forward(const double* b, double* x, double* residual) const {
  ParallelFor(parts_.size(), [&](size_t index) {
    const Part& part = parts_[index];
    double* own = x + part.first;
    const double* right = b + part.first;
    for (size_t row = 0; row < part.size; ++row) {
      own[row] = part.lower.Dot(row, own, right[row] * part.inverse_diagonal[row]);
    }
    if (residual == nullptr) return;
    PollCancellation();
    double* left = residual + part.first;
    for (size_t row = 0; row < part.size; ++row) {
      left[row] = part.diagonal[row] * part.upper.Dot(row, own);
    }
  });
  if (residual != nullptr) AddLinks(1, x, residual);
}

// The sweep makes (D - U) x' = b + (L + C) x, so A x' = b + (L + C) x - (L + C) x'.
void Smoother::Backward(const double* b, double* x, double* image) {
  for (Part& part : parts_) {
    for (Link& link : part.links) link.product = link.weight * x[link.column];
  }
  ParallelFor(parts_.size(), [&](size_t index) {
    const Part& part = parts_[index];
    double* own = x + part.first;
    double* sums = image + part.first;
    std::copy_n(b + part.first, part.size, sums);
    for (const Link& link : part.links) image[link.row] += link.product;
    for (size_t row = part.size; row-- > 0;) {
      sums[row] = part.lower.Dot(row, own, sums[row] * part.inverse_diagonal[row]);
      own[row] = part.upper.DotBackwards(row, own, sums[row]);
    }
    PollCancellation();
    for (size_t row = 0; row < part.size; ++row) {
      sums[row] = part.diagonal[row] * (sums[row] - part.lower.Dot(row, own));
    }
  });
  AddLinks(-1, x, image);
}

}  // namespace bellman

#pragma once

#include <cstdint>
#include <numeric>

#include "server/linear/vectors.h"
#include "server/model/mdp.h"

namespace bellman {

// The matrix A = diag(leak + row sums of W) - W, for weights W >= 0 off the diagonal. Keeping the
// leak apart spares the subtraction 1 - p that would lose a small chance of ending.
struct LinearSystem {
  Buffer<uint32_t> begin = Buffer<uint32_t>(1, 0);
  Buffer<uint32_t> column;  // may repeat within a row
  Vector weight;
  Vector leak;

  uint32_t size() const { return static_cast<uint32_t>(leak.size()); }
  double Diagonal(uint32_t row) const {
    return std::accumulate(weight.data() + begin[row], weight.data() + begin[row + 1], leak[row]);
  }
  void EndRow(double row_leak) {
    begin.push_back(static_cast<uint32_t>(column.size()));
    leak.push_back(row_leak);
  }
};

// I - discount * Q, where Q is a chain's matrix between non-terminal states. A terminal state has
// the row of the identity.
LinearSystem ChainSystem(const Mdp& chain, double discount);

LinearSystem Transposed(const LinearSystem& system);

}  // namespace bellman

#pragma once

#include <cstddef>
#include <vector>

#include "server/linear/system.h"

namespace bellman {

// The generalised conjugate residual method, which allows a different preconditioner each step.
// The caller proposes directions; this takes the combination with the least residual.
class ConjugateResiduals {
 public:
  struct Direction {
    Vector step;
    Vector image;  // the matrix times `step`
    double image_norm2 = 0;
  };

  // Each new direction is made orthogonal to the last `memory` - 1.
  ConjugateResiduals(size_t size, size_t memory) : size_(size), directions_(memory) {}

  void Restart() { taken_ = 0; }
  // The place for the caller to write the next direction.
  Direction& Next();
  // Moves along that direction. Returns the squared norm of the new residual.
  double Take(Vector& x, Vector& residual);

 private:
  size_t size_;
  std::vector<Direction> directions_;
  size_t taken_ = 0;
};

}  // namespace bellman

#include "server/linear/krylov.h"

#include <algorithm>

namespace bellman {

ConjugateResiduals::Direction& ConjugateResiduals::Next() {
  Direction& direction = directions_[taken_ % directions_.size()];
  direction.step.resize(size_);
  direction.image.resize(size_);
  return direction;
}

double ConjugateResiduals::Take(Vector& x, Vector& residual) {
  Direction& fresh = Next();
  for (size_t age = std::min(taken_, directions_.size() - 1); age > 0; --age) {
    const Direction& old = directions_[(taken_ - age) % directions_.size()];
    const double overlap = Dot(fresh.image, old.image) / old.image_norm2;
    AddScaled(-overlap, old.step, fresh.step);
    AddScaled(-overlap, old.image, fresh.image);
  }
  fresh.image_norm2 = Dot(fresh.image, fresh.image);
  const std::span own(residual.data(), size_);
  if (fresh.image_norm2 > 0) {
    const double length = Dot(own, fresh.image) / fresh.image_norm2;
    AddScaled(length, fresh.step, x);
    AddScaled(-length, fresh.image, own);
    ++taken_;
  }
  return Dot(own, own);
}

}  // namespace bellman

#include "server/linear/krylov.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/linear/krylov.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bellman::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double Dot(const double* a, const double* b, size_t size) {
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  auto even = hn::Zero(d);
  auto odd = hn::Zero(d);
  size_t i = 0;
  for (; i + (2 * lanes) <= size; i += 2 * lanes) {
    even = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), even);
    odd = hn::MulAdd(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), odd);
  }
  double sum = hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

void AddScaled(double scale, const double* HWY_RESTRICT from, double* HWY_RESTRICT to,
               size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] += scale * from[i];
}

}  // namespace bellman::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bellman {

HWY_EXPORT(Dot);
HWY_EXPORT(AddScaled);

ConjugateResiduals::Direction& ConjugateResiduals::Next() {
  Direction& direction = directions_[taken_ % directions_.size()];
  direction.step.resize(size_);
  direction.image.resize(size_);
  return direction;
}

double ConjugateResiduals::Take(Vector& x, Vector& residual) {
  const auto dot = [&](const Vector& a, const Vector& b) {
    return HWY_DYNAMIC_DISPATCH(Dot)(a.data(), b.data(), size_);
  };
  const auto add = [&](double scale, const Vector& from, Vector& to) {
    HWY_DYNAMIC_DISPATCH(AddScaled)(scale, from.data(), to.data(), size_);
  };
  Direction& fresh = Next();
  for (size_t age = std::min(taken_, directions_.size() - 1); age > 0; --age) {
    const Direction& old = directions_[(taken_ - age) % directions_.size()];
    const double overlap = dot(fresh.image, old.image) / old.image_norm2;
    add(-overlap, old.step, fresh.step);
    add(-overlap, old.image, fresh.image);
  }
  fresh.image_norm2 = dot(fresh.image, fresh.image);
  if (fresh.image_norm2 > 0) {
    const double length = dot(residual, fresh.image) / fresh.image_norm2;
    add(length, fresh.step, x);
    add(-length, fresh.image, residual);
    ++taken_;
  }
  return dot(residual, residual);
}

}  // namespace bellman
#endif

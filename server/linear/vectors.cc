#include "server/linear/vectors.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/base/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/linear/vectors.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bellman::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double DotPiece(const double* a, const double* b, size_t size) {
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

void CombinePiece(double keep, double* HWY_RESTRICT to, double scale,
                  const double* HWY_RESTRICT from, size_t size) {
  for (size_t i = 0; i < size; ++i) to[i] = (keep * to[i]) + (scale * from[i]);
}

double LargestOfPiece(const double* x, size_t size) {
  const hn::ScalableTag<double> d;
  auto lanes = hn::Zero(d);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= size; i += hn::Lanes(d)) {
    lanes = hn::Max(lanes, hn::Abs(hn::LoadU(d, x + i)));
  }
  double largest = hn::GetLane(hn::MaxOfLanes(d, lanes));
  for (; i < size; ++i) largest = std::max(largest, std::abs(x[i]));
  return largest;
}

}  // namespace bellman::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bellman {
namespace {

HWY_EXPORT(DotPiece);
HWY_EXPORT(CombinePiece);
HWY_EXPORT(LargestOfPiece);

// Shorter vectors sit in one core's cache, where a second core would only fetch them away.
constexpr size_t kPiece = size_t{1} << 17;

template <typename Reduce>
absl::InlinedVector<double, 8> OfEachPiece(size_t size, const Reduce& reduce) {
  absl::InlinedVector<double, 8> results((size / kPiece) + 1, 0.0);
  ParallelRanges(size, kPiece, [&](size_t first, size_t last) {
    results[first / kPiece] = reduce(first, last - first);
  });
  return results;
}

}  // namespace

double Dot(std::span<const double> a, std::span<const double> b) {
  const auto sums = OfEachPiece(a.size(), [&](size_t first, size_t size) {
    return HWY_DYNAMIC_DISPATCH(DotPiece)(&a[first], &b[first], size);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void Combine(double keep, std::span<double> to, double scale, std::span<const double> from) {
  ParallelRanges(from.size(), kPiece, [&](size_t first, size_t last) {
    HWY_DYNAMIC_DISPATCH(CombinePiece)(keep, &to[first], scale, &from[first], last - first);
  });
}

double LargestMagnitude(std::span<const double> x) {
  return std::ranges::max(OfEachPiece(x.size(), [&](size_t first, size_t size) {
    return HWY_DYNAMIC_DISPATCH(LargestOfPiece)(&x[first], size);
  }));
}

}  // namespace bellman
#endif

#include "server/linear/multiply.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/linear/multiply.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bellman::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The processor's own prefetcher falls behind while other loads miss the cache.
template <typename T>
HWY_INLINE void Prefetch(const T* entries, size_t count) {
  constexpr size_t kEntriesAhead = 512;
  for (size_t i = 0; i < count; i += 64 / sizeof(T)) {
    __builtin_prefetch(entries + i + kEntriesAhead);
  }
}

// Rows of consecutive states need no indices and no gathers.
void MultiplyRuns(const Rows& rows, uint32_t first, uint32_t last, const double* HWY_RESTRICT x,
                  double* HWY_RESTRICT products) {
  const hn::CappedTag<double, kVectorPadding> d;
  const size_t lanes = hn::Lanes(d);
  for (uint32_t row = first; row < last; ++row) {
    const double* weight = rows.probability.data() + rows.begin[row];
    const double* value = x + rows.run_start[row];
    const size_t size = rows.begin[row + 1] - rows.begin[row];
    auto sum = hn::Zero(d);
    size_t i = 0;
    for (; i + lanes < size; i += lanes) {
      Prefetch(weight + i, 1);
      sum = hn::MulAdd(hn::LoadU(d, weight + i), hn::LoadU(d, value + i), sum);
    }
    const auto tail = hn::Mul(hn::LoadU(d, weight + i), hn::LoadU(d, value + i));
    sum = hn::Add(sum, hn::IfThenElseZero(hn::FirstN(d, size - i), tail));
    products[row - first] = hn::GetLane(hn::SumOfLanes(d, sum));
  }
}

// Scattered entries go by plain loads, which are as fast as gathers or faster.
HWY_INLINE double RowDot(const StateId* next, const double* weight, size_t size, const double* x) {
  double even = 0;
  double odd = 0;
  size_t i = 0;
#pragma GCC unroll 6
  for (; i + 1 < size; i += 2) {
    even += weight[i] * x[next[i]];
    odd += weight[i + 1] * x[next[i + 1]];
  }
  if (i < size) even += weight[i] * x[next[i]];
  return even + odd;
}

// The same with no branch on the size: entries past it, up to kSlots, are read and masked out.
template <uint32_t kSlots>
HWY_INLINE double RaggedDot(const StateId* next, const double* weight, size_t size,
                            const double* x) {
  std::array<double, 2> sums = {weight[0] * x[next[0]], 0};
#pragma GCC unroll 12
  for (size_t i = 1; i < kSlots; ++i) {
    const uint64_t mask = -static_cast<uint64_t>(i < size);
    sums[i % 2] += weight[i] * std::bit_cast<double>(std::bit_cast<uint64_t>(x[next[i]]) & mask);
  }
  return sums[0] + sums[1];
}

// Most rows of a block are about as long as its longest; at kUsual entries the loop unrolls.
template <uint32_t kUsual>
void MultiplyScattered(const Rows& rows, uint32_t first, uint32_t last,
                       const double* HWY_RESTRICT x, double* HWY_RESTRICT products) {
  if constexpr (kUsual > 0) {
    if (rows.longest != kUsual) {
      return MultiplyScattered<kUsual - 1>(rows, first, last, x, products);
    }
  }
  const uint32_t* begin = rows.begin.data();
  const StateId* next = rows.next.data();
  const double* weight = rows.probability.data();
  if (kUsual > 1 && 25 * ((size_t{kUsual} * rows.size()) - rows.entry_count()) > rows.size()) {
    for (size_t row = first, at = begin[first]; row < last; at = begin[++row]) {
      Prefetch(next + at, kUsual);
      Prefetch(weight + at, kUsual);
      products[row - first] = RaggedDot<kUsual>(next + at, weight + at, begin[row + 1] - at, x);
    }
    return;
  }
  for (size_t row = first, at = begin[first]; row < last; at = begin[++row]) {
    const size_t size = begin[row + 1] - at;
    Prefetch(next + at, kUsual > 0 ? kUsual : std::min<size_t>(size, 256));
    Prefetch(weight + at, kUsual > 0 ? kUsual : std::min<size_t>(size, 256));
    products[row - first] = HWY_LIKELY(size == kUsual) ? RowDot(next + at, weight + at, kUsual, x)
                                                       : RowDot(next + at, weight + at, size, x);
  }
}

void Multiply(const Rows& rows, uint32_t first, uint32_t last, const double* x, double* products) {
  if (rows.longest > 4 && !rows.run_start.empty()) {
    MultiplyRuns(rows, first, last, x, products);
  } else {
    MultiplyScattered<12>(rows, first, last, x, products);
  }
}

}  // namespace bellman::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bellman {

HWY_EXPORT(Multiply);

void MultiplyRows(const Rows& rows, uint32_t first, uint32_t last, const double* x,
                  double* products) {
  HWY_DYNAMIC_DISPATCH(Multiply)(rows, first, last, x, products);
}

}  // namespace bellman
#endif

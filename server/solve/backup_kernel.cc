#include "server/solve/backup_kernel.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/linear/multiply.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/solve/backup_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bellman::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, kVectorPadding>;

// In pieces, so that the rewards and the next rows' offsets arrive while the entries do.
HWY_INLINE void MultiplyOwnRows(const Rows& rows, uint32_t first, uint32_t count,
                                const double* values, const double* reward, double* products) {
  constexpr size_t kPiece = 128;
  for (size_t done = 0; done < count; done += kPiece) {
    const size_t size = std::min(kPiece, count - done);
    const auto row = static_cast<uint32_t>(first + done);
    for (size_t i = 0; i < size; i += 8) __builtin_prefetch(reward + done + i);
    for (size_t i = 0; i < size; i += 16)
      __builtin_prefetch(rows.begin.data() + row + i + (2 * kPiece));
    MultiplyRows(rows, row, row + size, values, products + done);
  }
}

// Turns expected next values into Q values.
HWY_INLINE void AddRewards(const Problem& problem, const double* reward, const double* expected,
                           size_t count, double* q) {
  const Tag d;
  const auto discount = hn::Set(d, problem.discount);
  const auto sign = hn::Set(d, problem.sign);
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto paid = hn::Mul(sign, hn::LoadU(d, reward + i));
    hn::StoreU(hn::MulAdd(discount, hn::LoadU(d, expected + i), paid), d, q + i);
  }
  const hn::CappedTag<double, 1> one;  // the same arithmetic, so that equal choices tie exactly
  for (; i < count; ++i) {
    q[i] = hn::GetLane(hn::MulAdd(hn::Set(one, problem.discount), hn::Set(one, expected[i]),
                                  hn::Set(one, problem.sign * reward[i])));
  }
}

HWY_INLINE double Largest(const double* q, size_t count) {
  if (count <= 4) {
    const size_t last = count - 1;
    return std::max(std::max(q[0], q[last]), std::max(q[last / 2], q[count / 2]));
  }
  const Tag d;
  const auto nothing = hn::Set(d, -kInfinity);
  auto largest = nothing;
  size_t i = 0;
  for (; i + hn::Lanes(d) < count; i += hn::Lanes(d))
    largest = hn::Max(largest, hn::LoadU(d, q + i));
  largest =
      hn::Max(largest, hn::IfThenElse(hn::FirstN(d, count - i), hn::LoadU(d, q + i), nothing));
  return hn::GetLane(hn::MaxOfLanes(d, largest));
}

HWY_INLINE int32_t FirstAtLeast(const double* q, size_t count, double enough) {
  const Tag d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const intptr_t lane = hn::FindFirstTrue(d, hn::Ge(hn::LoadU(d, q + i), hn::Set(d, enough)));
    if (lane >= 0) return static_cast<int32_t>(std::min(i + lane, count - 1));
  }
  return 0;
}

// Takes each state's best Q value. Returns how many states switched choice.
template <bool kChoose>
HWY_INLINE uint64_t Maximize(const uint32_t* begin, size_t states, const double* q,
                             const double* values, double* HWY_RESTRICT backed,
                             int32_t* HWY_RESTRICT choice, double slack, double relative_slack) {
  uint64_t switched = 0;
  for (size_t state = 0; state < states; ++state) {
    const uint32_t count = begin[state + 1] - begin[state];
    if (HWY_UNLIKELY(count == 0)) {
      backed[state] = values[state];
      continue;
    }
    const double best = backed[state] = Largest(q, count);
    if constexpr (kChoose) {
      const int32_t held = choice[state];
      const double enough = best - slack - (relative_slack * std::abs(best));
      if (held < 0 || q[held] < enough) {
        choice[state] = FirstAtLeast(q, count, enough);
        ++switched;
      }
    }
    q += count;
  }
  return switched;
}

HWY_INLINE void WriteGaps(const uint32_t* begin, size_t states, const double* q,
                          const double* backed, float* HWY_RESTRICT gaps) {
  for (size_t state = 0; state < states; ++state) {
    for (size_t i = begin[state] - begin[0]; i < begin[state + 1] - begin[0]; ++i) {
      gaps[i] = static_cast<float>(backed[state] - q[i]);
    }
  }
}

HWY_INLINE Change Compare(const double* values, const double* backed, size_t states) {
  const Tag d;
  auto lowest = hn::Set(d, kInfinity);
  auto highest = hn::Set(d, -kInfinity);
  auto magnitude = hn::Zero(d);
  auto invalid = hn::Zero(d);  // becomes NaN on meeting anything that is not finite
  for (size_t i = 0; i < states; i += hn::Lanes(d)) {
    const auto own = hn::FirstN(d, states - i);
    const auto before = hn::MaskedLoad(own, d, values + i);
    const auto after = hn::MaskedLoad(own, d, backed + i);
    const auto change = hn::Sub(after, before);
    lowest = hn::IfThenElse(own, hn::Min(lowest, change), lowest);
    highest = hn::IfThenElse(own, hn::Max(highest, change), highest);
    magnitude = hn::Max(magnitude, hn::Max(hn::Abs(before), hn::Abs(after)));
    invalid = hn::MulAdd(change, hn::Zero(d), invalid);
  }
  if (std::isnan(hn::GetLane(hn::SumOfLanes(d, invalid))))
    return {-kInfinity, kInfinity, kInfinity};
  return {hn::GetLane(hn::MinOfLanes(d, lowest)), hn::GetLane(hn::MaxOfLanes(d, highest)),
          hn::GetLane(hn::MaxOfLanes(d, magnitude))};
}

Change Tile(const Problem& problem, const Backup::Tile& tile, const double* values,
            const double* shared_products, double* backed, const BackupOptions& options) {
  const Block& block = problem.mdp.blocks()[BlockOf(tile.first)];
  const uint32_t* begin = block.moves->choice_begin.data() + InBlock(tile.first);
  const uint32_t first_choice = begin[0];
  const uint32_t count = begin[tile.states] - first_choice;

  const double* reward = block.rewards->reward.data() + first_choice;
  std::array<double, Backup::kTileChoices + kVectorPadding> near;
  Buffer<double> far(count > Backup::kTileChoices ? size_t{count} + kVectorPadding : 0);
  double* q = far.empty() ? near.data() : far.data();
  if (options.values_are_zero) {
    std::fill_n(q, count, 0.0);
  } else if (block.moves->shared_row.empty()) {
    MultiplyOwnRows(block.moves->rows, first_choice, count, values, reward, q);
  } else {
    const uint32_t* row = block.moves->shared_row.data() + first_choice;
    for (size_t i = 0; i < count; ++i) q[i] = shared_products[row[i]];
  }
  std::fill_n(q + count, kVectorPadding, 0.0);

  values += tile.first;
  backed += tile.first;
  uint64_t switched = 0;
  if (options.choice != nullptr) {
    AddRewards(problem, reward, q, count, q);
    switched =
        Maximize<true>(begin, tile.states, q, values, backed, options.choice->data() + tile.first,
                       options.slack, options.relative_slack);
  } else if (tile.one_choice_each && options.gaps == nullptr) {
    AddRewards(problem, reward, q, count, backed);
  } else {
    AddRewards(problem, reward, q, count, q);
    Maximize<false>(begin, tile.states, q, values, backed, nullptr, 0, 0);
  }
  if (options.gaps != nullptr) {
    WriteGaps(begin, tile.states, q, backed,
              options.gaps->data() + problem.mdp.first_choice(tile.first));
  }
  Change change = Compare(values, backed, tile.states);
  change.switched = switched;
  return change;
}

}  // namespace bellman::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bellman {

HWY_EXPORT(Tile);

Change BackUpTile(const Problem& problem, const Backup::Tile& tile, const double* values,
                  const double* shared_products, double* backed, const BackupOptions& options) {
  return HWY_DYNAMIC_DISPATCH(Tile)(problem, tile, values, shared_products, backed, options);
}

}  // namespace bellman
#endif

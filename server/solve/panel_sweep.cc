#include <algorithm>
#include <cmath>

#include "server/base/control.h"
#include "server/solve/panel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/solve/panel_sweep.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bellman::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

Panel::Movement SweepGroups(std::span<const Panel::Group> groups, const uint32_t* positions,
                            const Panel::Lanes* weights, const double* x, double* own) {
  const hn::CappedTag<double, Panel::kLanes> d;
  double largest = 0;
  double sum = 0;
  auto best = hn::Set(d, -kInfinity);
  for (const Panel::Group& group : groups) {
    for (size_t lane = 0; lane < Panel::kLanes; lane += hn::Lanes(d)) {
      auto q = hn::LoadU(d, &group.constant[lane]);
      for (size_t slot = 0; slot < group.slots; slot += 4) {
        const auto weight = [&](size_t i)
                                HWY_ATTR { return hn::LoadU(d, &weights[slot + i][lane]); };
        const auto value = [&](size_t i) HWY_ATTR { return hn::Set(d, x[positions[slot + i]]); };
        const auto left = hn::MulAdd(weight(0), value(0), hn::Mul(weight(1), value(1)));
        const auto right = hn::MulAdd(weight(2), value(2), hn::Mul(weight(3), value(3)));
        q = hn::Add(q, hn::Add(left, right));
      }
      best = hn::Max(best, q);
    }
    positions += group.slots;
    weights += group.slots;
    if (!group.ends_state) continue;
    const double value = hn::GetLane(hn::MaxOfLanes(d, best));
    largest = std::max(largest, std::abs(value - *own));
    sum += value - *own;
    *own++ = value;
    best = hn::Set(d, -kInfinity);
  }
  return {largest, sum};
}

}  // namespace bellman::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bellman {

HWY_EXPORT(SweepGroups);

Panel::Movement Panel::Sweep(Mark from, Mark to, double* x, uint32_t first) const {
  return HWY_DYNAMIC_DISPATCH(SweepGroups)({groups_.data() + from.group, to.group - from.group},
                                           position_.data() + from.slot, weight_.data() + from.slot,
                                           x, x + first);
}

}  // namespace bellman
#endif

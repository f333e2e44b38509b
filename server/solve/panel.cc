#include "server/solve/panel.h"

#include <algorithm>
#include <cmath>

#include "server/base/control.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/solve/panel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bellman::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

Panel::Movement SweepGroups(std::span<const Panel::Group> groups, const Panel::Square* squares,
                            const double* x, double* own) {
  const hn::CappedTag<double, Panel::kLanes> d;
  Panel::Movement movement;
  auto best = hn::Set(d, -kInfinity);
  for (const Panel::Group& group : groups) {
    for (size_t lane = 0; lane < Panel::kLanes; lane += hn::Lanes(d)) {
      auto q = hn::LoadU(d, &group.constant[lane]);
      for (const Panel::Square& square : std::span(squares, group.squares)) {
        const auto weight = [&](size_t i)
                                HWY_ATTR { return hn::LoadU(d, &square.weight[i][lane]); };
        const auto value = [&](size_t i) HWY_ATTR { return hn::Set(d, x[square.position[i]]); };
        const auto left = hn::MulAdd(weight(0), value(0), hn::Mul(weight(1), value(1)));
        const auto right = hn::MulAdd(weight(2), value(2), hn::Mul(weight(3), value(3)));
        q = hn::Add(q, hn::Add(left, right));
      }
      best = hn::Max(best, q);
    }
    squares += group.squares;
    if (!group.ends_state) continue;
    const double value = hn::GetLane(hn::MaxOfLanes(d, best));
    movement.largest = std::max(movement.largest, std::abs(value - *own));
    movement.sum += value - *own;
    *own++ = value;
    best = hn::Set(d, -kInfinity);
  }
  return movement;
}

}  // namespace bellman::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bellman {

HWY_EXPORT(SweepGroups);

Panel::Movement Panel::Sweep(double* x, uint32_t first) const {
  return HWY_DYNAMIC_DISPATCH(SweepGroups)(groups_, squares_.data(), x, x + first);
}

void Panel::Assign(const Problem& problem, std::span<const StateId> states,
                   const Unknowns& unknowns, const Values& known) {
  groups_.clear();
  squares_.clear();
  for (const StateId state : states) {
    const Choices choices = problem.mdp.choices(state);
    if (choices.empty()) {
      groups_.push_back({{known[state], -kInfinity, -kInfinity, -kInfinity}, 0, true});
    }
    for (uint32_t first = 0; first < choices.size(); first += kLanes) {
      AddGroup(problem, state, choices, first, unknowns, known);
    }
  }
}

void Panel::AddGroup(const Problem& problem, StateId state, const Choices& choices, uint32_t first,
                     const Unknowns& unknowns, const Values& known) {
  Group group{
      {-kInfinity, -kInfinity, -kInfinity, -kInfinity}, 0, first + kLanes >= choices.size()};
  const auto first_slot = static_cast<uint32_t>(squares_.size() * kLanes);
  uint32_t slots = first_slot;
  for (uint32_t lane = 0; lane < std::min(kLanes, choices.size() - first); ++lane) {
    const Row row = choices.row(first + lane);
    double moving = 0;
    for (uint32_t i = 0; i < row.size; ++i) moving += row.next[i] == state ? 0 : row.probability[i];
    const double leaving = (1 - problem.discount) + (problem.discount * moving);
    if (leaving == 0) continue;  // a loop that never ends loses without limit
    const double scale = problem.discount / leaving;
    double constant = problem.sign * choices.reward(first + lane) / leaving;
    for (uint32_t i = 0; i < row.size; ++i) {
      if (row.next[i] == state) continue;
      const uint32_t position = unknowns.position[row.next[i]] - unknowns.first;
      if (position >= unknowns.count) {
        constant += scale * row.probability[i] * known[row.next[i]];
        continue;
      }
      uint32_t& slot = recent_slot_[position % recent_slot_.size()];
      if (slot < first_slot || slot >= slots ||
          squares_[slot / kLanes].position[slot % kLanes] != position) {
        if (slots % kLanes == 0) squares_.push_back({{position, position, position, position}, {}});
        slot = slots++;
        squares_.back().position[slot % kLanes] = position;
      }
      squares_[slot / kLanes].weight[slot % kLanes][lane] += scale * row.probability[i];
    }
    group.constant[lane] = constant;
  }
  group.squares = static_cast<uint32_t>(squares_.size() - (first_slot / kLanes));
  groups_.push_back(group);
}

}  // namespace bellman
#endif

#include "server/solve/ordered_sweeps.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <utility>

#include "server/base/cancellation.h"
#include "server/graph/components.h"
#include "server/solve/panel.h"

namespace bellman {
namespace {

constexpr uint32_t kStrip = SweepPlan::kStripStates;

class OrderedSweeper {
 public:
  OrderedSweeper(Iterate& iterate, SweepPlan& plan, double target)
      : problem_(iterate.problem()),
        values_(iterate.mutable_values()),
        plan_(plan),
        threshold_(target / 2),
        x_(plan.order.size()),
        strips_(plan.readers.size()) {
    for (size_t i = 0; i < x_.size(); ++i) x_[i] = values_[plan.order[i]];
  }

  bool Solve(std::span<const StateId> changed, Run& run) {
    for (const StateId state : changed) Wake(plan_.position[state] / kStrip);
    uint32_t front = 0;
    uint64_t sweeps = 0;
    bool affordable = true;
    while (!awake_.empty() && affordable && !run.stopped()) {
      front = std::max(front, *awake_.begin()) + kStripsPerSweep;
      double largest = 0;
      for (auto strip = awake_.begin(); strip != awake_.end() && *strip < front;) {
        largest = std::max(largest, Sweep(*strip, sweeps));
        strip = strips_[*strip].awake ? std::next(strip) : awake_.erase(strip);
      }
      run.Step({.largest_change = largest,
                .fraction = std::min(
                    1.0, static_cast<double>(front) / static_cast<double>(strips_.size()))});
      affordable = work_ < kSweepsEach * (visited_ + 8) && std::isfinite(largest);
      if (++sweeps % kIdleSweeps == 0) ReleaseIdle(sweeps);
    }
    if (static const bool trace = getenv("TRACE"); trace)
      fprintf(stderr, "work %lu visited %lu builds %lu sweeps %lu\n", work_, visited_, builds_,
              sweeps);
    if (std::ranges::all_of(x_, [](double value) { return std::isfinite(value); })) {
      for (size_t i = 0; i < x_.size(); ++i) values_[plan_.order[i]] = x_[i];
    }
    return awake_.empty();
  }

 private:
  static constexpr uint32_t kStripsPerSweep = 4;
  static constexpr uint64_t kSweepsEach = 150;
  static constexpr uint64_t kIdleSweeps = 16;

  struct Strip {
    std::unique_ptr<Panel> panel;
    double unannounced = 0;  // movement that its readers have not been woken for
    uint64_t last_sweep = 0;
    bool awake = false;
    bool visited = false;
  };

  void Wake(uint32_t strip) {
    if (!std::exchange(strips_[strip].awake, true)) awake_.insert(strip);
  }

  void Load(uint32_t index) {
    ++builds_;
    Strip& strip = strips_[index];
    if (spare_.empty()) spare_.push_back(std::make_unique<Panel>());
    strip.panel = std::move(spare_.back());
    spare_.pop_back();
    loaded_.push_back(index);
    const auto states = std::span(plan_.order).subspan(size_t{index} * kStrip);
    strip.panel->Assign(problem_, states.first(std::min<size_t>(kStrip, states.size())),
                        {plan_.position.data(), 0, static_cast<uint32_t>(x_.size())}, values_);
    if (std::exchange(strip.visited, true)) return;
    ++visited_;
    for (const Panel::Square& square : strip.panel->squares()) {
      for (const uint32_t position : square.position) {
        std::vector<uint32_t>& readers = plan_.readers[position / kStrip];
        if (!readers.empty() && readers.back() == index) continue;
        std::erase(readers, index);
        readers.push_back(index);
      }
    }
  }

  double Sweep(uint32_t index, uint64_t sweep) {
    PollCancellation();
    Strip& strip = strips_[index];
    if (!strip.panel) Load(index);
    ++work_;
    const double moved = strip.panel->Sweep(x_.data(), index * kStrip).largest;
    strip.last_sweep = sweep;
    strip.unannounced += moved;
    const double noise = 4 * kUnitRoundoff * std::abs(x_[size_t{index} * kStrip]);
    strip.awake = strip.unannounced > std::max(threshold_, noise);
    if (strip.awake) {
      strip.unannounced = 0;
      for (const uint32_t reader : plan_.readers[index]) Wake(reader);
    }
    return moved;
  }

  // Reusing the panels of strips left behind keeps the copy small, and in cache.
  void ReleaseIdle(uint64_t sweep) {
    std::erase_if(loaded_, [&](uint32_t index) {
      if (strips_[index].last_sweep + kIdleSweeps > sweep) return false;
      spare_.push_back(std::move(strips_[index].panel));
      return true;
    });
  }

  const Problem& problem_;
  Values& values_;
  SweepPlan& plan_;
  double threshold_;
  Buffer<double> x_;  // the values, in the plan's order
  std::vector<Strip> strips_;
  std::set<uint32_t> awake_;
  std::vector<uint32_t> loaded_;
  std::vector<std::unique_ptr<Panel>> spare_;
  uint64_t work_ = 0;
  uint64_t visited_ = 0;
  uint64_t builds_ = 0;
};

}  // namespace

SweepPlan::SweepPlan(std::vector<StateId> first_states, StateId state_count)
    : order(std::move(first_states)),
      position(size_t{state_count} + 1, Components::kNone),
      readers((size_t{state_count} + kStrip - 1) / kStrip) {
  for (uint32_t i = 0; i < order.size(); ++i) position[order[i]] = i;
  for (StateId state = 0; state < state_count; ++state) {
    if (position[state] != Components::kNone) continue;
    position[state] = static_cast<uint32_t>(order.size());
    order.push_back(state);
  }
}

bool SweepInOrder(Iterate& iterate, SweepPlan& plan, std::span<const StateId> changed,
                  double target, Run& run) {
  return OrderedSweeper(iterate, plan, target).Solve(changed, run);
}

}  // namespace bellman

#include "server/solve/ordered_sweeps.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <utility>

#include "server/base/beside.h"
#include "server/base/cancellation.h"
#include "server/graph/components.h"
#include "server/solve/panel.h"

namespace bellman {
namespace {

constexpr uint32_t kStrip = SweepPlan::kStripStates;

class OrderedSweeper {
 public:
  OrderedSweeper(Iterate& iterate, SweepPlan& plan, double target, Run& run)
      : problem_(iterate.problem()),
        values_(iterate.mutable_values()),
        plan_(plan),
        run_(run),
        threshold_(target / 2),
        x_(plan.order.size()),
        strips_(plan.readers.size()) {
    for (size_t i = 0; i < x_.size(); ++i) x_[i] = values_[plan.order[i]];
  }

  bool Solve(std::span<const StateId> changed, uint64_t most_stalled) {
    most_stalled_ = most_stalled;
    for (const StateId state : changed) Wake(plan_.position[state] / kStrip);
    while (Going()) {
      // The strips beyond this stretch are built while it is swept.
      const uint32_t stretch_end =
          std::max(static_cast<uint32_t>(front_), *awake_.begin()) + kAhead;
      std::vector<uint32_t> coming;
      for (auto strip = awake_.lower_bound(stretch_end);
           strip != awake_.end() && *strip < stretch_end + kAhead; ++strip) {
        if (!strips_[*strip].panel) coming.push_back(Allot(*strip));
      }
      const auto sweep_stretch = [&] {
        const uint32_t limit = coming.empty() ? strips_.size() : stretch_end;
        do {
          SweepUpToFront(limit);
        } while (Going() && front_ < stretch_end);
      };
      RunBeside(sweep_stretch, coming.size(), [&](size_t i) { Build(coming[i]); });
    }
    if (std::ranges::all_of(x_, [](double value) { return std::isfinite(value); })) {
      for (size_t i = 0; i < x_.size(); ++i) values_[plan_.order[i]] = x_[i];
    }
    return awake_.empty();
  }

 private:
  static constexpr uint32_t kAhead = 64;
  static constexpr double kStridesPerSweep = 2;
  static constexpr double kSweepsToSettle = 80;
  static constexpr uint64_t kSweepsEach = 300;  // on average, before giving up
  static constexpr uint64_t kIdleSweeps = 16;

  struct Strip {
    std::unique_ptr<Panel> panel;
    double stride = 0;       // how far back in the order its states' moves lead, typically
    double unannounced = 0;  // movement that its readers have not been woken for
    uint64_t last_sweep = 0;
    bool awake = false;
    bool visited = false;
  };

  bool Going() const {
    return !awake_.empty() && stalled_ < most_stalled_ &&
           work_ < (kSweepsEach * visited_) + (8 * strips_.size()) + 300 && finite_ &&
           !run_.stopped();
  }

  // The front moves a few strides a sweep, which is about as fast as good values spread, and
  // waits if it gets too far ahead of the strips that have settled.
  void SweepUpToFront(uint32_t limit) {
    const double step = kStridesPerSweep * stride_ / kStrip;
    const double rear = *awake_.begin();
    stalled_ = rear > settled_ ? 0 : stalled_ + 1;
    settled_ = std::max(settled_, rear);
    const double farthest = std::min<double>(rear + 2 + (kSweepsToSettle * step), limit);
    front_ = std::max(front_, std::min(std::max(front_, rear) + step, farthest));
    double largest = 0;
    for (auto strip = awake_.begin(); strip != awake_.end() && *strip < front_;) {
      largest = std::max(largest, Sweep(*strip));
      strip = strips_[*strip].awake ? std::next(strip) : awake_.erase(strip);
    }
    run_.Step(
        {.largest_change = largest, .fraction = front_ / static_cast<double>(strips_.size())});
    finite_ = std::isfinite(largest);
    if (++sweeps_ % kIdleSweeps == 0) ReleaseIdle();
  }

  void Wake(uint32_t strip) {
    if (!std::exchange(strips_[strip].awake, true)) awake_.insert(strip);
  }

  uint32_t Allot(uint32_t index) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Panel>());
    strips_[index].panel = std::move(spare_.back());
    spare_.pop_back();
    loaded_.push_back(index);
    return index;
  }

  void Build(uint32_t index) {
    Panel& panel = *strips_[index].panel;
    const auto rest = std::span(plan_.order).subspan(size_t{index} * kStrip);
    panel.Clear();
    panel.Add(problem_, rest.first(std::min<size_t>(kStrip, rest.size())),
              {plan_.position.data(), 0, static_cast<uint32_t>(x_.size())});
    strips_[index].stride = panel.TypicalStride(index * kStrip);
  }

  void Visit(uint32_t index) {
    ++visited_;
    stride_ += (std::max(strips_[index].stride, 1.0) - stride_) / 4;
    for (const uint32_t position : strips_[index].panel->positions()) {
      std::vector<uint32_t>& readers = plan_.readers[position / kStrip];
      if (!readers.empty() && readers.back() == index) continue;
      std::erase(readers, index);
      readers.push_back(index);
    }
  }

  double Sweep(uint32_t index) {
    PollCancellation();
    Strip& strip = strips_[index];
    if (!strip.panel) Build(Allot(index));
    if (!std::exchange(strip.visited, true)) Visit(index);
    ++work_;  // nothing is folded in: the only known state is the end, worth 0
    const double moved =
        strip.panel->Sweep({}, strip.panel->end(), x_.data(), index * kStrip).largest;
    strip.last_sweep = sweeps_;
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
  void ReleaseIdle() {
    std::erase_if(loaded_, [&](uint32_t index) {
      if (strips_[index].awake || strips_[index].last_sweep + kIdleSweeps > sweeps_) return false;
      spare_.push_back(std::move(strips_[index].panel));
      return true;
    });
  }

  const Problem& problem_;
  Values& values_;
  SweepPlan& plan_;
  Run& run_;
  double threshold_;
  Buffer<double> x_;  // the values, in the plan's order
  std::vector<Strip> strips_;
  std::set<uint32_t> awake_;
  std::vector<uint32_t> loaded_;
  std::vector<std::unique_ptr<Panel>> spare_;
  double front_ = 0;    // in strips
  double settled_ = 0;  // the furthest that the rear has been
  uint64_t stalled_ = 0;
  uint64_t most_stalled_ = 0;
  double stride_ = 1;
  uint64_t sweeps_ = 0;
  uint64_t work_ = 0;
  uint64_t visited_ = 0;
  bool finite_ = true;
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
                  double target, Run& run, uint64_t most_stalled) {
  return OrderedSweeper(iterate, plan, target, run).Solve(changed, most_stalled);
}

}  // namespace bellman

#include "server/solve/by_components.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "server/base/parallel.h"
#include "server/base/pipeline.h"
#include "server/graph/numbered_blocks.h"
#include "server/linear/system.h"
#include "server/model/mdp_writer.h"
#include "server/solve/panel.h"

namespace bellman {
namespace {

// Consecutive components, whose panel is built while earlier ones are solved.
struct Batch {
  uint32_t first = 0;
  uint32_t last = 0;
  Panel panel;
  std::vector<Panel::Mark> marks;  // around each component; equal if it is too large to sweep
};

class ComponentSolver {
 public:
  ComponentSolver(Iterate& iterate, const Components& components, double target, Subsolver solve,
                  Run& run)
      : problem_(iterate.problem()),
        values_(iterate.mutable_values()),
        components_(components),
        position_(components.of.size(), Components::kNone),
        target_(target),
        solve_(solve),
        run_(run) {
    for (uint32_t i = 0; i < components.states.size(); ++i) position_[components.states[i]] = i;
    batch_states_ = 1 + static_cast<uint32_t>(kBatchEntries / EntriesPerState(problem_.mdp));
  }

  void Solve(uint32_t first, uint32_t last) {
    std::vector<uint32_t> cuts = {first};
    for (uint32_t component = first + 1; component <= last; ++component) {
      const uint32_t states = components_.begin[component] - components_.begin[cuts.back()];
      if (states >= batch_states_ || component == last) cuts.push_back(component);
    }
    std::vector<Batch> batches(std::min(ThreadCount(), cuts.size() - 1));
    const auto build = [&](size_t i) { Build(batches[i % batches.size()], cuts[i], cuts[i + 1]); };
    const auto solve = [&](size_t i) {
      Solve(batches[i % batches.size()]);
      return !run_.stopped();
    };
    Pipeline(cuts.size() - 1, build, solve);
  }

 private:
  static constexpr double kBatchEntries = 16'384;
  static constexpr uint32_t kLargestSwept = 2048;
  static constexpr uint32_t kMostBatchesSwept = 16;
  static constexpr int kMostSweeps = 120;

  Panel::Unknowns UnknownsOf(uint32_t component) const {
    return {position_.data(), components_.begin[component],
            static_cast<uint32_t>(components_[component].size())};
  }

  void Build(Batch& batch, uint32_t first, uint32_t last) const {
    batch.first = first;
    batch.last = last;
    batch.panel.Clear();
    batch.marks.assign(1, {});
    for (uint32_t component = batch.first; component < batch.last; ++component) {
      const std::span<const StateId> states = components_[component];
      if (states.size() <= std::min(kLargestSwept, kMostBatchesSwept * batch_states_)) {
        batch.panel.Add(problem_, states, UnknownsOf(component));
      }
      batch.marks.push_back(batch.panel.end());
    }
  }

  void Solve(Batch& batch) {
    for (uint32_t component = batch.first; component < batch.last; ++component) {
      const Panel::Mark from = batch.marks[component - batch.first];
      const Panel::Mark to = batch.marks[component - batch.first + 1];
      if (from.group == to.group || !Sweep(components_[component], batch.panel, from, to)) {
        SolveApart(components_[component], UnknownsOf(component));
      }
    }
  }

  // Once one mode of the error dominates, successive changes shrink by a steady ratio, and the
  // rest of that series can be added at once (Aitken).
  bool Sweep(std::span<const StateId> states, Panel& panel, Panel::Mark from, Panel::Mark to) {
    panel.Fold(from, to, values_);
    x_.assign(states.size(), last_value_);
    double last_sum = 0;
    double last_ratio = 0;
    bool done = false;
    for (int sweep = 0; sweep < kMostSweeps && !done; ++sweep) {
      before_ = x_;
      const Panel::Movement movement = panel.Sweep(from, to, x_.data(), 0);
      done = states.size() == 1 ||
             movement.largest <= std::max(target_ / 2, 4 * kUnitRoundoff * std::abs(x_[0]));
      const double ratio = last_sum == 0 ? 0 : movement.sum / last_sum;
      last_sum = movement.sum;
      if (!done && ratio > 0 && ratio < 1 && std::abs(ratio - last_ratio) < 0.05 * (1 - ratio)) {
        const double rest = ratio / (1 - ratio);
        for (size_t i = 0; i < x_.size(); ++i) x_[i] += rest * (x_[i] - before_[i]);
        last_sum = 0;
      }
      last_ratio = ratio;
    }
    if (!done || !std::isfinite(x_[0])) return false;
    for (size_t i = 0; i < states.size(); ++i) values_[states[i]] = x_[i];
    last_value_ = x_[0];
    return true;
  }

  // Copies the component into a problem of its own, where leaving it pays the known value and ends.
  void SolveApart(std::span<const StateId> states, const Panel::Unknowns& unknowns) {
    const auto write = [&](StateId own, ChoiceWriter& writer) {
      const Choices choices = problem_.mdp.choices(states[own]);
      for (uint32_t choice = 0; choice < choices.size(); ++choice) {
        const Row row = choices.row(choice);
        double outside = 0;
        for (uint32_t i = 0; i < row.size; ++i) {
          const uint32_t next = std::min(position_[row.next[i]] - unknowns.first, unknowns.count);
          if (next == unknowns.count) outside += row.probability[i] * values_[row.next[i]];
          writer.Add(next, row.probability[i]);
        }
        writer.EndChoice((problem_.sign * choices.reward(choice)) + (problem_.discount * outside));
      }
    };
    Iterate part({WriteMdp(unknowns.count, write), problem_.discount});
    solve_(part, target_, run_);
    if (!part.mdp().has_end_outcomes()) part.Center();
    for (size_t i = 0; i < states.size(); ++i) values_[states[i]] = part.values()[i];
  }

  const Problem& problem_;
  Values& values_;
  const Components& components_;
  Buffer<uint32_t> position_;
  double target_;
  Subsolver solve_;
  Run& run_;
  uint32_t batch_states_;
  Vector x_;
  Vector before_;
  double last_value_ = 0;  // a component's values tend to be near those of the last
};

}  // namespace

std::optional<uint32_t> DominantComponent(const Components& components) {
  for (uint32_t component = 0; component < components.size(); ++component) {
    if (components[component].size() > components.states.size() / 2) return component;
  }
  return std::nullopt;
}

void SolveByComponents(Iterate& iterate, const Components& components, uint32_t first,
                       uint32_t last, double target, Subsolver solve, Run& run) {
  if (first == last) return;
  Run aside = run.Aside();
  ComponentSolver(iterate, components, target, solve, aside).Solve(first, last);
}

}  // namespace bellman

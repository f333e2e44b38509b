#include "server/analyze/state_figures.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "server/model/parts.h"
#include "server/model/payoffs.h"

namespace bellman {
namespace {

struct Worth {
  double value = 0;
  double bias = 0;      // under the average criterion
  double rounding = 0;  // the most that there can be in either
};

// What one state's choices are worth, if the solution's values follow.
class Lookahead {
 public:
  Lookahead(const Model& model, const Model& solved, const Solution& solution, StateId state)
      : model_(model),
        solved_(solved),
        solution_(solution),
        payoffs_(model, solution.criterion),
        values_(solution.next_values.empty() ? solution.values : solution.next_values),
        state_(state),
        choices_(model.mdp().choices(state)),
        stale_(&model.parts() != &solved.parts()),
        at_goal_(payoffs_.IsGoal(state)) {
    if (stale_ && solved.wall_count() > 0) freed_cell_value_ = WorstNeighbour();
  }

  uint32_t size() const { return choices_.size(); }
  bool has_bias() const { return !solution_.biases.empty(); }

  Worth Of(uint32_t choice) const {
    if (at_goal_) return {*payoffs_.Stop(state_)};
    const Row row = choices_.row(choice);
    double after = 0;
    double magnitude = std::abs(choices_.reward(choice));
    Worth worth;
    for (uint32_t i = 0; i < row.size; ++i) {
      const double term = row.probability[i] * NextValue(choice, row, i);
      after += term;
      magnitude += std::abs(term);
      if (has_bias() && row.next[i] != model_.mdp().end()) {
        worth.bias += row.probability[i] * solution_.biases[row.next[i]];
      }
    }
    if (std::isnan(after)) after = PrevailingInfinity(choice);
    worth.value = Add(choices_.reward(choice), after);
    worth.bias = std::isinf(after) ? after : worth.bias + choices_.reward(choice) - after;
    if (std::isfinite(magnitude)) {
      worth.rounding = (row.size + 2.0) * std::numeric_limits<double>::epsilon() * magnitude;
    }
    return worth;
  }

  std::vector<Branch> Branches(uint32_t choice) const {
    constexpr uint32_t kMostBranches = 1000;
    if (at_goal_) return {};
    const Row row = choices_.row(choice);
    const std::span<const double> paid = model_.OutcomeRewards(state_, choice);
    std::vector<Branch> branches;
    for (uint32_t i = 0; i < std::min(row.size, kMostBranches); ++i) {
      const double reward = paid.empty() ? choices_.reward(choice) : paid[i];
      const double next_value = NextValue(choice, row, i);
      branches.push_back({.next_state = model_.Arrival(state_, choice, i),
                          .probability = row.probability[i],
                          .reward = payoffs_.counts_rewards() ? reward : 0,
                          .next_value = next_value,
                          .contribution = row.probability[i] * Add(reward, next_value),
                          .terminated = row.next[i] == model_.mdp().end()});
    }
    return branches;
  }

  struct Lead {
    double gap;  // by how much the first is better
    bool tied;
  };

  // An undecided worth may be anything, so only the better infinity is known to be above it.
  bool Outranks(const Worth& first, const Worth& second) const {
    if (std::isnan(second.value)) return first.value == -payoffs_.worst();
    if (std::isnan(first.value)) return second.value != -payoffs_.worst();
    return Compare(first, second).gap > 0;
  }

  // Equal gains are told apart by their biases.
  Lead Compare(const Worth& first, const Worth& second) const {
    const double sign = solution_.criterion.sign();
    const auto lead = [&](double left, double right, double error) {
      const double gap = left == right ? 0 : sign * (left - right);
      const double slack = 2 * error + first.rounding + second.rounding;
      return Lead{gap, std::isfinite(gap) && std::abs(gap) <= slack};
    };
    const double discount = *solution_.criterion.discount;
    // A horizon's bound is for stage 0, and so already has the discount in it.
    const double weight = solution_.criterion.horizon ? 1 : discount;
    const Lead by_value =
        lead(first.value, second.value, discount == 0 ? 0 : weight * solution_.error_bound);
    if (!by_value.tied || !has_bias()) return by_value;
    return lead(first.bias, second.bias, std::max(solution_.error_bound, solution_.tolerance));
  }

 private:
  double Add(double reward, double later) const {
    if (!std::isfinite(later) || solution_.criterion.average) return later;
    return (payoffs_.counts_rewards() ? reward : 0) + *solution_.criterion.discount * later;
  }

  double NextValue(uint32_t choice, Row row, uint32_t entry) const {
    const StateId next = row.next[entry];
    if (next == model_.mdp().end()) return payoffs_.End(model_.Arrival(state_, choice, entry));
    if (!stale_) return values_[next];
    if (model_.IsDeadEnd(next)) return *payoffs_.Stop(next);
    return solved_.IsWall(next) ? freed_cell_value_ : values_[next];
  }

  // For a choice that can lead to both infinities: the one with the sign of its expected gain, or
  // NaN if that cannot be told from 0.
  double PrevailingInfinity(uint32_t choice) const {
    // Under `until`, the worse infinity is a dead end or a missed goal, which nothing outweighs.
    if (!solution_.criterion.until.empty()) return payoffs_.worst();
    // No action is worth more than the best policy's.
    if (!stale_ && std::isfinite(solution_.policy_loss_bound)) {
      if (solution_.values[state_] != -payoffs_.worst()) return payoffs_.worst();
      if (static_cast<int32_t>(choice) == solution_.choice[state_]) return -payoffs_.worst();
    }
    const Row row = choices_.row(choice);
    const double rounding = (row.size + 2.0) * std::numeric_limits<double>::epsilon();
    double gain = 0;
    double error = 0;
    for (uint32_t i = 0; i < row.size; ++i) {
      if (std::isfinite(NextValue(choice, row, i))) continue;
      const double next_gain = solution_.gains.empty() ? NAN : solution_.gains[row.next[i]];
      if (model_.IsDeadEnd(row.next[i]) || std::isinf(next_gain)) return payoffs_.worst();
      gain += row.probability[i] * next_gain;
      error += row.probability[i] * (solution_.gain_error + rounding * std::abs(next_gain));
    }
    return std::abs(gain) > error ? std::copysign(kInfinity, gain) : NAN;
  }

  // A cell that was a wall has no value yet, and must not look like a way out.
  double WorstNeighbour() const {
    const double sign = solution_.criterion.sign();
    double worst = solved_.IsWall(state_) ? kInfinity : sign * values_[state_];
    for (uint32_t choice = 0; choice < size(); ++choice) {
      const Row row = choices_.row(choice);
      for (const StateId next : std::span(row.next, row.size)) {
        if (next == model_.mdp().end() || solved_.IsWall(next) || std::isinf(values_[next]))
          continue;
        worst = std::min(worst, sign * values_[next]);
      }
    }
    return worst == kInfinity ? 0 : sign * worst;
  }

  const Model& model_;
  const Model& solved_;
  const Solution& solution_;
  Payoffs payoffs_;
  const std::vector<double>& values_;
  StateId state_;
  Choices choices_;
  bool stale_;
  bool at_goal_;
  double freed_cell_value_ = 0;
};

}  // namespace

int32_t ChoiceAt(const Solution& solution, StateId state, uint32_t stage) {
  return solution.later_stages.ChoiceAt(state, stage, solution.choice[state]);
}

StateDetail ExplainState(const Model& model, const Solution& solution, StateId state) {
  constexpr size_t kMostBranchesInAll = 100'000;  // more than a reply can hold
  StateDetail detail = QueryState(model, model, solution, state, 0);
  const Lookahead lookahead(model, model, solution, state);
  size_t branches = 0;
  for (uint32_t choice = 0; choice < lookahead.size(); ++choice) {
    if (branches >= kMostBranchesInAll && static_cast<int32_t>(choice) != solution.choice[state])
      continue;
    detail.action_values[choice].branches = lookahead.Branches(choice);
    branches += detail.action_values[choice].branches.size();
  }
  return detail;
}

StateDetail QueryState(const Model& model, const Model& solved, const Solution& solution,
                       StateId state, uint32_t stage) {
  StateDetail detail{.state = state, .value = solution.values[state]};
  const Lookahead lookahead(model, solved, solution, state);
  if (lookahead.size() == 0) {
    detail.value = *Payoffs(model, solution.criterion).Stop(state);
    return detail;
  }
  const int32_t planned = ChoiceAt(solution, state, stage);
  if (planned != kNoChoice) {
    const uint32_t action = solved.Action(state, planned);
    if (&model.parts() == &solved.parts() || model.FindChoice(state, action))
      detail.action = action;
  }
  if (detail.action && stage > 0) return detail;

  Worth best;
  uint32_t best_choice = 0;
  if (stage == 0) detail.action_values.reserve(lookahead.size());
  for (uint32_t choice = 0; choice < lookahead.size(); ++choice) {
    const Worth worth = lookahead.Of(choice);
    if (!detail.action && (choice == 0 || lookahead.Outranks(worth, best))) {
      best = worth;
      best_choice = choice;
    }
    if (stage > 0) continue;
    detail.action_values.push_back({model.Action(state, choice), worth.value});
    if (lookahead.has_bias()) detail.action_values.back().bias = worth.bias;
  }
  if (!detail.action) detail.action = model.Action(state, best_choice);
  if (planned == kNoChoice) detail.value = best.value;
  return detail;
}

void FindAlternatives(const Model& model, const Solution& solution, StateId state,
                      Alternatives& alternatives) {
  alternatives.runner_up.reset();
  alternatives.gap = kInfinity;
  alternatives.tied.clear();
  if (solution.choice[state] == kNoChoice) return;
  const auto own_choice = static_cast<uint32_t>(solution.choice[state]);
  const Lookahead lookahead(model, model, solution, state);
  const Worth own = lookahead.Of(own_choice);
  Worth second;
  for (uint32_t choice = 0; choice < lookahead.size(); ++choice) {
    const Worth worth = choice == own_choice ? own : lookahead.Of(choice);
    const auto [gap, tied] = lookahead.Compare(own, worth);
    if (tied) alternatives.tied.push_back(model.Action(state, choice));
    if (choice == own_choice) continue;
    if (alternatives.runner_up && !lookahead.Outranks(worth, second)) continue;
    second = worth;
    alternatives.runner_up = model.Action(state, choice);
    alternatives.gap = tied ? std::max(0.0, gap) : gap;
  }
}

std::optional<double> StartValue(const Model& model, const Solution& solution) {
  double value = 0;
  for (const auto& [state, chance] : model.start()) value += chance * solution.values[state];
  if (model.start().empty() || std::isnan(value)) return std::nullopt;
  return value;
}

std::vector<StateId> ChangedStates(const Model& old_model, const Solution& old_solution,
                                   const Model& model, const Solution& solution) {
  const auto action = [](const Model& of, StateId state, int32_t choice) {
    return choice == kNoChoice ? std::nullopt : std::optional(of.Action(state, choice));
  };
  std::vector<StateId> changed;
  const std::vector<ModelBlock>& blocks = model.parts().blocks;
  for (uint32_t number = 0; number < blocks.size(); ++number) {
    const ModelBlock& before = old_model.parts().blocks[number];
    const bool same_actions =
        before.listing == blocks[number].listing &&
        (!before.listing || before.numbers.moves == blocks[number].numbers.moves);
    const StateId first = number * kBlockStates;
    const StateId last = first + before.state_count();
    for (StateId state = first; state < last; ++state) {
      const int32_t was = old_solution.choice[state];
      const int32_t is = solution.choice[state];
      if (same_actions && was == is) continue;
      if (action(old_model, state, was) != action(model, state, is)) changed.push_back(state);
    }
  }
  return changed;
}

}  // namespace bellman

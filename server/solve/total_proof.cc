#include "server/solve/total_proof.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/linear/linear_solver.h"
#include "server/model/mdp_writer.h"
#include "server/solve/method.h"

namespace bellman {
namespace {

// The most steps that a policy can take while losing no more than `margin` a step: the values of
// the problem that pays 1 for a move, less its disadvantage in units of `margin`.
Values WeightsFromSteps(const Iterate& iterate, double margin, Run& run) {
  const Problem& problem = iterate.problem();
  const auto write = [&](StateId state, double* rewards) {
    const Choices choices = problem.mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const double advantage =
          QValue(problem, choices, choice, iterate.values()) - iterate.values()[state];
      rewards[choice] = std::max(1 + (advantage / margin), -1e30);
    }
  };
  // Only dense elimination can count further than this discount lets the steps go.
  const bool dense = problem.mdp.state_count() <= LinearSolver::kDenseSize;
  Iterate steps({WithRewards(problem.mdp, write), dense ? 1 : 1 - 1e-12});
  steps.set_choice(iterate.choice());
  Run aside = run.Aside();
  Method(Method::Kind::kAutomatic).Improve(steps, 0.125, aside);
  return steps.values();
}

Values Moved(const Values& values, double distance, const Values& weights) {
  Values moved(values.size());
  for (size_t state = 0; state < values.size(); ++state) {
    moved[state] = values[state] + (distance * weights[state]);
  }
  return moved;
}

double Residual(Iterate& iterate) {
  const Change& change = iterate.Greedy();
  return change.largest() + iterate.slack() + BackupRounding(iterate.problem(), change.magnitude);
}

}  // namespace

// A reward for ending is outweighed only by a ceiling well above it.
const Ceiling& TotalProof::Begin(const Problem& problem) {
  const double top = std::ranges::max(ConstantValues(problem, 0));
  const double best = problem.best_reward();
  return ceiling_ = TryCeiling(problem, best < 0 ? top : 8 * (top + best));
}

Bounds TotalProof::Prove(Iterate& iterate, bool may_solve, Run& run) {
  if (!std::isfinite(Residual(iterate))) return {};
  const Change& change = iterate.Greedy();
  const Bounds quick = ProveUnderCeiling(iterate.problem(), ceiling_, change, iterate.slack());
  under_ceiling_ = std::isfinite(quick.policy_loss);
  if (under_ceiling_) {
    heaviest_ = (ceiling_.height + change.magnitude) / ceiling_.fall;
    return quick;
  }
  heaviest_ = LargestMagnitude(weights_);
  if (const auto bounds = Check(iterate)) return *bounds;
  if (!may_solve || run.control().OutOfTime()) return {};
  SetWeights(WeightsFromSteps(iterate, kMargin * Residual(iterate), run));
  return Check(iterate).value_or(Bounds{});
}

std::optional<double> TotalProof::ProveLoss(Iterate& iterate, const ChoiceVector& choice,
                                            double slack) const {
  if (under_ceiling_) {
    const Bounds bounds = ProveUnderCeiling(iterate.problem(), ceiling_, iterate.Greedy(),
                                            std::max(slack, iterate.slack()));
    return std::isfinite(bounds.policy_loss) ? std::optional(bounds.policy_loss) : std::nullopt;
  }
  const double above = kMargin * Residual(iterate);
  const double below = above + (kMargin * slack);
  if (!IsBelowPolicy(iterate.problem(), choice, Moved(iterate.values(), -below, weights_))) {
    return std::nullopt;
  }
  return Distance(iterate, above) + Distance(iterate, below);
}

std::optional<Bounds> TotalProof::Check(Iterate& iterate) const {
  const double margin = kMargin * Residual(iterate);
  if (weights_.empty() ||
      !IsAboveBest(iterate.problem(), Moved(iterate.values(), margin, weights_))) {
    return std::nullopt;
  }
  const std::optional<double> loss = ProveLoss(iterate, iterate.choice(), 0);
  if (!loss) return std::nullopt;
  return Bounds{Distance(iterate, margin), *loss};
}

// How far Moved, with its two roundings, can be from the values.
double TotalProof::Distance(const Iterate& iterate, double margin) const {
  return (margin * heaviest_ * (1 + (8 * kUnitRoundoff))) +
         (2 * kUnitRoundoff * LargestMagnitude(iterate.values()));
}

void TotalProof::SetWeights(Values weights) {
  weights_ = std::move(weights);
  heaviest_ = LargestMagnitude(weights_);
}

}  // namespace bellman

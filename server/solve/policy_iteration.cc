#include "server/solve/policy_iteration.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "server/graph/reachability.h"
#include "server/graph/submodels.h"

namespace bellman {
namespace {

// Gives each state from which `choice` cannot end its choice under `ending`, a policy that does,
// or one found here if that is empty. Returns whether there was any such state.
bool MakeEnd(const Mdp& mdp, ChoiceVector& choice, const ChoiceVector& ending) {
  const Attractor ends = CanReach(PolicyChain(mdp, choice), TerminalStates(mdp));
  if (ends.everywhere()) return false;
  const ChoiceVector fallback = ending.empty() ? CanReach(mdp, ends.states).choice : ending;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (ends.states[state] == 0) choice[state] = std::max(fallback[state], 0);
  }
  return true;
}

}  // namespace

bool EvaluateByLinearSolve(Iterate& chain, double target, LinearSolver& solver) {
  const StateId states = chain.mdp().state_count();
  if (chain.Greedy().span() == 0 && chain.Greedy().largest() == 0) return true;
  Vector residual(states);
  for (StateId state = 0; state < states; ++state) {
    residual[state] = chain.backed()[state] - chain.values()[state];
  }
  const auto step = solver.Solve(ChainSystem(chain.mdp(), chain.problem().discount), residual,
                                 std::max(target, chain.Noise() / 2) / 2);
  if (!step) return false;
  Values& values = chain.mutable_values();
  for (StateId state = 0; state < states; ++state) values[state] += (*step)[state];
  return true;
}

bool PolicyIteration(Iterate& iterate, double target, bool from_policy, uint64_t most_rounds,
                     Evaluator evaluate, Run& run) {
  constexpr int kIdleRounds = 4;
  constexpr int kFruitlessRounds = 25;
  const Problem& problem = iterate.problem();
  if (!from_policy && iterate.Meets(iterate.Greedy(), target)) return true;
  double span = from_policy ? 0 : iterate.Greedy().span();
  double least_span = kInfinity;
  double roughness = 0.1;
  ChoiceVector evaluated;
  int idle_rounds = 0;
  int fruitless_rounds = 0;
  double highest_total = -kInfinity;
  for (uint64_t round = 0; round < most_rounds && !run.stopped(); ++round) {
    ChoiceVector choice = iterate.choice();
    if (problem.discount == 1 && MakeEnd(problem.mdp, choice, evaluated))
      iterate.set_choice(choice);
    const bool settled = choice == evaluated;
    evaluated = std::move(choice);

    Iterate chain({PolicyChain(problem.mdp, evaluated), problem.discount, problem.sign});
    std::swap(chain.mutable_values(), iterate.mutable_values());
    const bool finish = settled || roughness * span < 10 * target;
    const bool solved = evaluate(chain, finish ? target / 2 : roughness * span);
    std::swap(chain.mutable_values(), iterate.mutable_values());
    if (!solved) return false;

    const Change change = iterate.Greedy();
    run.Step(iterate, change);
    const bool exact = problem.mdp.state_count() <= LinearSolver::kDenseSize;
    if (iterate.Meets(change, target) && (change.switched == 0 || !exact)) return true;
    span = change.span();
    const bool improved = span < least_span / 2;
    least_span = std::min(least_span, span);
    // Rounding can make a policy stand still, or flip between equals, short of the target.
    const bool idle = settled || span < 1000 * iterate.Noise();
    idle_rounds = improved ? 0 : idle_rounds + (idle ? 1 : 0);
    // So can evaluations that rounding has spoilt, at any span.
    const double total = std::accumulate(iterate.values().begin(), iterate.values().end(), 0.0);
    fruitless_rounds = improved || total > highest_total ? 0 : fruitless_rounds + 1;
    highest_total = improved ? total : std::max(highest_total, total);
    if (idle_rounds == kIdleRounds || fruitless_rounds == kFruitlessRounds || !std::isfinite(span))
      return false;
    const double moving = static_cast<double>(change.switched) / problem.mdp.state_count();
    // Rough evaluations can cycle, so they grow finer with the rounds.
    roughness = std::clamp(moving * 10, 1e-3, 0.1) *
                std::pow(0.8, std::max(0.0, static_cast<double>(round) - 15));
  }
  return false;
}

}  // namespace bellman

#include "server/solve/slow_mixing.h"

#include <algorithm>
#include <string>

#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/solve/policy_iteration.h"
#include "server/solve/shape.h"

namespace bellman {
namespace {

// Policy iteration spreads news only as far as the policy already looks, which along a corridor
// can be one state a round. A policy that heads for the best state carries it all the way.
// Each state takes the better of its two values, which a mixture of the policies would earn.
void HeadForBestState(Iterate& iterate, double target, Evaluator evaluate) {
  const Mdp& mdp = iterate.mdp();
  const double* values = iterate.values().data();
  StateSet best(size_t{mdp.end()} + 1, 0);
  best[std::max_element(values, values + mdp.state_count()) - values] = 1;
  ChoiceVector heading = CanReach(mdp, best).choice;
  for (StateId state = 0; state < heading.size(); ++state) {
    if (heading[state] == kNoChoice) heading[state] = iterate.choice()[state];
  }
  Iterate chain({PolicyChain(mdp, heading), iterate.problem().discount, iterate.problem().sign});
  if (!evaluate(chain, target)) return;
  std::ranges::transform(iterate.values(), chain.values(), iterate.mutable_values().begin(),
                         [](double own, double other) { return std::max(own, other); });
}

// Ordering a scattered matrix is slow, and its factors are dense.
bool TooTangledToFactor(const Mdp& mdp) {
  constexpr StateId kLargestDense = 5000;
  return mdp.state_count() > kLargestDense && SampleShape(mdp).scattered;
}

}  // namespace

bool ByLinearSolves(Iterate& iterate, double target, LinearSolver::Stage stage, Subsolver solve,
                    Run& run) {
  const Mdp& mdp = iterate.mdp();
  const bool dense = mdp.state_count() <= LinearSolver::kDenseSize;
  if (!dense && !run.TryMemory(Run::Use::kPolicy, 2 * PolicyBytes(mdp))) return false;
  if (stage == LinearSolver::Stage::kSparseLu && TooTangledToFactor(mdp)) return false;
  const std::string prefix = IsChain(mdp) ? "" : "policy iteration with ";
  LinearSolver solver(run.control(), stage, stage, &run.granted(Run::Use::kLinear));
  bool falls_apart = !dense && !prefix.empty();
  const auto evaluate = [&](Iterate& chain, double chain_target) {
    if (falls_apart) {
      const Components components = StrongComponents(chain.mdp());
      falls_apart = !DominantComponent(components);
      if (falls_apart) {
        run.Uses(prefix + "components");
        SolveByComponents(chain, components, 0, components.size(), target / 2, solve, run);
        return true;
      }
    }
    const bool solved = EvaluateByLinearSolve(chain, chain_target, solver);
    if (solved && !solver.method().empty()) run.Uses(prefix + std::string(solver.method()));
    return solved;
  };
  const bool may_restart = !dense && !prefix.empty() && iterate.problem().discount < 1;
  if (PolicyIteration(iterate, target, {.look_ahead = !dense, .impatient = may_restart}, evaluate,
                      run))
    return true;
  const auto ended = [&] {
    return run.stopped() || iterate.Greedy().span() < 1000 * iterate.Noise();
  };
  if (ended() || !may_restart || solver.failed()) return ended();
  if (run.TryMemory(Run::Use::kGraph, OrderBytes(mdp))) HeadForBestState(iterate, target, evaluate);
  iterate.Greedy();
  return PolicyIteration(iterate, target, {.from_policy = true, .look_ahead = true}, evaluate,
                         run) ||
         ended();
}

}  // namespace bellman

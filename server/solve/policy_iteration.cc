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

// Sweeps for a fraction of what an evaluation costs, and takes the greedy policy after that.
void LookAhead(Iterate& iterate) {
  constexpr double kPolicySweeps = 70;
  const double sweeps = kPolicySweeps * PolicySweepCost(iterate.mdp()) / BackupCost(iterate.mdp());
  for (int done = 1; done <= sweeps; ++done) iterate.Sweep();
  iterate.Greedy();
}

// Watches the rounds for progress.
class Headway {
 public:
  explicit Headway(double span) : least_span_(span), milestone_(span) {}

  void Note(const Iterate& iterate, double span, bool same_policy) {
    const double total = std::accumulate(iterate.values().begin(), iterate.values().end(), 0.0);
    least_span_ = std::min(least_span_, span);
    if (span < milestone_ / 2) {
      *this = Headway(span);
    } else {
      ++slow_rounds_;
      idle_rounds_ += same_policy || span < 1000 * iterate.Noise() ? 1 : 0;
      fruitless_rounds_ = total > highest_total_ ? 0 : fruitless_rounds_ + 1;
    }
    highest_total_ = std::max(highest_total_, total);
    broken_ = !std::isfinite(span);
  }

  double least_span() const { return least_span_; }
  // Since the span was last halved.
  int slow_rounds() const { return slow_rounds_; }
  // Rounding can make a policy stand still or flip between equals, and can spoil its evaluation.
  bool stuck() const { return broken_ || idle_rounds_ == 4 || fruitless_rounds_ == 25; }

 private:
  double least_span_;
  double milestone_;
  double highest_total_ = -kInfinity;
  int slow_rounds_ = 0;
  int idle_rounds_ = 0;
  int fruitless_rounds_ = 0;
  bool broken_ = false;
};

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

bool PolicyIteration(Iterate& iterate, double target, Rounds rounds, Evaluator evaluate, Run& run) {
  const Problem& problem = iterate.problem();
  if (!rounds.from_policy && iterate.Meets(iterate.Greedy(), target)) return true;
  Headway headway(rounds.from_policy ? kInfinity : iterate.Greedy().span());
  double rough_target = rounds.from_policy ? 0 : 0.1 * iterate.Greedy().span();
  ChoiceVector evaluated;
  while (!run.stopped()) {
    ChoiceVector choice = iterate.choice();
    if (problem.discount == 1 && MakeEnd(problem.mdp, choice, evaluated))
      iterate.set_choice(choice);
    const bool settled = choice == evaluated;
    evaluated = std::move(choice);

    Iterate chain({PolicyChain(problem.mdp, evaluated), problem.discount, problem.sign});
    std::swap(chain.mutable_values(), iterate.mutable_values());
    const bool finish = settled || rough_target < 100 * target;
    const bool solved = evaluate(chain, finish ? target / 2 : rough_target);
    if (solved && finish) chain.CenterFor(problem.mdp);
    std::swap(chain.mutable_values(), iterate.mutable_values());
    if (!solved) return false;

    const Change change = iterate.Greedy();
    run.Step(iterate, change);
    const bool exact = problem.mdp.state_count() <= LinearSolver::kDenseSize;
    if (iterate.Meets(change, target) && (change.switched == 0 || !exact)) return true;
    headway.Note(iterate, change.span(), settled);
    const double moving = static_cast<double>(change.switched) / problem.mdp.state_count();
    const bool creeping = headway.slow_rounds() >= 4 && moving < 0.02;
    if (headway.stuck() || (rounds.impatient && creeping)) break;
    if (rounds.look_ahead && headway.slow_rounds() >= 2 && moving > 0.01) LookAhead(iterate);
    // Rough evaluations can lead astray, so each round that gains little makes the next finer.
    rough_target = std::clamp(moving * 10, 1e-3, 0.1) * headway.least_span() *
                   std::pow(0.3, std::max(headway.slow_rounds() - 1, 0));
  }
  return false;
}

}  // namespace bellman

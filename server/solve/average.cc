#include "server/solve/average.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "server/graph/for_each_choice.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/linear/multiply.h"
#include "server/model/mdp_writer.h"
#include "server/solve/gain.h"
#include "server/solve/proven.h"
#include "server/solve/steering.h"

namespace bellman {
namespace {

double Radius(const GainRange& range) {
  return std::max(range.high - range.middle(), range.middle() - range.low) *
         (1 + (4 * kUnitRoundoff));
}

Answer SameEverywhere(const Mdp& mdp, const GainRange& range, ChoiceVector choice) {
  Values values(size_t{mdp.end()} + 1 + kVectorPadding, 0.0);
  Shift(mdp, range.middle(), values);
  return {std::move(values), std::move(choice), {Radius(range), 2 * Radius(range)}};
}

// Where all loops gain the same, no choice outside them can change the gain, so those states take
// the choices that earn most on the way.
ChoiceVector WithBestApproach(const Problem& problem, const EndComponents& loops,
                              const LoopGains& gains, double gain, double tolerance,
                              const Run& run) {
  const Mdp& mdp = problem.mdp;
  const Restriction outside(mdp, ChoicesWhere(mdp, [&](const Move& move) {
                              return loops.sets.of[move.state] == Components::kNone;
                            }));
  const auto above_gain = [&](StateId state, double* rewards) {
    const Choices choices = mdp.choices(state);
    for (uint32_t i = 0; i < choices.size(); ++i)
      rewards[i] = (problem.sign * choices.reward(i)) - gain;
  };
  Iterate approach(
      {WithRewards(outside.mdp(), above_gain,
                   std::make_shared<std::vector<double>>(gains.relative().begin(),
                                                         gains.relative().begin() + mdp.end()))});
  Run aside = run.Aside();
  Method(Method::Kind::kAutomatic).Improve(approach, tolerance, aside);
  approach.Greedy();
  ChoiceVector choice = approach.choice();
  for (const StateId state : loops.sets.states) choice[state] = gains.choice()[state];
  return choice;
}

}  // namespace

// In the long run a policy stays in some end component, so what it gains is the total of a problem
// that pays nothing but each component's gain, on stopping there.
Answer SolveAverage(const Problem& problem, double tolerance, Run& run) {
  const Mdp& mdp = problem.mdp;
  const StateSet terminal = TerminalStates(mdp);
  const bool can_end = mdp.has_end_outcomes() || std::ranges::count(terminal, 1) > 1;
  if (!can_end) {
    if (const std::optional<Gain> gain = GainBySweeps(problem, tolerance, run)) {
      return SameEverywhere(mdp, gain->range, gain->choice);
    }
  }
  run.RequireMemory(mdp, 2);
  if (can_end && !HasRepeatableGain(problem, terminal)) {
    if (const Attractor ending = CanReach(mdp, terminal); ending.everywhere()) {
      return SameEverywhere(mdp, {0, 0}, ending.choice);
    }
  }
  const EndComponents loops = MaximalEndComponents(mdp);
  LoopGains gains(problem, loops);
  std::vector<double> stop_rewards;
  double radius = 0;
  GainRange all = can_end ? GainRange{0, 0} : GainRange{kInfinity, -kInfinity};
  for (uint32_t loop = 0; loop < loops.sets.size(); ++loop) {
    const GainRange range = gains.Solve(loop, tolerance, run);
    stop_rewards.push_back(range.middle());
    radius = std::max(radius, Radius(range));
    all = {std::min(all.low, range.low), std::max(all.high, range.high)};
  }
  if (can_end ? all.width() == 0 : all.width() <= tolerance) {
    return SameEverywhere(mdp, all,
                          WithBestApproach(problem, loops, gains, all.middle(), tolerance, run));
  }
  const Quotient quotient = Collapse(mdp, loops, stop_rewards, false);
  const Answer best = SolveAndProve({quotient.mdp}, {.tolerance = tolerance / 2}, run);
  return {LiftValues(quotient, best.values),
          LiftPolicy(mdp, loops, quotient, best.choice, gains.choice(), run),
          {best.bounds.error + radius, best.bounds.policy_loss + (2 * radius)}};
}

// In a recurrent class the bias is the relative values less their long-run average, which is
// itself a gain. Other states add what they earn above their gain on the way there.
Values Bias(const Problem& problem, const Answer& gains, double tolerance, const Run& run) {
  Run aside = run.Aside();
  const Problem chain{PolicyChain(problem.mdp, gains.choice), 1, problem.sign};
  const EndComponents classes = MaximalEndComponents(chain.mdp);
  LoopGains first(chain, classes);
  for (uint32_t c = 0; c < classes.sets.size(); ++c) first.Solve(c, tolerance / 1000, aside);
  const Problem paying_relative{WithRewards(
      chain.mdp, [&](StateId state, double* reward) { *reward = first.relative()[state]; })};
  LoopGains second(paying_relative, classes);
  auto settled = std::make_shared<std::vector<double>>(first.relative().begin(),
                                                       first.relative().begin() + chain.mdp.end());
  for (uint32_t c = 0; c < classes.sets.size(); ++c) {
    const double mean = second.Solve(c, tolerance, aside).middle();
    for (const StateId state : classes.sets[c]) (*settled)[state] -= mean;
  }
  const Restriction transient(chain.mdp, ChoicesWhere(chain.mdp, [&](const Move& move) {
                                return classes.inside[move.number] == 0;
                              }));
  const auto above_gain = [&](StateId state, double* reward) {
    *reward = (problem.sign * chain.mdp.choices(state).reward(0)) - gains.values[state];
    if (std::isinf(*reward)) *reward = 0;  // the state is doomed, and no other leads to it
  };
  Iterate bias({WithRewards(transient.mdp(), above_gain, settled)});
  Method(Method::Kind::kAutomatic).Improve(bias, tolerance / 1000, aside);
  return bias.values();
}

}  // namespace bellman

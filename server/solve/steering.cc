#include "server/solve/steering.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "server/base/beside.h"
#include "server/graph/descent.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/linear/multiply.h"
#include "server/model/mdp_writer.h"
#include "server/solve/certificate.h"
#include "server/solve/goal_order.h"
#include "server/solve/method.h"

namespace bellman {
namespace {

// With each move costing 1: if no value falls by as much as 1 in a backup, the greedy policy gains
// ground on every move, so it arrives.
bool Arrives(Iterate& moves) {
  const Change change = moves.Greedy();
  return -change.lowest + moves.slack() + BackupRounding(moves.problem(), change.magnitude) < 0.9;
}

// From below, values only rise, and a few sweeps are often enough. From 0, the first greedy
// policies may drift away, and be too slow even to evaluate.
void SweepFromBelow(Iterate& moves, const StateSet& arrived, Run& run) {
  constexpr double kPessimism = 3;
  constexpr double kFineness = 40;
  StateSet travelling(arrived.size());
  std::ranges::transform(arrived, travelling.begin(), std::logical_not());
  const GoalOrder goal = OrderFromExits(moves.problem(), travelling, moves.values());
  moves.mutable_values() = ConstantValues(moves.problem(), kPessimism * goal.floor);
  SweepPlan plan(goal.states, moves.mdp().state_count());
  SweepInOrder(moves, plan, goal.states, -goal.floor / kFineness, run);
}

// Against a drift, the fewest moves can be too many to count. A discount bounds them, and the work.
void SolveWithSlightDiscount(Iterate& moves, Run& run) {
  Iterate discounted({moves.mdp(), 1 - 1e-9});
  std::swap(discounted.mutable_values(), moves.mutable_values());
  Method(Method::Kind::kAutomatic).Improve(discounted, 0.25, run);
  std::swap(discounted.mutable_values(), moves.mutable_values());
}

// A policy of `allowed` choices that arrives in roughly the fewest moves, if one can be found.
ChoiceVector InFewestMoves(const Mdp& mdp, const ChoiceSet& allowed, const Run& run) {
  const Restriction part(mdp, allowed);
  const StateSet arrived = TerminalStates(part.mdp());
  Iterate moves({WithRewards(part.mdp(), [&](StateId state, double* rewards) {
    std::fill_n(rewards, part.mdp().choices(state).size(), -1.0);
  })});
  Run aside = run.Aside();
  SweepFromBelow(moves, arrived, aside);
  if (!Arrives(moves)) SolveWithSlightDiscount(moves, aside);
  return part.Lift(Arrives(moves) ? moves.choice() : CanReach(part.mdp(), arrived).choice);
}

int32_t FirstInside(const Mdp& mdp, const EndComponents& loops, StateId state) {
  const auto first = loops.inside.begin() + static_cast<ptrdiff_t>(mdp.first_choice(state));
  return static_cast<int32_t>(std::find(first, loops.inside.end(), 1) - first);
}

}  // namespace

// Any choice that can lead nearer arrives in the end, but may take exponentially long.
ChoiceVector Steer(const Mdp& mdp, const SureWays& ways, const Run& run,
                   absl::FunctionRef<void()> meanwhile) {
  constexpr StateId kManyStates = 1000;
  const StateId travellers = ways.CountTravellers();
  std::optional<ChoiceVector> descent;
  const bool one_way_each = std::cmp_equal(std::ranges::count(ways.choices, 1), travellers);
  if (one_way_each) descent = Nearer(mdp, ways.moves, &ways.choices).choice;
  RunBeside(meanwhile, !one_way_each && travellers > kManyStates ? 1 : 0,
            [&](size_t) { descent = Descend(mdp, ways); });
  return descent ? *std::move(descent) : InFewestMoves(mdp, ways.choices, run);
}

ChoiceVector LiftPolicy(const Mdp& mdp, const EndComponents& loops, const Quotient& quotient,
                        const ChoiceVector& choice, const ChoiceVector& staying, const Run& run) {
  ChoiceVector lifted(mdp.state_count(), kNoChoice);
  StateSet arrived(size_t{mdp.end()} + 1, 1);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    const StateId image = quotient.image[state];
    if (image == quotient.mdp.end() || choice[image] == kNoChoice) continue;
    const Quotient::Origin origin = quotient.OriginOf(image, choice[image]);
    if (origin.choice == kNoChoice) {
      lifted[state] = staying.empty() ? FirstInside(mdp, loops, state) : staying[state];
    } else if (origin.state == state) {
      lifted[state] = origin.choice;
    } else {
      arrived[state] = 0;
    }
  }
  if (std::ranges::count(arrived, 0) == 0) return lifted;
  const ChoiceVector steered = Steer(mdp, SureWays(mdp, loops.inside, arrived), run, [] {});
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (arrived[state] == 0) lifted[state] = steered[state];
  }
  return lifted;
}

Values LiftValues(const Quotient& quotient, const Values& values) {
  Values lifted(quotient.image.size() + kVectorPadding, 0.0);
  for (size_t state = 0; state < quotient.image.size(); ++state) {
    lifted[state] = values[quotient.image[state]];
  }
  return lifted;
}

}  // namespace bellman

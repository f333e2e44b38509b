#include "server/solve/steering.h"

#include <algorithm>

#include "server/graph/for_each_choice.h"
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

// Any choice that can lead nearer arrives in the end, but may take exponentially long. So solve,
// roughly, for the fewest moves. From below, values only rise, and a few sweeps are enough.
ChoiceVector Steer(const Mdp& mdp, const ChoiceSet& allowed, const StateSet& travelling,
                   const Run& run) {
  constexpr double kPessimism = 3;
  constexpr double kFineness = 40;
  const Restriction part(mdp, allowed);
  Iterate moves({WithRewards(part.mdp(), [&](StateId state, double* rewards) {
    std::fill_n(rewards, part.mdp().choices(state).size(), -1.0);
  })});
  Run aside = run.Aside();
  GoalOrder goal = OrderFromExits(moves.problem(), travelling, moves.values());
  moves.mutable_values() = ConstantValues(moves.problem(), kPessimism * goal.floor);
  SweepPlan plan(goal.states, mdp.state_count());
  SweepInOrder(moves, plan, goal.states, -goal.floor / kFineness, aside);
  if (!Arrives(moves)) Method(Method::Kind::kAutomatic).Improve(moves, 0.25, aside);
  return part.Lift(Arrives(moves) ? moves.choice()
                                  : CanReach(part.mdp(), TerminalStates(part.mdp())).choice);
}

int32_t FirstInside(const Mdp& mdp, const EndComponents& loops, StateId state) {
  const auto first = loops.inside.begin() + static_cast<ptrdiff_t>(mdp.first_choice(state));
  return static_cast<int32_t>(std::find(first, loops.inside.end(), 1) - first);
}

}  // namespace

ChoiceVector LiftPolicy(const Mdp& mdp, const EndComponents& loops, const Quotient& quotient,
                        const ChoiceVector& choice, const ChoiceVector& staying, const Run& run) {
  ChoiceVector lifted(mdp.state_count(), kNoChoice);
  StateSet travelling(size_t{mdp.end()} + 1, 0);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    const StateId image = quotient.image[state];
    if (choice[image] == kNoChoice) continue;
    const Quotient::Origin origin = quotient.OriginOf(image, choice[image]);
    if (origin.choice == kNoChoice) {
      lifted[state] = staying.empty() ? FirstInside(mdp, loops, state) : staying[state];
    } else if (origin.state == state) {
      lifted[state] = origin.choice;
    } else {
      travelling[state] = 1;
    }
  }
  if (std::ranges::count(travelling, 1) == 0) return lifted;
  const ChoiceVector steered =
      Steer(mdp,
            ChoicesWhere(mdp,
                         [&](const Move& move) {
                           return travelling[move.state] != 0 && loops.inside[move.number] != 0;
                         }),
            travelling, run);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (travelling[state] != 0) lifted[state] = steered[state];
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

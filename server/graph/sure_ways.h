// Reaching a target, or avoiding a danger, with probability 1.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/graph/choice_set.h"
#include "server/graph/fewest_moves.h"
#include "server/graph/predecessors.h"
#include "server/graph/reachability.h"
#include "server/model/mdp.h"

namespace bellman {

// All the ways to reach a target with probability 1 by `allowed` choices.
struct SureWays {
  SureWays(const Mdp& mdp, ChoiceSet allowed, const StateSet& target);

  // Whether the state is outside the target, and has a way there.
  bool Travels(StateId state) const { return moves[state] != 0 && moves[state] != kUnreached; }
  StateId CountTravellers() const;

  ChoiceSet choices;  // those of travelling states that lead only to such states and the target
  Predecessors predecessors;    // of those choices, and of some others
  std::vector<uint32_t> moves;  // the fewest to the target by them, from each state and the end
};

// The states from which some policy reaches `target` with probability 1, and such a policy.
Attractor CanSurelyReach(const Mdp& mdp, const StateSet& target);

// The states from which some policy never meets one of `dangers`.
StateSet CanAvoid(const Mdp& mdp, std::span<const StateId> dangers);

}  // namespace bellman

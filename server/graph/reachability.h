#pragma once

#include <span>

#include "server/graph/choice_set.h"
#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

// The terminal states and the end.
StateSet TerminalStates(const Mdp& mdp);

// Some states, and a way from each towards a target.
struct Attractor {
  StateSet states;      // the target included
  ChoiceVector choice;  // can lead nearer; kNoChoice in the target and outside `states`

  bool everywhere() const;
};

// The states from which `allowed` choices (all, if null) can reach `target`. Of the choices that
// can lead nearer, each state takes the one that leaves it nearest on average.
Attractor CanReach(const Mdp& mdp, const StateSet& target, const ChoiceSet* allowed = nullptr);

// The states from which some policy reaches `target` with probability 1, and such a policy.
Attractor CanSurelyReach(const Mdp& mdp, const StateSet& target);

// The states from which some policy never meets one of `dangers`.
StateSet CanAvoid(const Mdp& mdp, std::span<const StateId> dangers);

}  // namespace bellman

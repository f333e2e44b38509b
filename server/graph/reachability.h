#pragma once

#include <cstdint>
#include <vector>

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

// The fewest `allowed` choices (any, if null) that can lead to `target`, from each state and the
// end; or kUnreached.
std::vector<uint32_t> MovesTo(const Mdp& mdp, const StateSet& target,
                              const ChoiceSet* allowed = nullptr);

// The states that have a `distance`, as MovesTo gives it. Of the choices that can lead nearer, each
// takes the one that leaves it nearest on average.
Attractor Nearer(const Mdp& mdp, const std::vector<uint32_t>& distance, const ChoiceSet* allowed);

// Both in turn: the states from which `allowed` choices can reach `target`.
Attractor CanReach(const Mdp& mdp, const StateSet& target, const ChoiceSet* allowed = nullptr);

}  // namespace bellman

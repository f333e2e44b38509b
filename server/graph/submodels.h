// Models made of some of another's choices or states.
#pragma once

#include <cstdint>

#include "server/graph/choice_set.h"
#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

// The same states with only the `kept` choices. A state that keeps none is terminal, and worth 0.
// Blocks that lose nothing are shared.
class Restriction {
 public:
  Restriction(const Mdp& whole, const ChoiceSet& kept);

  const Mdp& mdp() const { return mdp_; }
  // A choice of mdp() as a choice of the whole model.
  int32_t Lift(StateId state, int32_t choice) const;
  // The other way; kNoChoice for a choice that was dropped.
  int32_t Lower(StateId state, int32_t whole_choice) const;
  // The same, for each state of a vector that may be empty.
  ChoiceVector Lift(ChoiceVector choice) const;
  ChoiceVector Lower(ChoiceVector whole_choice) const;

 private:
  Mdp mdp_;
  Buffer<int32_t> origin_;
};

// The choices of states in `region` that cannot leave it.
ChoiceSet ChoicesWithin(const Mdp& mdp, const StateSet& region);

// Those of `choices` whose states are not in `region`.
ChoiceSet ChoicesOutside(const Mdp& mdp, const StateSet& region, ChoiceSet choices);

// Whether no state has more than one choice.
bool IsChain(const Mdp& mdp);

// The Markov chain of a policy: the same states, with at most one choice each.
Mdp PolicyChain(const Mdp& mdp, const ChoiceVector& choice);

// The same for a policy that may be stochastic. A state's row is then its choices' rows, weighted,
// one after another.
Mdp PolicyChain(const Mdp& mdp, const Policy& policy);

}  // namespace bellman

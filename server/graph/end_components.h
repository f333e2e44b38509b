#pragma once

#include "server/graph/choice_set.h"
#include "server/graph/components.h"
#include "server/model/mdp.h"

namespace bellman {

// Sets of states in which some policy can stay for ever, visiting all of them.
struct EndComponents {
  Components sets;   // each in ascending order; `of` also has an entry, kNone, for the end
  ChoiceSet inside;  // the choices that such policies use
};

// The maximal end components that use `allowed` choices only.
EndComponents MaximalEndComponents(const Mdp& mdp, ChoiceSet allowed);

// The maximal end components of the whole model.
EndComponents MaximalEndComponents(const Mdp& mdp);

}  // namespace bellman

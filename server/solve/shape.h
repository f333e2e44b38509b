#pragma once

#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

// What a small, fixed sample of a model says of its geometry. It only steers the choice of method.
struct Shape {
  // A few moves reach thousands of states, so there is no order or locality to exploit.
  bool scattered;
  // Walks under the policy often come back to where they just were, so news spreads by diffusion.
  bool diffusive;
};

Shape SampleShape(const Mdp& mdp, const ChoiceVector& choice);

}  // namespace bellman

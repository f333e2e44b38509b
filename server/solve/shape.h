#pragma once

#include "server/model/mdp.h"

namespace bellman {

// What a small, fixed sample of a model says of its geometry. It only steers the choice of method.
struct Shape {
  // A few moves reach thousands of states, so there is no order or locality to exploit.
  bool scattered;
  // Episodes can end, or some state is absorbing. This much is exact.
  bool has_exits;
  // Random walks often come back to where they just were, so news spreads by diffusion.
  bool diffusive;
  // Few moves can be undone by the next, so walks are carried along whatever the policy.
  bool one_way;
};

Shape SampleShape(const Mdp& mdp);

}  // namespace bellman

#pragma once

#include <span>
#include <vector>

#include "server/graph/end_components.h"
#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

// A model in which each end component has become one state, with all of its members' choices but
// those `inside` and those that, with no discount, are the same as another. Within a component a
// policy can go anywhere, so only the way out matters. Terminal states worth 0 become the end.
struct Quotient {
  // A choice of the original; kNoChoice for a component's choice to stop.
  struct Origin {
    StateId state;
    int32_t choice;
  };

  Mdp mdp;
  std::vector<StateId> image;  // of each original state, and of the end
  std::vector<Origin> origin;  // of each choice, by model-wide number

  Origin OriginOf(StateId state, int32_t choice) const {
    return origin[mdp.first_choice(state) + choice];
  }
};

// Any sets of non-terminal states will do for `loops`, if the `inside` choices stay in them.
// If `stop_rewards` is not empty, component c gains a first choice that pays stop_rewards[c] and
// ends the episode. Without `keep_rewards`, all other rewards and terminal values are 0.
// The ways out that the policy `in_use` takes are all kept, so that it can win its ties.
Quotient Collapse(const Mdp& mdp, const EndComponents& loops, std::span<const double> stop_rewards,
                  bool keep_rewards, const ChoiceVector& in_use = {});

}  // namespace bellman

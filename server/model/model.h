#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/criterion.h"
#include "server/model/mdp.h"

namespace bellman {

// A validated model as the user gave it: the numbers, and what they stand for. Immutable.
class Model {
 public:
  // A model of numbered states with no names, labels or default criterion.
  explicit Model(Mdp mdp);

  const Mdp& mdp() const;
  const Criterion& default_criterion() const;

  // States that an edit left with no choice, ascending. In mdp() they look terminal, worth 0.
  std::span<const StateId> dead_ends() const;

  // The states that carry a label, ascending; an error lists the labels there are.
  // "terminal" is every state with no choice, dead ends apart.
  absl::StatusOr<std::vector<StateId>> LabelledStates(std::string_view label) const;

  // Where entry `entry` of a choice's row arrives. It differs from the row's own next state only
  // where that is mdp().end().
  StateId Arrival(StateId state, uint32_t choice, uint32_t entry) const;

  // The user's number for the action of a choice in mdp(). It survives edits.
  uint32_t Action(StateId state, uint32_t choice) const;

  std::string StateName(StateId state) const;
};

// Lays `asked` over the model's default and checks the whole. In the result the discount and
// `minimize` are set, labels exist, and `final_values` is empty or has an entry for each state.
absl::StatusOr<Criterion> ResolveCriterion(const Model& model, const Criterion& asked);

}  // namespace bellman

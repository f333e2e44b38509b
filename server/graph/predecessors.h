#pragma once

#include <cstdint>
#include <span>

#include "server/graph/choice_set.h"
#include "server/graph/digraph.h"
#include "server/model/mdp.h"

namespace bellman {

// For each state and the end, the choices that can lead there, by model-wide number.
class Predecessors {
 public:
  // Of the `allowed` choices only.
  Predecessors(const Mdp& mdp, const ChoiceSet& allowed);

  std::span<const uint32_t> operator[](StateId state) const { return choices_[state]; }
  const Digraph& graph() const { return choices_; }
  // The state whose choice it is.
  StateId owner(uint32_t choice) const { return owner_[choice]; }

 private:
  Digraph choices_;
  Buffer<StateId> owner_;
};

}  // namespace bellman

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/model/rows.h"

namespace bellman {

// The choice of a state that has none.
inline constexpr int32_t kNoChoice = -1;

// For each state, the number of one of its choices in the Mdp, or kNoChoice.
using ChoiceVector = std::vector<int32_t>;

// A stationary policy, valid for some Mdp.
struct Policy {
  struct Share {
    int32_t choice;
    double probability;  // positive; a state's shares sum to 1
  };

  // If stochastic, each state's likeliest choice.
  ChoiceVector choice;
  // If stochastic, state s takes shares [share_begin[s], share_begin[s + 1]). Otherwise empty.
  std::vector<uint64_t> share_begin = {};
  std::vector<Share> shares = {};

  bool stochastic() const { return !share_begin.empty(); }
  // Empty where `choice` says all.
  std::span<const Share> SharesOf(StateId state) const {
    if (!stochastic()) return {};
    return {shares.data() + share_begin[state], shares.data() + share_begin[state + 1]};
  }
};

// Where a finite-horizon policy departs from its first stage: each state's changes of choice.
struct StageChanges {
  struct Change {
    uint32_t stage;  // holds from this stage until the state's next change
    int32_t choice;
  };

  // State s has changes [begin[s], begin[s + 1]), by ascending stage. Empty if no state has any.
  std::vector<uint64_t> begin;
  std::vector<Change> changes;

  std::span<const Change> Of(StateId state) const {
    if (begin.empty()) return {};
    return {changes.data() + begin[state], changes.data() + begin[state + 1]};
  }
  // The choice of `state` at `stage`, given its choice at stage 0.
  int32_t ChoiceAt(StateId state, uint32_t stage, int32_t first_choice) const;
};

}  // namespace bellman

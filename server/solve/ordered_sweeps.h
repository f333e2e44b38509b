#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// An order to sweep a model's states in, cut into strips, and which strips read which. It only
// guides the work, so one made for an earlier revision of the model is still of use.
struct SweepPlan {
  static constexpr uint32_t kStripStates = 128;

  // Takes the first states of the order; the rest follow by number.
  SweepPlan(std::vector<StateId> first_states, StateId state_count);

  std::vector<StateId> order;
  std::vector<uint32_t> position;              // in `order`, of each state and the end
  std::vector<std::vector<uint32_t>> readers;  // of each strip, as far as known
};

// Gauss-Seidel sweeps in the plan's order, starting at the strips of the `changed` states, and
// afterwards only where values still move. The front advances a little each sweep, so a state is
// swept while its neighbours are in cache, and then left. Wins where there is a goal to head for.
// Gives up, and returns false, if values do not settle behind the front: on the whole, or for
// `most_stalled` sweeps in a row.
bool SweepInOrder(Iterate& iterate, SweepPlan& plan, std::span<const StateId> changed,
                  double target, Run& run, uint64_t most_stalled = UINT64_MAX);

}  // namespace bellman

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <vector>

#include "server/analyze/chain_components.h"

namespace bellman {

// Where a chain goes from a start distribution.
struct LongRun {
  // For each state: the chance of ending there, and its share of all time. An episode that has
  // ended stays where it did, so the shares sum to 1.
  std::vector<double> endings;
  std::vector<double> shares;
  double expected_steps = 0;
};

// For an entry of a state's row that ends the episode: the state that it arrives in.
using ArrivalOf = absl::FunctionRef<StateId(StateId state, uint32_t entry)>;

// `start` has a chance for each state.
absl::StatusOr<LongRun> FollowChain(ChainComponents& chain, std::vector<double> start,
                                    ArrivalOf arrival, const Control& control);

}  // namespace bellman

#pragma once

#include <optional>
#include <vector>

#include "server/base/control.h"
#include "server/model/mdp.h"

namespace bellman {

// For a Markov chain (see PolicyChain in server/graph/submodels.h) whose matrix between
// non-terminal states is Q, and which ends from every state or has a discount below 1.
// Both refine their answer to near rounding, without proof. They give nothing if the system is
// singular in double precision, or time or memory runs out. A terminal state keeps its entry of
// the given vector, and has no effect on the others.

// x = rewards + discount * Q x. With rewards of 1, the expected number of moves.
std::optional<std::vector<double>> ExpectedTotals(const Mdp& chain, double discount,
                                                  const std::vector<double>& rewards,
                                                  const Control& control);

// x = start + discount * Q' x: the expected number of visits to each state.
std::optional<std::vector<double>> ExpectedVisits(const Mdp& chain, double discount,
                                                  const std::vector<double>& start,
                                                  const Control& control);

}  // namespace bellman

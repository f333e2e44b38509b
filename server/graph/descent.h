#pragma once

#include <optional>

#include "server/graph/sure_ways.h"
#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

inline constexpr double kLeastDrop = 0.02;

// A policy of the `ways` that loses at least kLeastDrop of height on every move, on average, and so
// arrives in a time proportional to the height. Heights start as the fewest moves to the target,
// and are raised where no choice descends. Empty if that takes many passes.
std::optional<ChoiceVector> Descend(const Mdp& mdp, const SureWays& ways);

}  // namespace bellman

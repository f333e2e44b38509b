#pragma once

#include <optional>

#include "server/graph/choice_set.h"
#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

inline constexpr double kLeastDrop = 0.02;

// A policy of `allowed` choices that loses at least kLeastDrop of height on every move, on average,
// and so reaches `target` in a time proportional to the height. Heights start as the fewest moves
// to the target, and are raised where no choice descends. Empty if that takes many passes.
// Every state outside the target must be able to reach it, and none inside has an allowed choice.
std::optional<ChoiceVector> Descend(const Mdp& mdp, const ChoiceSet& allowed,
                                    const StateSet& target);

}  // namespace bellman

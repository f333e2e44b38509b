#pragma once

#include <optional>

#include "server/graph/components.h"
#include "server/model/mdp.h"

namespace bellman {

// About how many outcomes a state has in all, and at least 1.
double EntriesPerState(const Mdp& mdp);

// Models with a clock are usually numbered by it. If all moves stay within short runs of
// consecutive states or leave them in one direction, this gives the runs' non-terminal states in
// the order of StrongComponents, far faster. Otherwise it gives up, nearly always at once.
std::optional<Components> NumberedBlocks(const Mdp& mdp);

}  // namespace bellman

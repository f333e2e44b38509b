#pragma once

#include "server/solve/iterate.h"
#include "server/solve/pace.h"
#include "server/solve/run.h"

namespace bellman {

// Synchronous sweeps, most of them over a cheap part of the model: in the end the choices that may
// yet be best, and with `follow_policy` the greedy policy alone, by Krylov steps where those gain
// more. Wins where the chain mixes fast, or has only a few slow modes.
// Returns whether the span of a backup's change is within `target`.
bool ModifiedPolicyIteration(Iterate& iterate, double target, bool follow_policy, Patience patience,
                             Run& run);

}  // namespace bellman

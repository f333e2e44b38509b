#pragma once

#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// How long sweeping may go on before another method gets its turn, in policy sweeps' worth of work.
struct Patience {
  double at_least;       // spent whatever the rate
  double at_most_to_go;  // still to spend, at the rate seen
};

inline constexpr Patience kEndlessPatience = {kInfinity, kInfinity};

// Synchronous sweeps, most of them over a cheap part of the model: with `follow_policy` the greedy
// policy alone, and in the end the choices that may yet be best. Wins where the chain mixes fast.
// Returns whether the span of a backup's change is within `target`.
bool ModifiedPolicyIteration(Iterate& iterate, double target, bool follow_policy, Patience patience,
                             Run& run);

}  // namespace bellman

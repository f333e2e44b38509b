#pragma once

#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// How long sweeping may go on before another method gets its turn, in units of BackupCost.
struct Patience {
  double at_least;       // spent whatever the rate
  double at_most_to_go;  // still to spend, at the rate seen
};

inline constexpr Patience kEndlessPatience = {kInfinity, kInfinity};

// The work of one policy sweep, for a policy of typical rows, in units of BackupCost.
double PolicySweepCost(const Mdp& mdp);

// Synchronous sweeps, most of them over a cheap part of the model: in the end the choices that may
// yet be best, and with `follow_policy` the greedy policy alone, by Krylov steps where those gain
// more. Wins where the chain mixes fast, or has only a few slow modes.
// Returns whether the span of a backup's change is within `target`.
bool ModifiedPolicyIteration(Iterate& iterate, double target, bool follow_policy, Patience patience,
                             Run& run);

}  // namespace bellman

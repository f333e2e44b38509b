#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>

#include "server/linear/linear_solver.h"
#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// Brings the values of a Markov chain to where a backup's change has a span within the target.
// Returns false if it cannot.
using Evaluator = absl::FunctionRef<bool(Iterate& chain, double target)>;

// One linear solve for the chain's remaining error.
bool EvaluateByLinearSolve(Iterate& chain, double target, LinearSolver& solver);

struct Rounds {
  // Begins by evaluating the iterate's policy, not the greedy one.
  bool from_policy = false;
  // Follows each round that gains little with sweeps, which carry news further than it does.
  bool look_ahead = false;
  // Gives up when round after round switches few states and does not halve the span.
  bool impatient = false;
};

// Evaluates, roughly while the policy is still changing, and switches on a real improvement only.
// At discount 1 every policy evaluated ends: a state that would not is steered to an end.
// Returns whether the span of a backup's change came within `target`.
bool PolicyIteration(Iterate& iterate, double target, Rounds rounds, Evaluator evaluate, Run& run);

}  // namespace bellman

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

// Evaluates, roughly while the policy is still changing, and switches on a real improvement only.
// With `from_policy` it begins by evaluating the iterate's policy, and otherwise from the greedy
// one. At discount 1 every policy evaluated ends: a state that would not is steered to an end.
// Returns whether the span of a backup's change came within `target` in `most_rounds`.
bool PolicyIteration(Iterate& iterate, double target, bool from_policy, uint64_t most_rounds,
                     Evaluator evaluate, Run& run);

}  // namespace bellman

#pragma once

#include "server/linear/linear_solver.h"
#include "server/solve/by_components.h"

namespace bellman {

// Policy iteration with evaluations that do not wait for the chain to mix: component by component
// where the policy's chain falls apart, and otherwise by linear solves of the given stage.
// Returns whether that is the end of it: the target, a limit of the run, or rounding.
bool ByLinearSolves(Iterate& iterate, double target, LinearSolver::Stage stage, Subsolver solve,
                    Run& run);

}  // namespace bellman

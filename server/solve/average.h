#pragma once

#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// The best long-run average from each state, for any problem at discount 1. Ending gains 0.
Answer SolveAverage(const Problem& problem, double tolerance, Run& run);

// The bias of a policy whose gains are given: the total of reward less gain, averaged over time
// where that oscillates. Computed to about `tolerance`, without proof.
Values Bias(const Problem& problem, const Answer& gains, double tolerance, const Run& run);

}  // namespace bellman

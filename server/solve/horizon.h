#pragma once

#include <cstdint>

#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

struct StagedAnswer {
  Answer first;  // of stage 0
  Values next_values;
  StageChanges later;
};

// Backward induction over one move or more from `final_values`, which may be minus infinity.
StagedAnswer SolveHorizon(const Problem& problem, uint32_t horizon, Values final_values, Run& run);

}  // namespace bellman

#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "server/graph/choice_set.h"
#include "server/solve/problem.h"
#include "server/solve/run.h"

namespace bellman {

// Which totals are finite, in a problem at discount 1 that has no end component of free choices.
struct Fates {
  StateSet finite;
  StateSet winning;  // worth plus infinity; any other state is worth minus infinity
  // For each winning state that the gains do not show to win, a choice that does.
  ChoiceVector choice;
  // If not empty the rest is void: these states' gain cannot be told from 0.
  std::vector<StateId> undecided;
};

// Each state's best long-run average, to within `error`.
struct Gains {
  Values values;
  double error;
};

// Uses the graph where it can. `find_gains(tight)` is called only if there are winning loops.
Fates FindFates(const Problem& problem, bool all_can_end,
                absl::FunctionRef<Gains(bool tight)> find_gains, Run& run);

}  // namespace bellman

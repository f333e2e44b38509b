#pragma once

#include <cstdint>
#include <vector>

#include "server/graph/choice_set.h"
#include "server/solve/problem.h"

namespace bellman {

struct GoalOrder {
  std::vector<StateId> states;  // those of the region that can leave it, best first
  double floor = 0;             // a guess at a value below all of theirs
};

// Orders a region so that states tend to come after those they should move to: by Dijkstra's
// search outwards from its exits, where crossing an edge costs what trying until it works would.
// States outside the region are worth `values`.
GoalOrder OrderFromExits(const Problem& problem, const StateSet& region, const Values& values);

}  // namespace bellman

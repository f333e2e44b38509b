#pragma once

#include <cstdint>

#include "server/graph/choice_set.h"
#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

enum class FreeLoops : uint8_t {
  kWorthZero,
  kMustBeLeft,  // every state must then be able to end
};

// The best total of any problem at discount 1: finite or not, state by state.
Answer SolveTotal(const Problem& problem, FreeLoops free_loops, const Request& request, Run& run);

// Solves the part of a problem that stays within `region`, by `solve`. The other states are worth
// minus infinity, and take their first choice.
Answer SolveWithin(const Problem& problem, const StateSet& region, const Request& request,
                   absl::FunctionRef<Answer(const Problem&, const Request&)> solve);

}  // namespace bellman

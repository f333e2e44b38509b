#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// For a total that pays only on ending, as the chance of reaching a goal does. The graph shows
// which states can make sure of the best ending, and `solve_rest` gets a problem in which they are
// one state. Empty if the problem is of another kind, or few states can.
std::optional<Answer> SolveForTopPrize(
    const Problem& problem, const Request& request, Run& run,
    absl::FunctionRef<Answer(const Problem&, const Request&)> solve_rest);

}  // namespace bellman

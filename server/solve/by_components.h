#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>

#include "server/graph/components.h"
#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// Brings an iterate to where a backup's change has a span within the target, or as near as it can.
using Subsolver = absl::FunctionRef<void(Iterate& iterate, double target, Run& run)>;

// The component that holds most of the states, if one does.
std::optional<uint32_t> DominantComponent(const Components& components);

// Solves components `first` up to `last` in order, each once those it enters are done: a single
// state by formula, a small component by sweeps in cache, and any other by `solve`.
void SolveByComponents(Iterate& iterate, const Components& components, uint32_t first,
                       uint32_t last, double target, Subsolver solve, Run& run);

}  // namespace bellman

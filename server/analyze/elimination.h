#pragma once

#include <cstdint>
#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// The stationary distribution of an irreducible chain, up to a factor, by eliminating its states in
// order as Grassmann, Taksar and Heyman do. That never subtracts, so even the rarest states come
// out right. Gives up once it is clear that it would take over `most_work` multiplications, or if
// time or memory runs out.
std::optional<Vector> StationaryByElimination(const LinearSystem& chain, uint64_t most_work,
                                              const Control& control);

}  // namespace bellman

// Eliminating a chain's states in order, as Grassmann, Taksar and Heyman do. That never subtracts,
// so even the rarest states come out right. Both functions give up once it is clear that they would
// take over `most_work` multiplications, or if time or memory runs out.
#pragma once

#include <cstdint>
#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// Enough work for any small chain, and for a long thin one.
inline uint64_t ModestWork(const LinearSystem& chain) {
  return chain.size() <= 128 ? UINT64_MAX : 32 * chain.weight.size();
}

// The stationary distribution, up to a factor, of an irreducible chain with no leaks.
std::optional<Vector> StationaryByElimination(const LinearSystem& chain, uint64_t most_work,
                                              const Control& control);

// From each state, the expected number of moves before the chain leaks.
std::optional<Vector> StepsByElimination(const LinearSystem& chain, uint64_t most_work,
                                         const Control& control);

}  // namespace bellman

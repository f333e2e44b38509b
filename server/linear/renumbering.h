#pragma once

#include <cstdint>

#include "server/linear/system.h"

namespace bellman {

// The unknowns in an order that keeps linked ones near each other, so that sweeps stay in cache and
// can be cut into parts. Empty if the system is so numbered already, or no such order is found.
Buffer<uint32_t> LocalOrder(const LinearSystem& system);

// The system whose unknown i is order[i].
LinearSystem Renumbered(const LinearSystem& system, const Buffer<uint32_t>& order);

}  // namespace bellman

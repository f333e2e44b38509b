#pragma once

#include <cstdint>

#include "server/linear/system.h"

namespace bellman {

// Groups of unknowns that a coarser system treats as one.
struct Aggregates {
  uint32_t count = 0;
  // Each unknown's group, or `count` for one that leaks so fast that smoothing alone settles it.
  Buffer<uint32_t> of;
};

// Groups of about four strongly linked unknowns, by pairing twice (after Notay).
Aggregates Aggregate(const LinearSystem& system);

// The system with each group's rows summed and its unknowns made equal.
LinearSystem Coarsen(const LinearSystem& system, const Aggregates& groups);

}  // namespace bellman

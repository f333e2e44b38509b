#pragma once

#include <cstdint>

#include "server/model/rows.h"

namespace bellman {

// The kernel may read, and ignores, this many numbers past the last one that a row refers to.
inline constexpr uint32_t kVectorPadding = 8;

// products[i] = the dot product of row first + i with `x`, for the rows before `last`.
void MultiplyRows(const Rows& rows, uint32_t first, uint32_t last, const double* x,
                  double* products);

}  // namespace bellman

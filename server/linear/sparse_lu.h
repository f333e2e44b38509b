#pragma once

#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// Solves by Eigen's sparse LU. Empty if the matrix is singular in double precision, or if its
// factors would need more memory than `control` grants.
std::optional<Vector> SolveBySparseLu(const LinearSystem& system, const Vector& right_side,
                                      const Control& control);

}  // namespace bellman

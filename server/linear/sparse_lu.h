#pragma once

#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// Solves by Eigen's sparse LU. Empty if the matrix is singular in double precision, if its factors
// would take over about a minute or more memory than `control` grants, or if time runs out.
std::optional<Vector> SolveBySparseLu(const LinearSystem& system, const Vector& right_side,
                                      const Control& control);

}  // namespace bellman

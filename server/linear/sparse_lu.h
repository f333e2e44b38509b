#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// Solves by Eigen's sparse LU. Empty if the matrix is singular in double precision, if its factors
// would take over about a minute or more memory in all than `has_memory` grants, or if time runs
// out.
std::optional<Vector> SolveBySparseLu(const LinearSystem& system, const Vector& right_side,
                                      const Control& control,
                                      absl::FunctionRef<bool(uint64_t)> has_memory);

}  // namespace bellman

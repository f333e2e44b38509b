#pragma once

#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// The stationary distribution, up to a factor, of an irreducible chain with no leaks, given by its
// moves between different states. With `last_is_rare`, the flow into the last state is accurate
// however small it is. Empty if no method gets within about 1e-8, or time or memory runs out.
std::optional<Vector> Stationary(const LinearSystem& chain, bool last_is_rare,
                                 const Control& control);

}  // namespace bellman

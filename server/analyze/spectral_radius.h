#pragma once

#include <absl/status/statusor.h>

#include "server/analyze/chain_components.h"

namespace bellman {

struct Interval {
  double low = 0;
  double high = 0;
};

// Bounds on the spectral radius of the chain's matrix between non-terminal states. They are within
// about 1e-10 of each other unless a large component uses up the work allowed, or time runs out.
absl::StatusOr<Interval> SpectralRadius(ChainComponents& chain, const Control& control);

}  // namespace bellman

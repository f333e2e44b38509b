#pragma once

#include <cstdint>
#include <span>

#include "server/simulate/simulate.h"

namespace bellman {

// Sets the mean, standard error, variance, quantiles and histogram of at least one return, and
// reorders the returns. Where both infinities occur, the mean is `worst`. Polls for cancellation.
void DescribeReturns(std::span<double> returns, uint32_t bins, double worst, Simulation& result);

}  // namespace bellman

#pragma once

#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// Van der Vorst's BiCGSTAB for a Markov chain, with the backup kernel as its product: nothing to
// set up, and threaded. It works until a backup's change would have a span within `target`, or for
// about `most` products, and moves the values only if that is a gain. Returns the products made.
int ImproveByBicgstab(Iterate& chain, double target, double most, const Run& run);

}  // namespace bellman

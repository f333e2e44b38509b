#pragma once

#include <absl/functional/function_ref.h>

#include "server/graph/quotient.h"
#include "server/graph/sure_ways.h"
#include "server/solve/run.h"

namespace bellman {

// A choice for each travelling state that heads for the target without dawdling. `meanwhile` runs
// on the calling thread, beside the search.
ChoiceVector Steer(const Mdp& mdp, const SureWays& ways, const Run& run,
                   absl::FunctionRef<void()> meanwhile);

// A policy of the quotient as one of the model. In a component that is to be left, states head for
// the chosen exit without dawdling. In one that stops they follow `staying`, or any
// choice that stays if that is empty.
ChoiceVector LiftPolicy(const Mdp& mdp, const EndComponents& loops, const Quotient& quotient,
                        const ChoiceVector& choice, const ChoiceVector& staying, const Run& run);

// Values of the quotient as those of the model.
Values LiftValues(const Quotient& quotient, const Values& values);

}  // namespace bellman

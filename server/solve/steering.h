#pragma once

#include "server/graph/quotient.h"
#include "server/solve/run.h"

namespace bellman {

// A policy of the quotient as one of the model. In a component that is to be left, states head for
// the chosen exit without dawdling. In one that stops they follow `staying`, or any
// choice that stays if that is empty.
ChoiceVector LiftPolicy(const Mdp& mdp, const EndComponents& loops, const Quotient& quotient,
                        const ChoiceVector& choice, const ChoiceVector& staying, const Run& run);

// Values of the quotient as those of the model.
Values LiftValues(const Quotient& quotient, const Values& values);

}  // namespace bellman

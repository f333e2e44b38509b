// On a plateau of states of equal value, free moves all tie, and a policy can wander there for
// longer than doubles can count. TotalProof must outweigh every such wander; this proof need not.
//
// From below: a tiny toll on each move gives a policy that does not dawdle.
// From above: a model in which each plateau is one state can only be worth more.
#pragma once

#include "server/graph/choice_set.h"
#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// The free choices whose next states all have their own state's value, to within `level`.
ChoiceSet TiedChoices(const Problem& problem, const Values& values, double level);

// For a problem as SolveAndProve takes at discount 1. The bounds are infinite if it fails.
Answer SolveAcrossPlateaus(const Problem& problem, const Request& request, const Run& run);

}  // namespace bellman

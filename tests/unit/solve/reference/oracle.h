// Right answers by slow, plain means that share nothing with the solver.
#pragma once

#include <vector>

#include "server/model/criterion.h"
#include "server/model/policy.h"
#include "tests/unit/model/samples/samples.h"

namespace bellman::reference {

// What a policy earns from each state, by elimination in quadruple precision. Totals and averages
// are taken as their limits, at a discount of 1 - 1e-20. For a few states.
std::vector<double> Earned(const samples::Table& table, const Criterion& criterion,
                           const ChoiceVector& choice, const StageChanges& later = {});

// The best of that over every deterministic policy, or by backward induction for a horizon.
std::vector<double> Best(const samples::Table& table, const Criterion& criterion);

// The greatest values, or those of a policy, by sweeps in long double until nothing moves. For
// thousands of states, where sweeps from 0 converge.
std::vector<double> BySweeps(const samples::Table& table, double discount,
                             const ChoiceVector* choice = nullptr);

}  // namespace bellman::reference

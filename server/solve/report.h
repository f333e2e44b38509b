// Turning the solver's answers into the user's terms.
#pragma once

#include <vector>

#include "server/model/model.h"
#include "server/solve/answer.h"
#include "server/solve/question.h"
#include "server/solve/solution.h"

namespace bellman {

// The model's own states, in the user's sign.
std::vector<double> UserValues(const Model& model, const Criterion& criterion,
                               const Values& values);

// The recurrent classes of the answer's policy among the states of infinite value.
std::vector<InfiniteLoop> FindInfiniteLoops(const Model& model, const Question& question,
                                            const Answer& answer);

// Why there is no answer, naming the states.
absl::Status Decline(const Model& model, const std::vector<StateId>& undecided);

}  // namespace bellman

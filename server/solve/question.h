#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "server/model/model.h"
#include "server/model/policy.h"
#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// A model and a criterion, with labels turned into numbers. States and choices keep their numbers,
// but labelled states are terminal. If an episode can end without the label of `until`, there is
// one more state where that leads: a loop that adds 1 for ever, as other terminal states become.
struct Question {
  Problem problem;
  std::vector<StateId> dead_ends;
};

absl::StatusOr<Question> MakeQuestion(const Model& model, const Criterion& criterion,
                                      const Run& run);

// Makes sure of memory for the chain of a policy, or of a typical one if null.
void RequirePolicyMemory(const Mdp& mdp, const Policy* policy, const Run& run);

// Carries choices between a model and its question: exactly the states of `mdp` that have a choice
// get one, the first if `choice` has none for them.
ChoiceVector ChoicesIn(const Mdp& mdp, ChoiceVector choice);

// The same question of the policy's Markov chain.
Question Following(Question question, const Policy& policy);

// For any criterion but a horizon.
Answer Ask(const Question& question, const Criterion& criterion, const Request& request, Run& run);

}  // namespace bellman

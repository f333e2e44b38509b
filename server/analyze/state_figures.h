// What a solution says about single states. `solution` is for `model` unless stated otherwise.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "server/model/model.h"
#include "server/solve/solution.h"

namespace bellman {

// These three have the fields of their messages, with numbers for names.
struct Branch {
  StateId next_state = 0;
  double probability = 0;
  double reward = 0;
  double next_value = 0;
  double contribution = 0;
  bool terminated = false;
};

struct ActionValue {
  uint32_t action = 0;
  double q_value = 0;
  std::vector<Branch> branches = {};
  std::optional<double> bias = {};
};

struct StateDetail {
  StateId state = 0;
  double value = 0;
  std::optional<uint32_t> action = {};
  std::vector<ActionValue> action_values = {};
};

// The solution's choice at a stage, which must be 0 unless it has a horizon; or kNoChoice.
int32_t ChoiceAt(const Solution& solution, StateId state, uint32_t stage);

// A state with its Q values and their branches.
StateDetail ExplainState(const Model& model, const Solution& solution, StateId state);

// A state of `model`, from a solution of `solved`: the same model, or an earlier revision. Q values
// are those of today's choices under the solution's values. If the solution's action is gone, the
// best of the others takes its place. A wall is worth what a dead end is. Reads only this state's
// choices.
StateDetail QueryState(const Model& model, const Model& solved, const Solution& solution,
                       StateId state, uint32_t stage);

// How a state's other actions compare with the solution's own, at the first stage.
struct Alternatives {
  std::optional<uint32_t> runner_up = {};  // an action
  double gap = kInfinity;
  std::vector<uint32_t> tied = {};  // actions, the solution's own included
};

// Fills `alternatives`, whose memory a loop over states can reuse.
void FindAlternatives(const Model& model, const Solution& solution, StateId state,
                      Alternatives& alternatives);

// The value of the model's start distribution, if it has one.
std::optional<double> StartValue(const Model& model, const Solution& solution);

// The states, ascending, whose action differs between solutions of two revisions of a model.
std::vector<StateId> ChangedStates(const Model& old_model, const Solution& old_solution,
                                   const Model& model, const Solution& solution);

}  // namespace bellman

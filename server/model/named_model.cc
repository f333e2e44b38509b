// The inline form of a model, turned into the chunks of an upload.

#include <absl/container/inlined_vector.h>

#include <utility>

#include "server/base/status.h"
#include "server/model/builder.h"
#include "server/model/faults.h"
#include "server/model/names.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

std::vector<std::string_view> AllNames(const NameTable& table) {
  std::vector<std::string_view> names(table.size());
  for (uint32_t number = 0; number < table.size(); ++number) names[number] = table[number];
  return names;
}

// Numbers the states from 0, and passes on the facts about them.
absl::Status AddStates(const std::vector<NamedState>& states, NameTable& names,
                       ModelBuilder& builder) {
  for (const NamedState& state : states) {
    if (state.name.empty()) return Invalid("states[{}] has no name", names.size());
    const StateId number = names.size();
    if (names.Intern(state.name) != number) {
      return Invalid("the state {} is listed twice", Quote(state.name));
    }
    const std::span only(&number, 1);
    const auto unless_zero = [&](const double& value) {
      return value == 0 ? StateNumbers{} : StateNumbers{only, {&value, 1}};
    };
    // Even a terminal value of 0 shows that the state is meant, and no typing slip.
    StateChunk facts{.rewards = unless_zero(state.reward),
                     .terminal_values = {only, {&state.terminal_value, 1}},
                     .start = unless_zero(state.start_probability)};
    for (const std::string_view label : state.labels) facts.labels.push_back({label, only});
    BELLMAN_RETURN_IF_ERROR(builder.Add(facts));
  }
  return absl::OkStatus();
}

absl::Status AddTransitions(const std::vector<Transition>& transitions, NameTable& state_names,
                            ModelBuilder& builder) {
  NameTable action_names;
  std::vector<uint32_t> states;
  std::vector<uint32_t> actions;
  std::vector<uint32_t> next_states;
  std::vector<double> probabilities;
  std::vector<double> rewards;
  absl::InlinedVector<bool, 8> terminated;
  for (const Transition& transition : transitions) {
    if (transition.state.empty() || transition.next_state.empty()) {
      return Invalid("transitions[{}] has no {}", states.size(),
                     transition.state.empty() ? "state" : "next_state");
    }
    states.push_back(state_names.Intern(transition.state));
    actions.push_back(action_names.Intern(transition.action));
    next_states.push_back(state_names.Intern(transition.next_state));
    probabilities.push_back(transition.probability);
    rewards.push_back(transition.reward);
    terminated.push_back(transition.terminated);
  }
  BELLMAN_RETURN_IF_ERROR(builder.Add(NameChunk{AllNames(state_names), AllNames(action_names)}));
  return builder.Add(TableChunk{states, actions, next_states, probabilities, rewards, terminated});
}

}  // namespace

absl::StatusOr<Model> BuildModel(const NamedModel& named, ReserveMemory reserve) {
  const bool has_states = !named.transitions.empty() || !named.states.empty();
  if (named.grid && has_states) return Invalid("a model has a grid or transitions, not both");
  BELLMAN_ASSIGN_OR_RETURN(ModelBuilder builder, ModelBuilder::Start({.criterion = named.criterion,
                                                                      .normalize = named.normalize,
                                                                      .grid = named.grid},
                                                                     std::move(reserve)));
  if (has_states) {
    NameTable state_names;
    BELLMAN_RETURN_IF_ERROR(AddStates(named.states, state_names, builder));
    BELLMAN_RETURN_IF_ERROR(AddTransitions(named.transitions, state_names, builder));
  }
  return builder.Finish();
}

}  // namespace bellman

#include "tests/unit/model/samples/samples.h"

#include <absl/container/inlined_vector.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "server/base/status.h"

namespace bellman::samples {
namespace {

absl::Status AddFacts(const Table& table, ModelBuilder& builder) {
  for (const auto& [state, value] : table.terminal_values) {
    BELLMAN_RETURN_IF_ERROR(builder.Add(StateChunk{.terminal_values = {{&state, 1}, {&value, 1}}}));
  }
  for (const auto& [state, chance] : table.start) {
    BELLMAN_RETURN_IF_ERROR(builder.Add(StateChunk{.start = {{&state, 1}, {&chance, 1}}}));
  }
  for (const auto& [name, states] : table.labels) {
    BELLMAN_RETURN_IF_ERROR(builder.Add(StateChunk{.labels = {{name, states}}}));
  }
  return absl::OkStatus();
}

}  // namespace

Table ChainTable(const std::vector<std::vector<Outcome>>& rows, Table table) {
  for (const std::vector<Outcome>& row : rows) {
    table.states.emplace_back();
    if (!row.empty()) table.states.back()[0] = row;
  }
  return table;
}

absl::StatusOr<Model> Upload(const Table& table, UploadHeader header, size_t chunk,
                             ReserveMemory reserve) {
  std::vector<uint32_t> choice_counts;
  std::vector<uint32_t> outcome_counts;
  std::vector<uint32_t> actions;
  std::vector<StateId> next;
  std::vector<double> probabilities;
  std::vector<double> rewards;
  absl::InlinedVector<bool, 8> terminated;
  for (const auto& choices : table.states) {
    choice_counts.push_back(choices.size());
    for (const auto& [action, outcomes] : choices) {
      actions.push_back(action);
      outcome_counts.push_back(outcomes.size());
      for (const Outcome& outcome : outcomes) {
        next.push_back(outcome.next);
        probabilities.push_back(outcome.probability);
        rewards.push_back(outcome.reward);
        terminated.push_back(outcome.terminated);
      }
    }
  }
  header.state_count = table.states.size();
  BELLMAN_ASSIGN_OR_RETURN(ModelBuilder builder, ModelBuilder::Start(header, std::move(reserve)));
  BELLMAN_RETURN_IF_ERROR(builder.Add(ChoiceChunk{choice_counts, outcome_counts, {}, actions}));
  for (size_t first = 0; first < next.size(); first += chunk) {
    const size_t size = std::min(chunk, next.size() - first);
    BELLMAN_RETURN_IF_ERROR(builder.Add(ChoiceChunk{.next_states = {&next[first], size},
                                                    .probabilities = {&probabilities[first], size},
                                                    .outcome_rewards = {&rewards[first], size},
                                                    .terminated = {&terminated[first], size}}));
  }
  BELLMAN_RETURN_IF_ERROR(AddFacts(table, builder));
  return builder.Finish();
}

std::vector<Outcome> RandomOutcomes(std::mt19937& random, StateId states) {
  const auto whole = [&] { return static_cast<double>(random() % 9) - 4; };
  const bool even_pay = random() % 2 == 0;
  const double pay = whole();
  std::vector<Outcome> outcomes;
  for (uint32_t left = 16; left > 0;) {
    const uint32_t part = outcomes.size() == 3 ? left : 1 + random() % left;
    left -= part;
    outcomes.push_back({static_cast<StateId>(random() % states), part / 16.0,
                        even_pay ? pay : whole(), random() % 12 == 0});
  }
  return outcomes;
}

Table RandomTable(std::mt19937& random, StateId states) {
  Table table;
  table.states.resize(states);
  table.labels["goal"] = {states - 1};
  table.start = {{0, 0.25}};
  table.start[states / 2] += 0.75;
  for (StateId state = 0; state < states; ++state) {
    if (random() % 10 == 0) table.labels["goal"].push_back(state);
    if (state > 0 && random() % 6 == 0) {
      table.terminal_values[state] = static_cast<double>(random() % 7) - 3;
      continue;
    }
    for (int i = 0; i < 3; ++i) table.states[state][random() % 4] = RandomOutcomes(random, states);
  }
  return table;
}

Policy RandomPolicy(std::mt19937& random, const Model& model) {
  std::vector<uint32_t> states;
  std::vector<uint32_t> actions;
  std::vector<double> chances;
  for (StateId state = 0; state < model.mdp().state_count(); ++state) {
    const uint32_t choices = model.mdp().choices(state).size();
    if (choices == 0) continue;
    for (const double chance : random() % 2 == 0 ? std::vector{1.0} : std::vector{0.2, 0.3, 0.5}) {
      states.push_back(state);
      actions.push_back(model.Action(state, random() % choices));
      chances.push_back(chance);
    }
  }
  return Must(
      ResolvePolicy(model, {.states = states, .actions = actions, .probabilities = chances}));
}

Grid SlipperyGrid() {
  return {.rows = {"...G", "..P.", "....", ".S.."},
          .legend = {{".", {.arrival_reward = -1}},
                     {"S", {.start = true, .arrival_reward = -1}},
                     {"G", {.arrival_reward = 10, .terminal_value = 0, .label = "goal"}},
                     {"P", {.arrival_reward = -20, .terminal_value = 0}}},
          .slip = 0.2};
}

Grid RobotGrid() {
  return {.rows = {"...G", ".#.P", "S..."},
          .legend = {{"G", {.terminal_value = 1, .label = "goal"}}, {"P", {.terminal_value = -1}}},
          .slip = 0.2,
          .step_reward = -0.04};
}

Model GridModel(const Grid& grid, double discount) {
  return Must(BuildModel({.criterion = {.discount = discount}, .grid = grid}));
}

Policy Arrows(const Model& model, std::string_view arrows) {
  std::vector<int32_t> positions;
  for (const char arrow : arrows) {
    positions.push_back(static_cast<int32_t>(std::string_view("^>v<").find(arrow)));
  }
  return Must(ResolvePolicy(model, {.positions = positions}));
}

std::string Describe(const Model& model, StateId state) {
  if (model.IsWall(state)) return "wall";
  if (model.IsDeadEnd(state)) return "dead end";
  const Choices choices = model.mdp().choices(state);
  if (choices.empty()) return fmt::format("terminal {}", model.mdp().terminal_value(state));
  std::string text = model.mdp().terminal_value(state) == 0 ? "" : "a stray terminal value, ";
  for (uint32_t choice = 0; choice < choices.size(); ++choice) {
    text += fmt::format("{}{}({:.12g}):", choice == 0 ? "" : "; ",
                        model.ActionName(model.Action(state, choice)), choices.reward(choice));
    const Row row = choices.row(choice);
    const std::span<const double> paid = model.OutcomeRewards(state, choice);
    for (uint32_t i = 0; i < row.size; ++i) {
      text += fmt::format("{} {} {:.12g}", i == 0 ? "" : ",",
                          model.StateName(model.Arrival(state, choice, i)), row.probability[i]);
      if (!paid.empty()) text += fmt::format(" pays {:.12g}", paid[i]);
      if (row.next[i] == model.mdp().end()) text += " ends";
    }
  }
  return text;
}

std::string Describe(const Model& model, std::string_view state) {
  return Describe(model, Must(model.FindState(state)));
}

std::vector<std::string> Describe(const Model& model) {
  std::vector<std::string> states(model.mdp().state_count());
  for (StateId state = 0; state < states.size(); ++state) states[state] = Describe(model, state);
  return states;
}

}  // namespace bellman::samples

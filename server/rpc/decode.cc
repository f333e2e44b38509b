#include "server/rpc/decode.h"

#include <optional>
#include <vector>

namespace bellman::rpc {
namespace {

template <typename T>
std::optional<T> If(bool present, T value) {
  return present ? std::optional<T>(std::move(value)) : std::nullopt;
}

std::string_view Item(const std::string& text) { return text; }

Transition Item(const v1::Transition& m) {
  return {m.state(), m.action(), m.next_state(), m.probability(), m.reward(), m.terminated()};
}

NamedState Item(const v1::State& m) {
  return {m.name(),
          m.reward(),
          m.terminal_value(),
          m.start_probability(),
          {m.labels().begin(), m.labels().end()}};
}

Label Item(const v1::Label& m) { return {m.name(), Span(m.states())}; }

StateNumbers Item(const v1::StateNumbers& m) { return {Span(m.states()), Span(m.values())}; }

PolicyEntry Item(const v1::PolicyEntry& m) {
  return {m.state(), m.action(), If(m.has_probability(), m.probability()), m.line()};
}

ChoiceName Item(const v1::ChoiceName& m) { return {m.state(), m.action()}; }

ChoiceReward Item(const v1::ChoiceReward& m) { return {m.state(), m.action(), m.reward()}; }

CellKind Item(const v1::CellKind& m) {
  return {.wall = m.wall(),
          .start = m.start(),
          .arrival_reward = m.arrival_reward(),
          .terminal_value = If(m.has_terminal_value(), m.terminal_value()),
          .label = m.label(),
          .water = m.water()};
}

Grid Item(const v1::Grid& m) {
  Grid grid{.rows = {m.rows().begin(), m.rows().end()},
            .slip = m.slip(),
            .step_reward = m.step_reward(),
            .diagonals = m.diagonals()};
  for (const auto& [character, kind] : m.legend()) grid.legend.emplace(character, Item(kind));
  for (const auto& [cell, kind] : m.cells()) grid.cells.emplace(cell, Item(kind));
  return grid;
}

template <typename Message>
auto Items(const google::protobuf::RepeatedPtrField<Message>& messages) {
  std::vector<decltype(Item(messages[0]))> items;
  items.reserve(messages.size());
  for (const Message& message : messages) items.push_back(Item(message));
  return items;
}

}  // namespace

Criterion Decode(const v1::Criterion& message) {
  return {.discount = If(message.has_discount(), message.discount()),
          .horizon = If(message.has_horizon(), message.horizon()),
          .average = message.average(),
          .reach = message.reach(),
          .until = message.until(),
          .minimize = If(message.has_minimize(), message.minimize()),
          .final_values = {message.final_values().begin(), message.final_values().end()}};
}

NamedModel Decode(const v1::Model& message) {
  return {.criterion = Decode(message.criterion()),
          .transitions = Items(message.transitions()),
          .states = Items(message.states()),
          .grid = If(message.has_grid(), Item(message.grid())),
          .normalize = message.normalize()};
}

UploadHeader Decode(const v1::UploadHeader& message) {
  return {.criterion = Decode(message.criterion()),
          .state_count = message.state_count(),
          .choice_count = message.choice_count(),
          .outcome_count = message.outcome_count(),
          .normalize = message.normalize(),
          .source = message.source(),
          .grid = If(message.has_grid(), Item(message.grid()))};
}

ChoiceChunk Decode(const v1::ChoiceChunk& message) {
  return {.choice_counts = Span(message.choice_counts()),
          .outcome_counts = Span(message.outcome_counts()),
          .choice_rewards = Span(message.choice_rewards()),
          .actions = Span(message.actions()),
          .choice_lines = Span(message.choice_lines()),
          .next_states = Span(message.next_states()),
          .probabilities = Span(message.probabilities()),
          .outcome_rewards = Span(message.outcome_rewards()),
          .terminated = Span(message.terminated()),
          .outcome_lines = Span(message.outcome_lines())};
}

TableChunk Decode(const v1::TableChunk& message) {
  return {.states = Span(message.states()),
          .actions = Span(message.actions()),
          .next_states = Span(message.next_states()),
          .probabilities = Span(message.probabilities()),
          .rewards = Span(message.rewards()),
          .terminated = Span(message.terminated()),
          .lines = Span(message.lines())};
}

NameChunk Decode(const v1::NameChunk& message) {
  return {.states = Items(message.states()), .actions = Items(message.actions())};
}

StateChunk Decode(const v1::StateChunk& message) {
  return {.rewards = Item(message.rewards()),
          .terminal_values = Item(message.terminal_values()),
          .start = Item(message.start()),
          .labels = Items(message.labels())};
}

PolicyInput Decode(const v1::Policy& message) {
  return {.entries = Items(message.entries()),
          .positions = Span(message.positions()),
          .states = Span(message.states()),
          .actions = Span(message.actions()),
          .probabilities = Span(message.probabilities()),
          .source = message.source()};
}

ModelEdit Decode(const v1::ModelEdit& message) {
  ModelEdit edit{.set_choices = Items(message.set_choices()),
                 .remove_choices = Items(message.remove_choices()),
                 .set_rewards = Items(message.set_rewards()),
                 .all_rewards = Span(message.all_rewards()),
                 .discount = If(message.has_discount(), message.discount()),
                 .block_cells = Items(message.block_cells()),
                 .free_cells = Items(message.free_cells()),
                 .goal = If<std::string_view>(message.has_goal(), message.goal()),
                 .slip = If(message.has_slip(), message.slip()),
                 .step_reward = If(message.has_step_reward(), message.step_reward())};
  for (const auto& [state, value] : message.terminal_values()) {
    edit.terminal_values.emplace(state, value);
  }
  return edit;
}

}  // namespace bellman::rpc

#include "client/formats/collected_model.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>

namespace bellman::formats {
namespace {

constexpr int32_t kByPosition = -1;

// Appends a column that earlier chunks may have left out; it belongs at `begin`.
template <typename T, typename Column>
void Append(std::vector<T>& all, size_t begin, const Column& column, T missing = {}) {
  if (column.empty()) return;
  all.resize(begin, missing);
  all.insert(all.end(), column.begin(), column.end());
}

template <typename T>
void Reorder(std::vector<T>& column, const std::vector<int64_t>& places) {
  if (column.empty()) return;
  std::vector<T> reordered(places.size());
  for (size_t i = 0; i < column.size(); ++i) reordered[places[i]] = column[i];
  column = std::move(reordered);
}

}  // namespace

void CollectedModel::Add(const v1::UploadSessionRequest& request) {
  if (request.has_start()) {
    header = request.start().header();
    // The counts are the file's word, so they are trusted only so far.
    const auto expect = [](auto& column, uint64_t count) {
      column.reserve(std::min<uint64_t>(count + 1, 1 << 26));
    };
    expect(row_ptr, header.choice_count());
    expect(choice_rewards, header.choice_count());
    expect(next_states, header.outcome_count());
    expect(probabilities, header.outcome_count());
  }
  AddRows(request.choices());
  AddTable(request.table());
  AddFacts(request.states());
  Append(state_names, state_names.size(), request.names().states());
  Append(action_names, action_names.size(), request.names().actions());
}

void CollectedModel::AddRows(const v1::ChoiceChunk& chunk) {
  const size_t choice = row_ptr.size() - 1;
  const size_t outcome = next_states.size();
  for (const uint32_t count : chunk.choice_counts()) state_ptr.push_back(state_ptr.back() + count);
  for (const uint32_t count : chunk.outcome_counts()) row_ptr.push_back(row_ptr.back() + count);
  Append(choice_rewards, choice, chunk.choice_rewards());
  Append(actions, choice, chunk.actions(), kByPosition);
  Append(next_states, outcome, chunk.next_states());
  Append(probabilities, outcome, chunk.probabilities());
  Append(outcome_rewards, outcome, chunk.outcome_rewards());
  Append(terminated, outcome, chunk.terminated());
}

void CollectedModel::AddTable(const v1::TableChunk& chunk) {
  const size_t outcome = next_states.size();
  Append(table_states_, outcome, chunk.states());
  Append(table_actions_, outcome, chunk.actions());
  Append(next_states, outcome, chunk.next_states());
  Append(probabilities, outcome, chunk.probabilities());
  Append(outcome_rewards, outcome, chunk.rewards());
  Append(terminated, outcome, chunk.terminated());
}

void CollectedModel::AddFacts(const v1::StateChunk& chunk) {
  state_rewards_.MergeFrom(chunk.rewards());
  start.MergeFrom(chunk.start());
  for (const double value : chunk.terminal_values().values()) has_terminal_values |= value != 0;
  for (const v1::Label& label : chunk.labels()) {
    std::vector<uint32_t>& states = labels[label.name()];
    Append(states, states.size(), label.states());
  }
}

void CollectedModel::GroupTable() {
  struct Choice {
    uint32_t state;
    int32_t action;
    int64_t next = 0;  // First its number of outcomes, then the place for its next one.
  };
  std::vector<Choice> choices;
  absl::flat_hash_map<std::pair<uint32_t, int32_t>, int64_t> numbers;
  std::vector<int64_t> places(table_states_.size());  // Until the end, each outcome's choice.
  table_actions_.resize(places.size());
  for (size_t i = 0; i < places.size(); ++i) {
    const auto [found, added] =
        numbers.try_emplace({table_states_[i], table_actions_[i]}, choices.size());
    if (added) choices.push_back({table_states_[i], table_actions_[i]});
    places[i] = found->second;
    ++choices[places[i]].next;
  }
  std::vector<int64_t> order(choices.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](int64_t choice) { return std::pair(choices[choice].state, choice); };
  if (!std::ranges::is_sorted(order, {}, key)) std::ranges::sort(order, {}, key);
  state_ptr.assign(header.state_count() + 1, 0);
  for (const int64_t number : order) {
    Choice& choice = choices[number];
    ++state_ptr[choice.state + 1];
    actions.push_back(choice.action);
    row_ptr.push_back(row_ptr.back() + std::exchange(choice.next, row_ptr.back()));
  }
  std::partial_sum(state_ptr.begin(), state_ptr.end(), state_ptr.begin());
  for (int64_t& place : places) place = choices[place].next++;
  Reorder(next_states, places);
  Reorder(probabilities, places);
  Reorder(outcome_rewards, places);
  Reorder(terminated, places);
}

void CollectedModel::Normalize() {
  for (size_t choice = 0; choice + 1 < row_ptr.size(); ++choice) {
    const auto begin = probabilities.begin() + row_ptr[choice];
    const auto end = probabilities.begin() + row_ptr[choice + 1];
    const double sum = std::accumulate(begin, end, 0.0);
    if (sum > 0) std::for_each(begin, end, [&](double& probability) { probability /= sum; });
  }
}

void CollectedModel::Finish() {
  if (!table_states_.empty()) GroupTable();
  state_ptr.resize(header.state_count() + 1, state_ptr.back());
  if (!outcome_rewards.empty()) outcome_rewards.resize(next_states.size());
  if (!terminated.empty()) terminated.resize(next_states.size());
  choice_rewards.resize(state_ptr.back());
  actions.resize(state_ptr.back(), kByPosition);
  for (uint32_t state = 0; state < state_count(); ++state) {
    for (int64_t choice = state_ptr[state]; choice < state_ptr[state + 1]; ++choice) {
      if (actions[choice] == kByPosition) actions[choice] = choice - state_ptr[state];
    }
  }
  for (int i = 0; i < state_rewards_.states_size(); ++i) {
    const uint32_t state = state_rewards_.states(i);
    for (int64_t choice = state_ptr[state]; choice < state_ptr[state + 1]; ++choice) {
      choice_rewards[choice] += state_rewards_.values(i);
    }
  }
  if (header.normalize()) Normalize();
}

std::string CollectedModel::StateName(uint32_t state) const {
  return state_names.empty() ? std::to_string(state) : state_names[state];
}

std::string CollectedModel::ActionName(uint32_t action) const {
  return action_names.empty() ? std::to_string(action) : action_names[action];
}

}  // namespace bellman::formats

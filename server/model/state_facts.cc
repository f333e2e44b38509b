#include "server/model/state_facts.h"

#include <algorithm>
#include <utility>

#include "server/base/parallel.h"
#include "server/base/status.h"
#include "server/model/choice_input.h"
#include "server/model/limits.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

// Adds each state's reward to all that its choices pay.
void AddStateRewards(std::span<const double> state_rewards, const Buffer<double>& slack,
                     ModelBlock& block) {
  if (std::ranges::all_of(state_rewards, [](double reward) { return reward == 0; })) return;
  const Buffer<uint32_t>& begin = block.numbers.moves->choice_begin;
  Buffer<double> rewards = block.numbers.rewards->reward;
  const auto notes =
      block.outcome_rewards ? std::make_shared<RowNotes<double>>(*block.outcome_rewards) : nullptr;
  for (size_t state = 0; state < state_rewards.size(); ++state) {
    const double added = state_rewards[state];
    for (uint32_t choice = begin[state]; choice < begin[state + 1]; ++choice) {
      const double gathered = slack.empty() ? SlackOf(rewards[choice]) : slack[choice];
      rewards[choice] = SnapToZero(rewards[choice] + added, gathered + SlackOf(added));
    }
    if (!notes) continue;
    for (uint32_t i = notes->begin[begin[state]]; i < notes->begin[begin[state + 1]]; ++i) {
      notes->values[i] += added;
    }
  }
  block.numbers.rewards = std::make_shared<const BlockRewards>(std::move(rewards));
  block.outcome_rewards = notes;
}

}  // namespace

absl::Status StateFacts::Add(const StateChunk& chunk) {
  BELLMAN_RETURN_IF_ERROR(Append(rewards_, chunk.rewards, "rewards"));
  BELLMAN_RETURN_IF_ERROR(Append(terminal_values_, chunk.terminal_values, "terminal_values"));
  BELLMAN_RETURN_IF_ERROR(Append(start_, chunk.start, "start"));
  for (const auto& [name, states] : chunk.labels) {
    if (name.empty()) return Invalid("a label has no name");
    BELLMAN_RETURN_IF_ERROR(CheckLimit(name.size(), kMaxNameBytes, "bytes in a label"));
    BELLMAN_RETURN_IF_ERROR(allowance_.Take(2 * states.size_bytes()));
    auto label = labels_.find(name);
    if (label == labels_.end()) {
      BELLMAN_RETURN_IF_ERROR(CheckLimit(labels_.size() + 1, kMaxLabels, "labels"));
      BELLMAN_RETURN_IF_ERROR(allowance_.Take(2 * sizeof(*label) + name.size()));
      label = labels_.try_emplace(std::string(name)).first;
    }
    label->second.insert(label->second.end(), states.begin(), states.end());
  }
  return absl::OkStatus();
}

absl::Status StateFacts::Append(Numbers& numbers, const StateNumbers& more,
                                std::string_view field) {
  if (more.states.size() != more.values.size()) {
    return Invalid("{} has {} states, but {} values", field, more.states.size(),
                   more.values.size());
  }
  // Room to grow, and for the form that the model keeps.
  BELLMAN_RETURN_IF_ERROR(
      allowance_.Take(4 * (more.states.size_bytes() + more.values.size_bytes())));
  numbers.states.insert(numbers.states.end(), more.states.begin(), more.states.end());
  numbers.values.insert(numbers.values.end(), more.values.begin(), more.values.end());
  return absl::OkStatus();
}

void StateFacts::MarkDeclaredTerminal(std::vector<bool>& marks) const {
  for (const StateId state : terminal_values_.states) {
    if (state < marks.size()) marks[state] = true;
  }
}

absl::Status StateFacts::Apply(StateId state_count, const std::vector<Buffer<double>>& slack,
                               ModelParts& parts) {
  state_count_ = state_count;
  BELLMAN_RETURN_IF_ERROR(ApplyRewards(slack, parts));
  BELLMAN_RETURN_IF_ERROR(ApplyTerminalValues(parts));
  ApplyStart(parts);
  ApplyLabels(parts);
  return absl::OkStatus();
}

bool StateFacts::InRange(StateId state, std::string_view field) {
  if (state < state_count_) return true;
  faults_.Add({}, "{} has the state {}, but the states are numbered from 0 to {}", field, state,
              state_count_ - 1);
  return false;
}

absl::Status StateFacts::ApplyRewards(const std::vector<Buffer<double>>& slack, ModelParts& parts) {
  if (rewards_.states.empty()) return absl::OkStatus();
  BELLMAN_RETURN_IF_ERROR(allowance_.Take(sizeof(double) * state_count_));
  std::vector<double> rewards(state_count_);
  for (size_t i = 0; i < rewards_.states.size(); ++i) {
    const StateId state = rewards_.states[i];
    const double reward = rewards_.values[i];
    if (!InRange(state, "rewards") ||
        !faults_.CheckNumber({.state = state}, "the state's reward", reward)) {
      continue;
    }
    if (reward != 0 && parts.listed(state).size() == 0) {
      faults_.Add({.state = state},
                  "it is terminal, so its reward of {} would never be paid; give a terminal value",
                  reward);
    }
    rewards[state] = SnapToZero(rewards[state] + reward, SlackOf(rewards[state]) + SlackOf(reward));
  }
  ParallelFor(parts.blocks.size(), [&](size_t number) {
    ModelBlock& block = parts.blocks[number];
    AddStateRewards({&rewards[number * kBlockStates], block.state_count()}, slack[number], block);
  });
  parts.state_rewards = std::make_shared<const std::vector<double>>(std::move(rewards));
  return absl::OkStatus();
}

absl::Status StateFacts::ApplyTerminalValues(ModelParts& parts) {
  std::vector<double> values;
  for (size_t i = 0; i < terminal_values_.states.size(); ++i) {
    const StateId state = terminal_values_.states[i];
    const double value = terminal_values_.values[i];
    if (!InRange(state, "terminal_values") || value == 0 ||
        !faults_.CheckNumber({.state = state}, "the terminal value", value)) {
      continue;
    }
    if (values.empty()) {
      BELLMAN_RETURN_IF_ERROR(allowance_.Take(sizeof(double) * state_count_));
      values.resize(state_count_);
    }
    if (parts.listed(state).size() > 0) {
      faults_.Add({.state = state}, "it has actions, so it cannot have a terminal value");
    } else if (values[state] != 0 && values[state] != value) {
      faults_.Add({.state = state}, "it has two terminal values, {} and {}", values[state], value);
    }
    values[state] = value;
  }
  if (!values.empty()) {
    parts.terminal_values = std::make_shared<const std::vector<double>>(std::move(values));
  }
  return absl::OkStatus();
}

void StateFacts::ApplyStart(ModelParts& parts) {
  if (start_.states.empty()) return;
  const uint64_t before = faults_.count();
  std::vector<StartShare> given;
  std::vector<double> chances;
  for (size_t i = 0; i < start_.states.size(); ++i) {
    const StateId state = start_.states[i];
    const double chance = start_.values[i];
    if (!InRange(state, "start") || chance == 0) continue;
    if (chance > 0 && std::isfinite(chance)) {
      given.push_back({state, chance});
    } else {
      faults_.Add({.state = state}, "the start probability is {}", chance);
    }
  }
  if (faults_.count() > before) return;
  std::ranges::stable_sort(given, {}, &StartShare::state);
  std::vector<StartShare> start;
  for (const StartShare& share : given) {
    if (start.empty() || start.back().state != share.state) {
      start.push_back(share);
      chances.push_back(0);
    }
    chances.back() += share.probability;
  }
  double sum = 0;
  if (Rebalance(chances, parts.normalize, sum) == Balance::kRefused) {
    faults_.Add({}, "the start probabilities sum to {:.10g}, not 1", sum);
  }
  for (size_t i = 0; i < start.size(); ++i) start[i].probability = chances[i];
  parts.start = std::make_shared<const std::vector<StartShare>>(std::move(start));
}

void StateFacts::ApplyLabels(ModelParts& parts) {
  if (labels_.empty()) return;
  for (auto& [name, states] : labels_) {
    if (!std::ranges::is_sorted(states)) std::ranges::sort(states);
    states.erase(std::unique(states.begin(), states.end()), states.end());
    states.shrink_to_fit();
    if (!states.empty()) InRange(states.back(), "the label " + Quote(name));
  }
  parts.labels = std::make_shared<const Labels>(std::move(labels_));
}

}  // namespace bellman

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "client/formats/messages.h"
#include "client/formats/model_files.h"
#include "client/formats/npz_writer.h"

namespace bellman::formats {
namespace {

// The expected reward of a choice's outcomes. Sets `varies` if they do not all pay the same.
double ExpectedReward(const CollectedModel& model, size_t choice, bool& varies) {
  double mass = 0;
  double sum = 0;
  double sizes = 0;
  std::optional<double> first;
  bool same = true;
  for (int64_t i = model.row_ptr[choice]; i < model.row_ptr[choice + 1]; ++i) {
    const double reward = model.outcome_rewards[i];
    if (model.probabilities[i] == 0) continue;
    if (std::isinf(reward)) return reward;
    if (!first) first = reward;
    same = same && reward == *first;
    mass += model.probabilities[i];
    sum += model.probabilities[i] * reward;
    sizes += model.probabilities[i] * std::abs(reward);
  }
  if (same) return first.value_or(0);
  varies = true;
  // A fair bet must stay free: at discount 1, its rounding error would add up to infinity.
  const auto terms = static_cast<double>(model.row_ptr[choice + 1] - model.row_ptr[choice]);
  return std::abs(sum) <= terms * std::numeric_limits<double>::epsilon() * sizes ? 0 : sum / mass;
}

void FoldOutcomeRewards(CollectedModel& model, std::vector<std::string>& notes) {
  if (model.outcome_rewards.empty()) return;
  bool varies = false;
  for (size_t choice = 0; choice < model.choice_rewards.size(); ++choice) {
    model.choice_rewards[choice] += ExpectedReward(model, choice, varies);
  }
  if (varies) {
    notes.emplace_back(
        "Each choice now pays its expected reward: values are the same, but simulated returns "
        "vary less.");
  }
}

// Outcomes that end the episode are led to one more state, which is terminal.
void AddEndState(CollectedModel& model, std::vector<std::string>& notes) {
  const auto end = static_cast<int32_t>(model.state_count());
  for (size_t i = 0; i < model.terminated.size(); ++i) {
    if (model.terminated[i] != 0) model.next_states[i] = end;
  }
  model.state_ptr.push_back(model.state_ptr.back());
  if (!model.state_names.empty()) {
    std::string name = "(ended)";
    while (std::ranges::count(model.state_names, name) > 0) name += "+";
    model.state_names.push_back(name);
  }
  notes.push_back(fmt::format("Outcomes that end the episode now lead to a new terminal state, {}.",
                              Quote(model.StateName(end))));
}

bool ActionsArePositions(const CollectedModel& model) {
  for (uint32_t state = 0; state < model.state_count(); ++state) {
    for (int64_t choice = model.state_ptr[state]; choice < model.state_ptr[state + 1]; ++choice) {
      if (model.actions[choice] != choice - model.state_ptr[state]) return false;
    }
  }
  return true;
}

void AddStateFacts(const CollectedModel& model, NpzWriter& npz, std::vector<std::string>& notes) {
  if (model.start.states_size() > 0) {
    std::vector<double> start(model.state_count());
    for (int i = 0; i < model.start.states_size(); ++i) {
      start[model.start.states(i)] += model.start.values(i);
    }
    npz.Add("start", start);
  }
  for (const auto& [label, states] : model.labels) {
    const auto is_plain = [](char c) { return absl::ascii_isprint(c) && c != '/' && c != '\\'; };
    if (!std::ranges::all_of(label, is_plain)) {
      notes.push_back(
          fmt::format("The label {} cannot name an array, and is left out.", Quote(label)));
      continue;
    }
    std::vector<uint8_t> holds(model.state_count());
    for (const uint32_t state : states) holds[state] = 1;
    npz.Add("label_" + label, holds);
  }
}

}  // namespace

absl::Status WriteNpzModel(CollectedModel model, OutputFile& file,
                           std::vector<std::string>& notes) {
  FoldOutcomeRewards(model, notes);
  if (std::ranges::count(model.terminated, 1) > 0) {
    if (!model.labels.empty()) {
      return FaultIn(file.path(), "an .npz cannot hold both labels and outcomes that end episodes");
    }
    AddEndState(model, notes);
  }
  NpzWriter npz(file);
  npz.Add("state_ptr", model.state_ptr);
  npz.Add("row_ptr", model.row_ptr);
  npz.Add("col", model.next_states);
  npz.Add("prob", model.probabilities);
  npz.Add("reward", model.choice_rewards);
  const v1::Criterion& criterion = model.header.criterion();
  if (criterion.has_discount()) npz.AddScalar("discount", criterion.discount());
  if (criterion.minimize()) {
    npz.AddScalar("minimize", uint8_t{1});
    notes.emplace_back("The array \"reward\" holds costs, as the array \"minimize\" records.");
  }
  if (!ActionsArePositions(model)) npz.Add("action", model.actions);
  if (!model.state_names.empty()) npz.AddText("state_names", model.state_names);
  if (!model.action_names.empty()) npz.AddText("action_names", model.action_names);
  AddStateFacts(model, npz, notes);
  return npz.Commit();
}

}  // namespace bellman::formats

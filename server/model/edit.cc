#include "server/model/edit.h"

#include <algorithm>
#include <utility>

#include "server/base/status.h"
#include "server/model/action_finder.h"
#include "server/model/block_editor.h"
#include "server/model/criterion_rules.h"
#include "server/model/grid_edit.h"
#include "server/model/grid_world.h"
#include "server/model/named_edits.h"

namespace bellman {
namespace {

using StateValues = std::map<StateId, double>;

StateValues NumberTerminalValues(const Model& model, const ModelEdit& edit, Faults& faults) {
  StateValues values;
  for (const auto& [name, value] : edit.terminal_values) {
    const std::optional<StateId> state = RequireState(model, name, 0, faults);
    if (!state || !faults.CheckNumber({.state = state}, "the terminal value", value)) continue;
    if (const double first = values.try_emplace(*state, value).first->second; first != value) {
      faults.Add({.state = state}, "it has two terminal values, {} and {}", first, value);
    }
  }
  return values;
}

absl::Status EditTable(const ModelEdit& edit, const ChoiceEdits& choices,
                       const StateValues& terminal_values, ModelParts& parts, Faults& faults,
                       Allowance& allowance) {
  if (!edit.block_cells.empty() || !edit.free_cells.empty() || edit.goal || edit.slip ||
      edit.step_reward) {
    return Invalid("the model is not a grid, so it has no cells, goal, slip or step reward");
  }
  if (!edit.all_rewards.empty()) {
    BELLMAN_RETURN_IF_ERROR(ReplaceRewards(edit.all_rewards, parts, faults, allowance));
  }
  BELLMAN_RETURN_IF_ERROR(ChangeChoices(choices, parts, faults, allowance));
  for (const auto& [state, value] : terminal_values) {
    if (parts.listed(state).available() == 0) continue;
    faults.Add({.state = state}, "it has actions, so it cannot have a terminal value");
  }
  return absl::OkStatus();
}

// Sorts the states with no choice in a block that has changed into terminal states and dead ends.
// A terminal state that has gained a choice gets the entry 0 in `terminal_values`.
void SettleStates(const Model& old, uint32_t number, StateValues& terminal_values,
                  ModelParts& parts) {
  ModelBlock& block = parts.blocks[number];
  const Buffer<uint32_t>& begin = block.numbers.moves->choice_begin;
  block.terminal_count = 0;
  for (uint32_t i = 0; i < block.state_count(); ++i) {
    const StateId state = number * kBlockStates + i;
    if (begin[i] < begin[i + 1]) {
      if (old.mdp().terminal_value(state) != 0) terminal_values[state] = 0;
    } else if (!parts.grid || !parts.grid->KindAt(state).wall) {
      const bool terminal = parts.grid ? parts.grid->KindAt(state).terminal_value.has_value()
                                       : terminal_values.contains(state) ||
                                             (old.mdp().terminal(state) && !old.IsDeadEnd(state));
      if (terminal) {
        ++block.terminal_count;
      } else {
        parts.dead_ends.push_back(state);
      }
    }
  }
}

void SettleBlocks(const Model& old, StateValues& terminal_values, ModelParts& parts) {
  parts.dead_ends.clear();
  std::span<const StateId> dead_ends = old.dead_ends();
  for (uint32_t number = 0; number < parts.blocks.size(); ++number) {
    const ModelBlock& before = old.parts().blocks[number];
    const auto given = terminal_values.lower_bound(number * kBlockStates);
    const auto later = std::ranges::lower_bound(dead_ends, (number + 1) * kBlockStates);
    if (parts.blocks[number].numbers.moves != before.numbers.moves ||
        (given != terminal_values.end() && BlockOf(given->first) == number)) {
      SettleStates(old, number, terminal_values, parts);
    } else {
      parts.dead_ends.insert(parts.dead_ends.end(), dead_ends.begin(), later);
    }
    dead_ends = {later, dead_ends.end()};
    KeepUnchanged(before, parts.blocks[number]);
  }
}

absl::Status StoreTerminalValues(const Mdp& old, const StateValues& given, ModelParts& parts,
                                 Allowance& allowance) {
  const auto same = [&](const auto& entry) {
    return old.terminal_value(entry.first) == entry.second;
  };
  if (std::ranges::all_of(given, same)) return absl::OkStatus();
  BELLMAN_RETURN_IF_ERROR(allowance.Take(sizeof(double) * old.state_count()));
  std::vector<double> values =
      old.terminal_values() ? *old.terminal_values() : std::vector<double>(old.state_count());
  for (const auto& [state, value] : given) values[state] = value;
  parts.terminal_values = std::make_shared<const std::vector<double>>(std::move(values));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> ApplyEdit(const Model& model, const ModelEdit& edit, ReserveMemory reserve) {
  constexpr uint64_t kBytesForChange = 512;
  Allowance allowance(std::move(reserve));
  const size_t changes = edit.set_choices.size() + edit.remove_choices.size() +
                         edit.set_rewards.size() + edit.terminal_values.size() +
                         edit.block_cells.size() + edit.free_cells.size();
  BELLMAN_RETURN_IF_ERROR(
      allowance.Take(kBytesForChange * (changes + model.parts().blocks.size()) +
                     sizeof(double) * model.default_criterion().final_values.size()));
  ModelParts parts = model.parts();
  if (edit.discount) {
    parts.criterion = WithDiscount(std::move(parts.criterion), *edit.discount);
    BELLMAN_RETURN_IF_ERROR(CheckCriterion(parts.criterion));
  }
  Faults faults;
  const ChoiceEdits choices = NumberChoiceEdits(model, edit, parts, faults);
  StateValues terminal_values = NumberTerminalValues(model, edit, faults);
  BELLMAN_RETURN_IF_ERROR(
      parts.grid ? EditGrid(model, edit, choices, terminal_values, parts, faults, allowance)
                 : EditTable(edit, choices, terminal_values, parts, faults, allowance));
  BELLMAN_RETURN_IF_ERROR(faults.ToStatus("the edit", "", parts.names));
  SettleBlocks(model, terminal_values, parts);
  BELLMAN_RETURN_IF_ERROR(StoreTerminalValues(model.mdp(), terminal_values, parts, allowance));
  return Model(std::move(parts));
}

}  // namespace bellman

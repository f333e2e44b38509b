#include "server/rpc/edit_folder.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace bellman::rpc {

void EditFolder::Add(v1::ModelEdit edit) {
  may_revive_ |= !edit.terminal_values().empty() || !edit.set_choices().empty();
  const std::optional<Changes> changes = ChangesOf(edit);
  goal_moved_ |= edit.has_goal();
  if (!changes || !CanMerge(edit, *changes)) Flush();
  if (changes) {
    Merge(edit, *changes);
  } else {
    folded_.push_back(std::move(edit));
  }
}

std::vector<v1::ModelEdit> EditFolder::Finish() && {
  Flush();
  return std::move(folded_);
}

std::optional<EditFolder::Changes> EditFolder::ChangesOf(const v1::ModelEdit& edit) const {
  // Where a new choice goes depends on what was removed before it, and the first move of the goal
  // decides which of several goals lives on.
  bool plain = edit.remove_choices().empty() && (goal_moved_ || !edit.has_goal());
  Changes changes;
  const auto note = [&](const std::string& state, Change change) {
    plain &= changes.try_emplace(StateOf(state), change).first->second == change;
  };
  // A terminal state that gains a choice and loses it again has become a dead end.
  const auto note_reward = [&](double reward) { plain &= !may_revive_ || std::isfinite(reward); };
  for (const std::string& cell : edit.block_cells()) note(cell, Change::kWall);
  for (const std::string& cell : edit.free_cells()) note(cell, Change::kWall);
  for (const auto& [state, value] : edit.terminal_values()) note(state, Change::kTerminalValue);
  for (const double reward : edit.all_rewards()) note_reward(reward);
  for (const v1::ChoiceReward& reward : edit.set_rewards()) {
    note(reward.state(), Change::kReward);
    note_reward(reward.reward());
    plain &= result_.FindAction(reward.action()).has_value();
  }
  for (const v1::Transition& outcome : edit.set_choices()) {
    note(outcome.state(), Change::kOutcomes);
    plain &= std::isfinite(outcome.reward()) && result_.FindAction(outcome.action()).has_value();
  }
  return plain ? std::optional(std::move(changes)) : std::nullopt;
}

bool EditFolder::CanMerge(const v1::ModelEdit& edit, const Changes& changes) const {
  if (!merged_) return true;
  // Every reward, and a goal, are changes to states that they do not name.
  const bool reshaped = !merged_->outcomes.empty() || !merged_->terminal_values.empty();
  if (!edit.all_rewards().empty() && reshaped) return false;
  if (edit.has_goal() && (reshaped || !merged_->rewards.empty())) return false;
  return std::ranges::all_of(changes, [&](const auto& entry) {
    const auto& [state, change] = entry;
    if (merged_->whole.has_goal() &&
        (change != Change::kWall || state == StateOf(merged_->whole.goal()))) {
      return false;
    }
    const auto earlier = merged_->changes.find(state);
    return earlier == merged_->changes.end() || earlier->second == change;
  });
}

void EditFolder::Merge(v1::ModelEdit& edit, const Changes& changes) {
  Merged& merged = merged_ ? *merged_ : merged_.emplace();
  merged.changes.insert(changes.begin(), changes.end());
  if (edit.has_discount()) merged.whole.set_discount(edit.discount());
  if (edit.has_slip()) merged.whole.set_slip(edit.slip());
  if (edit.has_step_reward()) merged.whole.set_step_reward(edit.step_reward());
  if (edit.has_goal()) merged.whole.set_goal(edit.goal());
  if (!edit.all_rewards().empty()) {
    merged.whole.mutable_all_rewards()->Swap(edit.mutable_all_rewards());
    merged.rewards.clear();
  }
  for (const std::string& cell : edit.block_cells()) merged.walls[StateOf(cell)] = true;
  for (const std::string& cell : edit.free_cells()) merged.walls[StateOf(cell)] = false;
  for (const auto& [state, value] : edit.terminal_values()) {
    merged.terminal_values[StateOf(state)] = value;
  }
  for (const v1::ChoiceReward& reward : edit.set_rewards()) {
    merged.rewards[ChoiceOf(reward)] = reward;
  }
  std::set<Choice> replaced;
  for (const v1::Transition& outcome : edit.set_choices()) {
    const auto [entry, is_new] = merged.outcomes.try_emplace(ChoiceOf(outcome));
    if (is_new) merged.outcome_order.push_back(entry->first);
    if (replaced.insert(entry->first).second) entry->second.clear();
    entry->second.push_back(outcome);
  }
}

void EditFolder::Flush() {
  if (!merged_) return;
  v1::ModelEdit& edit = folded_.emplace_back(std::move(merged_->whole));
  for (const auto& [cell, wall] : merged_->walls) {
    (wall ? edit.mutable_block_cells() : edit.mutable_free_cells())->Add(result_.StateName(cell));
  }
  for (const auto& [state, value] : merged_->terminal_values) {
    (*edit.mutable_terminal_values())[result_.StateName(state)] = value;
  }
  for (auto& [choice, reward] : merged_->rewards) *edit.add_set_rewards() = std::move(reward);
  for (const Choice& choice : merged_->outcome_order) {
    for (auto& outcome : merged_->outcomes[choice]) *edit.add_set_choices() = std::move(outcome);
  }
  merged_.reset();
}

}  // namespace bellman::rpc

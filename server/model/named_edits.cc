#include "server/model/named_edits.h"

#include <memory>
#include <utility>
#include <vector>

#include "server/model/action_finder.h"
#include "server/model/limits.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

class Numberer {
 public:
  Numberer(const Model& model, ModelParts& parts, Faults& faults)
      : model_(model), parts_(parts), faults_(faults), finder_(model.parts()) {}

  void Set(const Transition& transition) {
    const std::optional<StateId> state = RequireState(model_, transition.state, 0, faults_);
    const std::optional<StateId> next = RequireState(model_, transition.next_state, 0, faults_);
    if (!state || !next) return;
    const Place place{.state = state, .action = ActionToSet(*state, transition.action)};
    if (!place.action) return;
    const auto [entry, is_new] = edits_.try_emplace({*state, *place.action});
    // Require() words the fault.
    if (is_new && finder_.Find(*state, *place.action).ambiguous) finder_.Require(place, faults_);
    entry->second.outcomes.Append(
        {1, &*next, &transition.probability, &transition.reward, &transition.terminated});
  }

  void Remove(const ChoiceName& name) {
    const std::optional<Place> place = Existing(name.state, name.action);
    if (!place) return;
    ChoiceEdit& edit = edits_[{*place->state, *place->action}];
    if (edit.outcomes.size() > 0) faults_.Add(*place, "the choice is both set and removed");
    edit.remove = true;
  }

  void Pay(const ChoiceReward& change) {
    const std::optional<Place> place = Existing(change.state, change.action);
    const double penalty = Penalty(parts_.criterion);
    if (!place) return;
    if (change.reward != penalty && !CheckReward(*place, change.reward, penalty, faults_)) return;
    ChoiceEdit& edit = edits_[{*place->state, *place->action}];
    if (edit.remove) faults_.Add(*place, "the choice is both removed and given a reward");
    if (edit.reward && *edit.reward != change.reward) {
      faults_.Add(*place, "it is given two rewards, {} and {}", *edit.reward, change.reward);
    }
    edit.reward = change.reward;
  }

  ChoiceEdits Finish() && {
    for (const auto& [choice, edit] : edits_) {
      const Outcomes outcomes = edit.outcomes.view();
      std::vector<double> chances(outcomes.probability, outcomes.probability + outcomes.size);
      double sum = 0;
      if (Rebalance(chances, parts_.normalize, sum) == Balance::kRescaled) {
        ++parts_.rescaled_row_count;
      }
    }
    return std::move(edits_);
  }

 private:
  // A model with named actions may gain more; a grid's are its moves.
  std::optional<uint32_t> ActionToSet(StateId state, std::string_view name) {
    if (parts_.grid || !parts_.names.actions.table || name.empty()) {
      const auto action = RequireAction(model_, name, {.state = state}, faults_);
      if (action <= kMaxActionNumber) return action;
      faults_.Add({.state = state}, "actions are numbered from 0 to {}", kMaxActionNumber);
      return std::nullopt;
    }
    if (const std::optional<uint32_t> known = parts_.names.actions.Find(name)) return known;
    if (name.size() > kMaxNameBytes) {
      faults_.Add({.state = state}, "the name {} is longer than the limit of {} bytes", Quote(name),
                  kMaxNameBytes);
      return std::nullopt;
    }
    if (!new_names_) {
      new_names_ = std::make_shared<NameTable>(*parts_.names.actions.table);
      parts_.names.actions.table = new_names_;
    }
    return new_names_->Intern(name);
  }

  // A choice that the model lists, or that this edit sets.
  std::optional<Place> Existing(std::string_view state_name, std::string_view action_name) {
    Place place{.state = RequireState(model_, state_name, 0, faults_)};
    if (!place.state) return std::nullopt;
    place.action = parts_.names.actions.Find(action_name);
    if (!place.action) place.action = RequireAction(model_, action_name, place, faults_);
    if (!place.action) return std::nullopt;
    if (edits_.contains({*place.state, *place.action}) || finder_.Require(place, faults_)) {
      return place;
    }
    return std::nullopt;
  }

  const Model& model_;
  ModelParts& parts_;
  Faults& faults_;
  ActionFinder finder_;
  std::shared_ptr<NameTable> new_names_;
  ChoiceEdits edits_;
};

}  // namespace

ChoiceEdits NumberChoiceEdits(const Model& model, const ModelEdit& edit, ModelParts& parts,
                              Faults& faults) {
  Numberer numberer(model, parts, faults);
  for (const Transition& transition : edit.set_choices) numberer.Set(transition);
  for (const ChoiceName& name : edit.remove_choices) numberer.Remove(name);
  for (const ChoiceReward& change : edit.set_rewards) numberer.Pay(change);
  return std::move(numberer).Finish();
}

}  // namespace bellman

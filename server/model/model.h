#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/model/criterion.h"
#include "server/model/grid.h"
#include "server/model/mdp.h"

namespace bellman {

struct ModelParts;

// The label that every model has.
inline constexpr std::string_view kTerminalLabel = "terminal";

// The chance that an episode starts in a state.
struct StartShare {
  StateId state;
  double probability;
};

// A validated model as the user gave it: the numbers, and what they stand for. Immutable, and a
// copy shares everything.
//
// A choice has three numbers. Its `choice` counts the state's available choices, as mdp() does; its
// `position` counts the unavailable ones too; and its `action` is the user's number for it.
class Model {
 public:
  // A model of numbered states with no names, labels or default criterion.
  explicit Model(Mdp mdp);
  explicit Model(ModelParts parts);

  const Mdp& mdp() const { return *mdp_; }
  const Criterion& default_criterion() const;

  // States that an edit left with no choice, ascending. In mdp() they look terminal, worth 0.
  std::span<const StateId> dead_ends() const;
  bool IsDeadEnd(StateId state) const;

  // Ascending, with positive chances that sum to 1. Empty if the model has none.
  std::span<const StartShare> start() const;

  // The states that carry a label, ascending; an error lists the labels there are.
  // "terminal" is every state with no choice, dead ends and walls apart.
  absl::StatusOr<std::vector<StateId>> LabelledStates(std::string_view label) const;
  bool HasLabel(StateId state, std::string_view label) const;

  // Where entry `entry` of a choice's row arrives. It differs from the row's own next state only
  // where that is mdp().end().
  StateId Arrival(StateId state, uint32_t choice, uint32_t entry) const;
  // All that each entry of a choice's row pays. Empty if each pays the choice's reward.
  std::span<const double> OutcomeRewards(StateId state, uint32_t choice) const;

  // The user's number for the action of a choice in mdp(). It survives edits.
  uint32_t Action(StateId state, uint32_t choice) const;
  uint32_t Position(StateId state, uint32_t choice) const;
  // The state's first available choice with this action.
  std::optional<uint32_t> FindChoice(StateId state, uint32_t action) const;

  std::string StateName(StateId state) const;
  std::string ActionName(uint32_t action) const;
  // Takes constant time. Finds a grid's walls too, and its cells as "COLUMN,ROW".
  absl::StatusOr<StateId> FindState(std::string_view name) const;
  // A grid's actions may also be arrows.
  std::optional<uint32_t> FindAction(std::string_view name) const;

  // A grid's wall has no choice, cannot be reached, and is left out of results.
  bool IsWall(StateId state) const;
  uint32_t wall_count() const;
  // The grid as it now stands, if the model is one.
  std::optional<Grid> CurrentGrid() const;

  // Visits each piece of memory that other models may share, so that it can be counted once.
  void ForEachPart(absl::FunctionRef<void(const void* part, uint64_t bytes)> visit) const;
  // Of all those pieces.
  uint64_t MemoryBytes() const;

  // For this folder alone.
  const ModelParts& parts() const { return *parts_; }

 private:
  std::shared_ptr<const ModelParts> parts_;
  const Mdp* mdp_;
};

// Lays `asked` over the model's default and checks the whole. In the result the discount and
// `minimize` are set, labels exist, and `final_values` is empty or has an entry for each state.
absl::StatusOr<Criterion> ResolveCriterion(const Model& model, const Criterion& asked);

}  // namespace bellman

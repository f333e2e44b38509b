#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "server/model/input.h"
#include "server/model/model.h"

namespace bellman {

struct ChoiceName {
  std::string_view state = {};
  std::string_view action = {};
};

struct ChoiceReward {
  std::string_view state = {};
  std::string_view action = {};
  double reward = 0;
};

// Fields are those of the ModelEdit message.
struct ModelEdit {
  std::vector<Transition> set_choices = {};
  std::vector<ChoiceName> remove_choices = {};
  std::vector<ChoiceReward> set_rewards = {};
  std::span<const double> all_rewards = {};
  std::map<std::string_view, double> terminal_values = {};
  std::optional<double> discount = {};
  std::vector<std::string_view> block_cells = {};
  std::vector<std::string_view> free_cells = {};
  std::optional<std::string_view> goal = {};
  std::optional<double> slip = {};
  std::optional<double> step_reward = {};
};

// The model after an edit, or all that is wrong with the edit. The same edit of the same model
// gives the same bits. Moves and rewards of a block that did not change keep their pointers.
//
// - `all_rewards` applies first, and is laid out as the model was. A grid takes none.
// - A removed choice gives up its position; a new one goes before the state's first with a higher
//   action. A new action name takes the next number. No edit adds a state.
// - An unavailable choice keeps its outcomes, if they are valid, so a later reward brings it back.
// - A terminal value given to a state with no choice left makes it terminal instead of a dead end.
// - Changes to a grid's single choices outlast changes to its cells and settings.
absl::StatusOr<Model> ApplyEdit(const Model& model, const ModelEdit& edit,
                                ReserveMemory reserve = {});

}  // namespace bellman

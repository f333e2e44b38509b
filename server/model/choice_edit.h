#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "server/model/choice_input.h"

namespace bellman {

// A change to one choice.
struct ChoiceEdit {
  bool remove = false;
  OutcomeList outcomes = {};          // if there are any, they replace the choice's or make it
  std::optional<double> reward = {};  // in place of all that it pays; may be the penalty
};

// By state, and then action.
using ChoiceEdits = std::map<std::pair<StateId, uint32_t>, ChoiceEdit>;

}  // namespace bellman

#pragma once

#include <absl/status/status.h>

#include <map>

#include "server/model/allowance.h"
#include "server/model/choice_edit.h"
#include "server/model/edit.h"
#include "server/model/faults.h"
#include "server/model/parts.h"

namespace bellman {

// Applies an edit to the grid of `parts`, a copy of those of `model`, and writes the blocks that it
// touches again from their cells. `choices` is the edit's changes to single choices. Enters each
// cell that it changes in `terminal_values`, which starts as the edit's own.
absl::Status EditGrid(const Model& model, const ModelEdit& edit, const ChoiceEdits& choices,
                      std::map<StateId, double>& terminal_values, ModelParts& parts, Faults& faults,
                      Allowance& allowance);

}  // namespace bellman

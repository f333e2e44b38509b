#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <span>

#include "server/model/allowance.h"
#include "server/model/choice_edit.h"
#include "server/model/faults.h"
#include "server/model/parts.h"

namespace bellman {

// These replace blocks of `parts`, and its shared rows if they grow. They leave the blocks' counts
// of terminal states for the caller to settle. A failed status is for a limit or for memory.

// Gives a new reward to every listed choice, in order.
absl::Status ReplaceRewards(std::span<const double> rewards, ModelParts& parts, Faults& faults,
                            Allowance& allowance);

// A new choice goes before the state's first with a higher action, so removing one can be undone.
absl::Status ChangeChoices(const ChoiceEdits& edits, ModelParts& parts, Faults& faults,
                           Allowance& allowance);

// Where `block` has the same moves or rewards as `old`, makes it share them.
void KeepUnchanged(const ModelBlock& old, ModelBlock& block);

}  // namespace bellman

#pragma once

#include "server/model/choice_edit.h"
#include "server/model/edit.h"
#include "server/model/faults.h"
#include "server/model/parts.h"

namespace bellman {

// An edit's changes to single choices of `model`, by number; those at fault are left out. New
// action names go in `parts`. The outcomes' numbers are checked later, as they are stored.
ChoiceEdits NumberChoiceEdits(const Model& model, const ModelEdit& edit, ModelParts& parts,
                              Faults& faults);

}  // namespace bellman

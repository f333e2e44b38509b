#pragma once

#include <absl/status/status.h>

#include "server/model/criterion.h"
#include "server/model/model.h"

namespace bellman {

// Checks all that does not depend on a model. The discount may be missing.
absl::Status CheckCriterion(const Criterion& criterion);

// Checks a new model's default criterion against the model.
absl::Status CheckDefaultCriterion(const Model& model);

// `criterion` once a discount is asked of it, which sets aside any question that has none.
Criterion WithDiscount(Criterion criterion, double discount);

}  // namespace bellman

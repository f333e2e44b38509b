#include "server/model/criterion_rules.h"

#include <cmath>
#include <utility>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/limits.h"
#include "server/model/parts.h"

namespace bellman {
namespace {

// The field that asks a question with no discount, or nothing.
std::string_view UndiscountedField(const Criterion& criterion) {
  if (criterion.average) return "average";
  if (!criterion.reach.empty()) return "reach";
  return criterion.until.empty() ? "" : "until";
}

bool AsksQuestion(const Criterion& criterion) {
  return criterion.horizon || !UndiscountedField(criterion).empty();
}

Criterion Overlay(const Criterion& own, const Criterion& asked) {
  Criterion result = asked;
  if (!AsksQuestion(asked)) {
    result = asked.discount ? WithDiscount(own, *asked.discount) : own;
    if (!asked.final_values.empty()) result.final_values = asked.final_values;
  }
  result.discount = asked.discount ? asked.discount : own.discount;
  if (!UndiscountedField(result).empty() || (result.horizon && !result.discount)) {
    result.discount = 1;
  }
  // The model's direction is that of its rewards, which a chance of reaching has no part in.
  const bool inherits = asked.reach.empty() || !own.reach.empty();
  result.minimize = asked.minimize.value_or(inherits && own.minimize.value_or(false));
  return result;
}

absl::Status CheckAgainstModel(const Model& model, const Criterion& criterion) {
  const ModelParts& parts = model.parts();
  if (!criterion.reach.empty()) BELLMAN_RETURN_IF_ERROR(CheckLabel(parts, criterion.reach));
  if (!criterion.until.empty()) BELLMAN_RETURN_IF_ERROR(CheckLabel(parts, criterion.until));
  const std::vector<double>& final_values = criterion.final_values;
  if (!final_values.empty() && final_values.size() != parts.mdp.state_count()) {
    return Invalid("final_values has {} entries, but the model has {} states", final_values.size(),
                   parts.mdp.state_count());
  }
  Faults faults;
  for (StateId state = 0; state < final_values.size(); ++state) {
    faults.CheckNumber({.state = state}, "the final value", final_values[state]);
  }
  BELLMAN_RETURN_IF_ERROR(faults.ToStatus("final_values", "", parts.names));
  if (parts.unavailable_count > 0 && criterion.reach.empty() &&
      criterion.sign() != parts.criterion.sign()) {
    return Invalid(
        "the model marks choices as unavailable by {0:+}, so it cannot be {1}: they would be the "
        "best; create it to be {1}, with {2:+} for them",
        Penalty(parts.criterion), criterion.sign() < 0 ? "minimised" : "maximised",
        Penalty(criterion));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCriterion(const Criterion& criterion) {
  if (criterion.discount && !(*criterion.discount >= 0 && *criterion.discount <= 1)) {
    return Invalid("the discount is {}, but must be from 0 to 1", *criterion.discount);
  }
  if (criterion.horizon && (*criterion.horizon == 0 || *criterion.horizon > kMaxHorizon)) {
    return Invalid("the horizon is {}, but must be from 1 to {}", *criterion.horizon, kMaxHorizon);
  }
  const bool reach = !criterion.reach.empty();
  const bool until = !criterion.until.empty();
  if ((criterion.average && (reach || until)) || (reach && until)) {
    return Invalid("average, reach and until are different questions: ask one of them");
  }
  if (criterion.horizon && (criterion.average || until)) {
    return Invalid("{} cannot be asked with a horizon", UndiscountedField(criterion));
  }
  if (!criterion.final_values.empty() && reach) {
    return Invalid("final_values have no part in the chance of reaching a label");
  }
  return absl::OkStatus();
}

absl::Status CheckDefaultCriterion(const Model& model) {
  const Criterion& own = model.default_criterion();
  if (!own.final_values.empty() && !own.horizon) return Invalid("final_values need a horizon");
  return CheckAgainstModel(model, own);
}

Criterion WithDiscount(Criterion criterion, double discount) {
  criterion.discount = discount;
  criterion.average = false;
  criterion.reach.clear();
  criterion.until.clear();
  return criterion;
}

absl::StatusOr<Criterion> ResolveCriterion(const Model& model, const Criterion& asked) {
  BELLMAN_RETURN_IF_ERROR(CheckCriterion(asked));
  if (asked.discount.value_or(1) != 1 && !UndiscountedField(asked).empty()) {
    return Invalid("{} has no discount, but the discount {} was asked for too",
                   UndiscountedField(asked), *asked.discount);
  }
  Criterion criterion = Overlay(model.default_criterion(), asked);
  if (!criterion.final_values.empty() && !criterion.horizon) {
    return Invalid("final_values need a horizon");
  }
  if (!criterion.discount) {
    return Invalid(
        "the model has no discount: give one from 0 to 1 (1 for the expected total), or ask for a "
        "horizon, the average, reach or until");
  }
  BELLMAN_RETURN_IF_ERROR(CheckCriterion(criterion));
  BELLMAN_RETURN_IF_ERROR(CheckAgainstModel(model, criterion));
  return criterion;
}

}  // namespace bellman

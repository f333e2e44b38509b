#pragma once

#include <optional>
#include <string_view>

#include "server/base/control.h"
#include "server/model/model.h"

namespace bellman {

// What a criterion makes of rewards and of the ways to stop, in the user's sign. It refers to its
// arguments; the criterion comes from ResolveCriterion.
class Payoffs {
 public:
  Payoffs(const Model& model, const Criterion& criterion)
      : model_(&model),
        criterion_(&criterion),
        label_(criterion.reach.empty() ? criterion.until : criterion.reach) {}

  bool counts_rewards() const { return criterion_->reach.empty(); }
  // The infinity that a dead end or a wall is worth.
  double worst() const { return -criterion_->sign() * kInfinity; }

  // Whether the state has the label that `reach` or `until` asks about.
  bool IsGoal(StateId state) const { return !label_.empty() && model_->HasLabel(state, label_); }

  // What the state is worth, if episodes stop there.
  std::optional<double> Stop(StateId state) const;

  // What follows an outcome that ends the episode on arriving in `arrival`.
  double End(StateId arrival) const;

 private:
  const Model* model_;
  const Criterion* criterion_;
  std::string_view label_;
};

}  // namespace bellman

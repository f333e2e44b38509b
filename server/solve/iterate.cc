#include "server/solve/iterate.h"

#include <cmath>
#include <utility>

#include "server/solve/certificate.h"

namespace bellman {

Iterate::Iterate(Problem problem)
    : problem_(std::move(problem)),
      backup_(problem_),
      values_(ConstantValues(problem_, 0)),
      backed_(values_.size(), 0.0),
      choice_(mdp().state_count(), kNoChoice),
      values_are_zero_(!mdp().terminal_values()) {}

Values& Iterate::mutable_values() {
  change_.reset();
  values_are_zero_ = false;
  return values_;
}

void Iterate::set_choice(ChoiceVector choice) {
  change_.reset();
  choice_ = std::move(choice);
  choice_.resize(mdp().state_count(), kNoChoice);
}

const Change& Iterate::Greedy(Buffer<float>* gaps) {
  if (!change_ || gaps != nullptr) {
    // The slack is guessed from the last backup. If the values have shrunk since, it was too wide.
    do {
      slack_ = Noise() / 2;
      change_ = backup_(
          values_, backed_,
          {.choice = &choice_, .slack = slack_, .gaps = gaps, .values_are_zero = values_are_zero_});
      magnitude_ = change_->magnitude;
    } while (slack_ > 8 * Noise());
  }
  return *change_;
}

void Iterate::Adopt(Iterate& part, ChoiceVector choice) {
  std::swap(mutable_values(), part.values_);
  std::swap(backed_, part.backed_);
  choice_ = std::move(choice);
  change_ = part.change_;
  magnitude_ = part.magnitude_;
  slack_ = part.slack_;
}

Change Iterate::Sweep() {
  const Change change =
      change_ ? *change_ : backup_(values_, backed_, {.values_are_zero = values_are_zero_});
  magnitude_ = change.magnitude;
  std::swap(mutable_values(), backed_);
  return change;
}

double Iterate::Noise() const {
  if (!std::isfinite(magnitude_)) return 0;
  return (12 + (2 * std::sqrt(mdp().longest_row()))) * kUnitRoundoff * magnitude_;
}

void Iterate::Center() {
  if (problem_.discount == 1) return;
  const double shift = ProveDiscounted(problem_, Greedy(), 0).shift;
  Sweep();
  Shift(mdp(), shift, values_);
}

void Iterate::CenterFor(const Mdp& whole) {
  const bool ends = mdp().has_end_outcomes() || mdp().choice_count() < mdp().state_count();
  if (!ends && whole.has_end_outcomes()) Center();
}

void Shift(const Mdp& mdp, double amount, Values& values) {
  double* value = values.data();
  for (const Block& block : mdp.blocks()) {
    const Buffer<uint32_t>& begin = block.moves->choice_begin;
    for (size_t i = 0; i + 1 < begin.size(); ++i) *value++ += begin[i] == begin[i + 1] ? 0 : amount;
  }
}

}  // namespace bellman

#pragma once

#include <optional>

#include "server/solve/backup.h"
#include "server/solve/problem.h"

namespace bellman {

// Values and a policy for a problem, as some method has them so far. Remembers their backup, so
// that methods and the proof can hand over to each other without repeating it.
class Iterate {
 public:
  // Starts from 0 at non-terminal states, with no policy.
  explicit Iterate(Problem problem);
  Iterate(const Iterate&) = delete;
  Iterate& operator=(const Iterate&) = delete;

  const Problem& problem() const { return problem_; }
  const Mdp& mdp() const { return problem_.mdp; }
  const Values& values() const { return values_; }
  // Terminal states must keep their values.
  Values& mutable_values();
  const ChoiceVector& choice() const { return choice_; }
  // Takes a policy to prefer in ties. It may have kNoChoice anywhere, or be empty.
  void set_choice(ChoiceVector choice);

  // Backs the values up, unless that is done, and makes the policy greedy to within slack().
  const Change& Greedy(Buffer<float>* gaps = nullptr);
  // After Greedy.
  const Values& backed() const { return backed_; }
  double slack() const { return slack_; }

  // Takes over from `part`, after its Greedy. That has some of the same choices, among them the
  // best at its values; `choice` is its policy, in this one's numbers.
  void Adopt(Iterate& part, ChoiceVector choice);

  // Replaces the values by their backup. Leaves the policy alone unless Greedy came first.
  Change Sweep();

  // The span of a backup's change below which rounding hides all progress, as of the last backup.
  double Noise() const;
  // Whether a backup's change has a span within `target`, or within the noise.
  bool Meets(const Change& change, double target) const {
    return change.span() <= std::max(target, Noise());
  }

  // With a discount below 1: moves the values to the middle of their bounds.
  void Center();
  // For the chain of one of `whole`'s policies. If the chain never ends, its span says nothing of
  // the level of its values; if other choices do end, that level matters, so this centres them.
  void CenterFor(const Mdp& whole);

 private:
  const Problem problem_;
  Backup backup_;
  Values values_;
  Values backed_;
  ChoiceVector choice_;
  std::optional<Change> change_;
  bool values_are_zero_;
  double magnitude_ = 0;
  double slack_ = 0;
};

// Adds `amount` to the value of each non-terminal state.
void Shift(const Mdp& mdp, double amount, Values& values);

}  // namespace bellman

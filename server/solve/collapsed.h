#pragma once

#include <optional>

#include "server/graph/quotient.h"
#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// A problem in which each of some sets of states is one state; the problem itself if there is none.
class Collapsed {
 public:
  // With a `stop` value, each set gains a choice to end the episode for that. `whole` must outlive
  // this, and `start` is the policy whose ties are to be kept.
  Collapsed(const Problem& whole, EndComponents sets, std::optional<double> stop,
            const ChoiceVector& start, const Run& run);

  const Problem& problem() const { return problem_; }
  StateId Image(StateId state) const { return quotient_ ? quotient_->image[state] : state; }

  Values Lower(const Values& values) const;
  Request Lower(Request request) const;
  // `staying` is as for LiftPolicy.
  Answer Lift(Answer answer, const ChoiceVector& staying, const Run& run) const;

 private:
  const Problem& whole_;
  EndComponents sets_;
  std::optional<Quotient> quotient_;
  Problem problem_;
};

}  // namespace bellman

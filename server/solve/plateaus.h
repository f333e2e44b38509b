#pragma once

#include <cstdint>

#include "server/graph/end_components.h"
#include "server/solve/answer.h"
#include "server/solve/run.h"

namespace bellman {

// On a plateau of states of equal value, free moves all tie, and a policy can wander there for
// longer than doubles can count. TotalProof must outweigh every such wander; this proof need not.
//
// From above: a model in which each plateau is one state can only be worth more.
// From below: a tiny toll on each move gives a policy that does not dawdle.
class Plateaus {
 public:
  // For a problem as SolveAndProve takes at discount 1, and values near its best.
  Plateaus(const Problem& problem, const Values& values, double tolerance);

  // The free choices that cannot leave their plateau.
  uint64_t tied_choices() const { return tied_choices_; }
  // The bounds are infinite if no proof is found.
  Answer Prove(Run& run) const;

 private:
  const Problem& problem_;
  const Values& values_;
  double tolerance_;
  EndComponents plateaus_;
  uint64_t tied_choices_ = 0;
};

}  // namespace bellman

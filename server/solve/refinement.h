#pragma once

#include <vector>

#include "server/solve/problem.h"
#include "server/solve/wide.h"

namespace bellman {

// Extended precision, by reshaping rewards. Given base values b, pay each choice its advantage
// r + discount * P b - b: the best values of that problem are exactly those of the first, less b.
// With b near the answer they are tiny, and so is the rounding in finding and proving them.
class Refinement {
 public:
  // If `mixed`, each of the problem's numbers is one rounding from the truth, which is counted.
  Refinement(Problem problem, bool mixed);

  // Adds values of Remainder() to the base, which starts at 0.
  void Add(const Values& values);
  // The problem whose values are what the base still lacks, with `offset` taken from each reward.
  Problem Remainder(double offset = 0) const;

  // The base plus values of Remainder(), rounded: within Rounding() of the exact sum.
  Values Total(const Values& values) const;
  static double Rounding(double total_magnitude) { return 2 * kUnitRoundoff * total_magnitude; }

 private:
  double MixingError() const;

  Problem problem_;
  bool mixed_;
  std::vector<Wide> base_;
};

}  // namespace bellman

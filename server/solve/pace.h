#pragma once

#include <algorithm>
#include <cmath>

#include "server/base/control.h"

namespace bellman {

// How long sweeping may go on before another method gets its turn, in units of BackupCost.
struct Patience {
  double at_least;       // spent whatever the rate
  double at_most_to_go;  // still to spend, at the rate seen
};

inline constexpr Patience kEndlessPatience = {kInfinity, kInfinity};

// Watches how fast the span falls for the work spent.
class Pace {
 public:
  Pace(Patience patience, double target) : patience_(patience), target_(target) {}

  void Spend(double work) { spent_ += work; }
  // Takes the span of a backup of the whole model.
  void Reach(double span) {
    if (first_span_ == 0) first_span_ = span;
    halfway_ = halfway_ || span / target_ < first_span_ / span;
  }
  // Takes the span now, and the work that it takes to divide it by e.
  void Expect(double span, double work_per_fall) {
    to_go_ = std::log(std::max(span / target_, 1.0)) * work_per_fall;
  }
  // Judges by the rate from now on.
  void EndGrace() { spent_ = std::max(spent_, patience_.at_least + 1); }

  double spent() const { return spent_; }
  bool exhausted() const {
    const bool hopeful = halfway_ || to_go_ <= patience_.at_most_to_go;
    return spent_ > patience_.at_least + (hopeful ? 2 * patience_.at_most_to_go : 0);
  }

 private:
  Patience patience_;
  double target_;
  double spent_ = 0;
  double to_go_ = 0;
  double first_span_ = 0;
  bool halfway_ = false;  // in digits
};

}  // namespace bellman

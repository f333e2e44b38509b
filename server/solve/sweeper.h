#pragma once

#include <optional>

#include "server/solve/correction.h"
#include "server/solve/iterate.h"
#include "server/solve/pace.h"
#include "server/solve/run.h"

namespace bellman {

// Synchronous sweeps, and what their rate says: when to give up, and under a fixed policy whether
// to sweep in single precision, sweep exactly or take Krylov steps.
class Sweeper {
 public:
  static constexpr int kSweepsPerLook = 6;
  static constexpr double kSlowReach = 4;
  static constexpr double kFarReach = 50;

  // How far to evaluate a policy.
  struct Effort {
    double target;
    double most_sweeps;  // roughly, of the exact kind
    double moving;       // the share of states that switched last
  };

  // Without `follow_policy`, only Sweep is used.
  Sweeper(bool follow_policy, Pace& pace, Run& run)
      : follow_policy_(follow_policy), pace_(pace), run_(run) {}

  // How many spans the values have still to drift, at the rate seen.
  double reach() const { return reach_; }
  bool GivesUp() const { return pace_.exhausted() || run_.stopped(); }

  // Sweeps until the span is within `target`, which it returns, or `most` times.
  bool Sweep(Iterate& iterate, double target, double most, Run* counted);
  // Returns whether the span came within `target`.
  bool SolveChain(Iterate& chain, double target);
  // Evaluates the iterate's greedy policy. `correction` is the caller's, to keep between calls.
  void FollowPolicy(Iterate& iterate, const Effort& effort, std::optional<Correction>& correction);

 private:
  bool SweepRoughly(Iterate& iterate, const Effort& effort, std::optional<Correction>& correction);
  bool SweepExactly(Iterate& chain, const Effort& effort, Run* counted);
  bool TakeKrylovSteps(Iterate& chain, const Effort& effort, Run* counted);
  void NoteRate(const Mdp& mdp, double earlier, int sweeps, double cost);

  bool follow_policy_;
  Pace& pace_;
  Run& run_;
  double span_ = kInfinity;  // of the last sweep
  double reach_ = 1;
  double krylov_reach_ = kSlowReach;  // beyond which Krylov steps are worth trying
  double stalled_work_ = 0;           // of rough sweeps, since the span last fell by much
  int steady_looks_ = 0;              // in a row, that saw the same rate
  bool wants_krylov_ = false;
};

}  // namespace bellman

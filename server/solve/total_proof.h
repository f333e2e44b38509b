#pragma once

#include <optional>

#include "server/solve/certificate.h"
#include "server/solve/iterate.h"
#include "server/solve/run.h"

namespace bellman {

// Finds what the certificate asks for at discount 1: a ceiling, or else vectors above and below.
// Those are v + d w and v - d w, where d just exceeds the residual and the weights w fall by about
// 1 on every move that is nearly best. The weights are only proposals, and are kept for the next
// call.
class TotalProof {
 public:
  // Call it for each new problem, before Prove.
  const Ceiling& Begin(const Problem& problem);

  // Bounds for the iterate's values and its greedy policy; infinite if no proof is found.
  // Without `may_solve`, it gives up rather than solve a second problem for the weights.
  Bounds Prove(Iterate& iterate, bool may_solve, Run& run);

  // After a proof: how far behind the best a choice may be, for its policy to lose about `loss`.
  double SlackFor(double loss) const { return loss / (kMargin * heaviest_); }
  // After a proof: the loss of another policy, within `slack` of greedy, if it can be proved.
  std::optional<double> ProveLoss(Iterate& iterate, const ChoiceVector& choice, double slack) const;

 private:
  static constexpr double kMargin = 4;  // d over the residual

  std::optional<Bounds> Check(Iterate& iterate) const;
  double Distance(const Iterate& iterate, double margin) const;
  void SetWeights(Values weights);

  Ceiling ceiling_ = {};
  bool under_ceiling_ = false;  // whether that gave the last proof
  double heaviest_ = 0;
  Values weights_;
};

}  // namespace bellman

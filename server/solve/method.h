#pragma once

#include <cstdint>
#include <memory>

#include "server/graph/components.h"
#include "server/solve/iterate.h"
#include "server/solve/modified_policy_iteration.h"
#include "server/solve/ordered_sweeps.h"
#include "server/solve/run.h"
#include "server/solve/shape.h"

namespace bellman {

// A way to propose values, with what it has learnt of the model's moves.
class Method {
 public:
  enum class Kind : uint8_t {
    kAutomatic,
    kSlowMixing,       // automatic, where plain sweeps are known to be too slow
    kValueIteration,   // sweeps with the maximum only, in whatever order is best
    kPolicyIteration,  // from the iterate's policy, if it has one
    kComponents,
    kSynchronous,
    kSparseLu,  // for a chain; automatic if the factors would be too large
  };

  explicit Method(Kind kind) : kind_(kind) {}

  // For an iterate that holds the answer to an earlier revision of the model, reached by `plan`:
  // sweeps outward from the states that no longer fit. Returns whether that reached the target.
  bool Resume(Iterate& iterate, const SweepPlan& plan, double target, Run& run);

  // Works until a backup's change has a span within `target`, the run stops, or it gets no further.
  // Later calls must be for problems with the same moves.
  void Improve(Iterate& iterate, double target, Run& run);

  // Null unless sweeps in order did the work.
  std::shared_ptr<const SweepPlan> plan() const { return plan_; }

 private:
  // Each of these returns whether it reached the target.
  bool ImproveAutomatically(Iterate& iterate, double target, Run& run);
  bool ForSlowMixing(Iterate& iterate, double target, Run& run) const;
  bool SweepByPlan(Iterate& iterate, double target, Run& run);
  bool Synchronously(Iterate& iterate, double target, Patience patience, Run& run) const;
  bool ByStructure(Iterate& iterate, double target, const Shape& shape, Run& run);
  bool ByComponents(Iterate& iterate, const Components& components, double target, Run& run) const;
  bool FromGoal(Iterate& iterate, const Components& components, uint32_t largest, double target,
                Run& run);
  bool ByPolicyRounds(Iterate& iterate, double target, Run& run);
  void SolveComponents(Iterate& iterate, const Components& components, uint32_t first,
                       uint32_t last, double target, Run& run) const;

  Kind kind_;
  bool first_call_ = true;
  std::shared_ptr<SweepPlan> plan_;
};

}  // namespace bellman

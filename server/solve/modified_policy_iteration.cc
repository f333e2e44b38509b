#include "server/solve/modified_policy_iteration.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "server/base/parallel.h"
#include "server/graph/submodels.h"
#include "server/solve/certificate.h"
#include "server/solve/sweeper.h"

namespace bellman {
namespace {

// The fewer states have switched, the further a policy is evaluated. A backup costs `dearness`
// policy sweeps.
Sweeper::Effort EffortFor(double span, double target, double moving, double dearness) {
  const double backups = moving == 0 ? 30 : moving < 1e-3 ? 6 : moving < 0.5 ? 2 : 0;
  return {std::max(0.8 * target, span * std::min(0.1, moving / 4)),
          std::ceil(dearness * backups) + 6, moving};
}

class PolicyRounds {
 public:
  PolicyRounds(bool follow_policy, Pace pace, Run& run)
      : follow_policy_(follow_policy),
        pace_(pace),
        run_(run),
        sweeper_(follow_policy, pace_, run) {}

  bool Solve(Iterate& iterate, double target, bool shortlisted) {
    const Mdp& mdp = iterate.mdp();
    if (follow_policy_ && IsChain(mdp)) return sweeper_.SolveChain(iterate, target);
    const double dearness = BackupCost(mdp) / PolicySweepCost(mdp);
    while (dearness < kWorthSelecting &&
           (!follow_policy_ || sweeper_.reach() < Sweeper::kSlowReach)) {
      if (sweeper_.Sweep(iterate, target, Sweeper::kSweepsPerLook + 1, &run_)) return true;
      if (sweeper_.GivesUp()) return false;
    }
    Buffer<float> gaps;
    bool want_gaps = false;
    std::optional<Correction> correction;
    for (int round = 0;; ++round) {
      const Change change = iterate.Greedy(want_gaps ? &gaps : nullptr);
      if (iterate.Meets(change, target)) return true;
      if (!shortlisted) pace_.Reach(change.span());
      if (sweeper_.GivesUp() || !std::isfinite(change.span())) return false;
      run_.Step(iterate, change);
      pace_.Spend(BackupCost(mdp));
      if (std::exchange(want_gaps, false) && SolveShortlist(iterate, gaps, target, correction))
        continue;
      moving_ = shortlisted && round == 0
                    ? moving_ / 4
                    : static_cast<double>(change.switched) / mdp.state_count();
      const double spent = pace_.spent();
      if (follow_policy_) {
        sweeper_.FollowPolicy(iterate, EffortFor(change.span(), target, moving_, dearness),
                              correction);
      } else {
        iterate.Sweep();
        sweeper_.Sweep(iterate, change.span() / 4, 16, &run_);
      }
      // A shortlist makes only the backups cheaper.
      const bool sweeps_cost_most = correction && pace_.spent() - spent > BackupCost(mdp);
      want_gaps = (round > 0 || shortlisted) && !sweeps_cost_most &&
                  sweeper_.reach() < Sweeper::kFarReach && dearness > kWorthSelecting &&
                  run_.TryMemory(Run::Use::kGaps, 5 * mdp.choice_count());
    }
  }

 private:
  // Selecting choices pays only if a backup costs this many policy sweeps.
  static constexpr double kWorthSelecting = 1.7;
  static constexpr double kLikelyDrift = 0.3;  // between choices, as a share of the most

  // Solves the model of the choices that the values' remaining drift could make best, if they are
  // few. Dropping one wrongly costs another round, and nothing else.
  bool SolveShortlist(Iterate& iterate, Buffer<float>& gaps, double target,
                      std::optional<Correction>& correction) {
    const Problem& problem = iterate.problem();
    const Mdp& mdp = problem.mdp;
    const auto behind =
        static_cast<float>(iterate.Greedy().span() * sweeper_.reach() * kLikelyDrift);
    ChoiceSet kept(gaps.size());
    ParallelRanges(gaps.size(), size_t{1} << 16, [&](size_t first, size_t last) {
      std::transform(&gaps[first], gaps.data() + last, &kept[first],
                     [behind](float gap) { return gap <= behind; });
    });
    const auto count = static_cast<uint64_t>(std::ranges::count(kept, 1));
    const uint64_t bytes =
        ((mdp.MemoryBytes() / mdp.choice_count() + 8) * count) + (uint64_t{24} * mdp.state_count());
    // Runs are so much quicker to multiply than to copy that far fewer of them pay.
    const uint64_t percent = mdp.blocks()[0].moves->rows.run_start.empty() ? 30 : 5;
    if (count > (mdp.choice_count() * percent / 100) + (mdp.state_count() / 2) ||
        !run_.TryMemory(Run::Use::kShortlist, shortlist_bytes_ + bytes)) {
      return false;
    }
    gaps = Buffer<float>();
    correction.reset();
    const Restriction shortlist(mdp, std::exchange(kept, {}));
    Iterate narrow({shortlist.mdp(), problem.discount, problem.sign});
    narrow.mutable_values() = iterate.backed();
    shortlist_bytes_ += bytes;
    const bool met = Solve(narrow, target, true);
    shortlist_bytes_ -= bytes;
    if (met && StaysBehind(problem, behind, iterate.values(), narrow.values())) {
      narrow.Greedy();
      iterate.Adopt(narrow, shortlist.Lift(narrow.choice()));
    } else {
      std::swap(narrow.mutable_values(), iterate.mutable_values());
    }
    return true;
  }

  bool follow_policy_;
  Pace pace_;
  Run& run_;
  Sweeper sweeper_;
  double moving_ = 1;             // the share of states that switched last
  uint64_t shortlist_bytes_ = 0;  // of those in use, one within another
};

}  // namespace

bool ModifiedPolicyIteration(Iterate& iterate, double target, bool follow_policy, Patience patience,
                             Run& run) {
  follow_policy = follow_policy && (IsChain(iterate.mdp()) ||
                                    run.TryMemory(Run::Use::kPolicy, PolicyBytes(iterate.mdp())));
  return PolicyRounds(follow_policy, Pace(patience, target), run).Solve(iterate, target, false);
}

}  // namespace bellman

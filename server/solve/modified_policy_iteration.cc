#include "server/solve/modified_policy_iteration.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "server/base/parallel.h"
#include "server/graph/submodels.h"

namespace bellman {
namespace {

// The work of one policy sweep, for a policy of typical rows.
double PolicySweepCost(const Mdp& mdp) {
  const double rows = mdp.shared_rows() ? mdp.shared_rows()->size() : 0;
  double own_rows = 0;
  for (const Block& block : mdp.blocks()) own_rows += block.moves->rows.size();
  const double row_length = static_cast<double>(mdp.entry_count()) / std::max(rows + own_rows, 1.0);
  return std::min(BackupCost(mdp), mdp.state_count() * (row_length + 3));
}

// Watches how fast the span falls for the work spent.
class Pace {
 public:
  Pace(Patience patience, double target, double unit_cost)
      : patience_(patience), target_(target), unit_cost_(unit_cost) {}

  void Spend(const Mdp& swept) { spent_ += BackupCost(swept) / unit_cost_; }

  // Takes the spans of successive sweeps of one operator, `sweeps` apart and each costing `cost`.
  void Observe(double before, double after, double sweeps, double cost) {
    const double fall = std::log(before / after);
    to_go_ = fall > 0 ? std::log(after / target_) / fall * sweeps * cost / unit_cost_ : kInfinity;
  }

  bool exhausted() const {
    return spent_ > patience_.at_least &&
           (to_go_ > patience_.at_most_to_go ||
            spent_ > patience_.at_least + (3 * patience_.at_most_to_go));
  }

 private:
  Patience patience_;
  double target_;
  double unit_cost_;
  double spent_ = 0;
  double to_go_ = 0;
};

class Sweeper {
 public:
  Sweeper(double target, bool follow_policy, Pace pace, Run& run)
      : target_(target), follow_policy_(follow_policy), pace_(pace), run_(run) {}

  bool Solve(Iterate& iterate, double target) {
    const Mdp& mdp = iterate.mdp();
    const double dearness = BackupCost(mdp) / PolicySweepCost(mdp);
    if (dearness < kWorthSelecting) {
      while (!Sweep(iterate, target, kInfinity, &run_)) {
        if (pace_.exhausted() || run_.stopped()) return false;
      }
      return true;
    }
    Buffer<float> gaps;
    bool want_gaps = false;
    for (int round = 0;; ++round) {
      const Change change = iterate.Greedy(want_gaps ? &gaps : nullptr);
      if (iterate.Meets(change, target)) return true;
      if (pace_.exhausted() || run_.stopped() || !std::isfinite(change.span())) return false;
      run_.Step(iterate, change);
      pace_.Spend(mdp);
      iterate.Sweep();
      if (want_gaps && SolveShortlist(iterate, gaps, change.span(), target)) {
        want_gaps = false;
        continue;
      }
      const double settled = 1 - (static_cast<double>(change.switched) / mdp.state_count());
      const double sweeps = std::ceil(dearness * (settled == 1 ? 50 : 2));
      if (follow_policy_) {
        Iterate chain({PolicyChain(mdp, iterate.choice()), iterate.problem().discount,
                       iterate.problem().sign});
        std::swap(chain.mutable_values(), iterate.mutable_values());
        const double enough = settled == 1 ? 0 : change.span() * std::min(0.1, (1 - settled) / 4);
        Sweep(chain, std::max(target / 2, enough), sweeps, nullptr);
        std::swap(chain.mutable_values(), iterate.mutable_values());
      } else {
        Sweep(iterate, change.span() / 4, 16, &run_);
      }
      want_gaps = round > 0 && fast_;
    }
  }

 private:
  // Selecting choices pays only if a backup costs this many policy sweeps.
  static constexpr double kWorthSelecting = 1.7;
  static constexpr int kSweepsPerLook = 6;

  // Sweeps until the span is within `target`, which it returns, or `most` times.
  bool Sweep(Iterate& iterate, double target, double most, Run* counted) {
    double earlier = 0;
    for (int64_t done = 0; static_cast<double>(done) < most; ++done) {
      const Change change = iterate.Sweep();
      pace_.Spend(iterate.mdp());
      if (counted != nullptr) counted->Step(iterate, change);
      if (done > 0 && (done % kSweepsPerLook == 0 || change.span() <= target)) {
        const int sweeps = 1 + static_cast<int>((done - 1) % kSweepsPerLook);
        pace_.Observe(earlier, change.span(), sweeps, BackupCost(iterate.mdp()));
        reach_ = 1 / (1 - std::min(std::pow(change.span() / earlier, 1.0 / sweeps), 0.999));
        fast_ = reach_ < 50;
      }
      if (iterate.Meets(change, target)) return true;
      if (done % kSweepsPerLook == 0) earlier = change.span();
      if (pace_.exhausted() || run_.stopped()) break;
    }
    return false;
  }

  // Solves the model of the choices that the values' remaining drift could make best, if they are
  // few. Dropping one wrongly costs another round, and nothing else.
  bool SolveShortlist(Iterate& iterate, const Buffer<float>& gaps, double span, double target) {
    const Mdp& mdp = iterate.mdp();
    const auto behind = static_cast<float>(span * reach_);
    ChoiceSet kept(gaps.size());
    ParallelRanges(gaps.size(), size_t{1} << 16, [&](size_t first, size_t last) {
      std::transform(&gaps[first], gaps.data() + last, &kept[first],
                     [behind](float gap) { return gap <= behind; });
    });
    const auto count = static_cast<uint64_t>(std::ranges::count(kept, 1));
    if (count > mdp.choice_count() / 3 ||
        !run_.control().TryReserve(mdp.MemoryBytes() / mdp.choice_count() * count)) {
      return false;
    }
    const Restriction shortlist(mdp, kept);
    Iterate narrow({shortlist.mdp(), iterate.problem().discount, iterate.problem().sign});
    std::swap(narrow.mutable_values(), iterate.mutable_values());
    Solve(narrow, target * 0.9);
    std::swap(narrow.mutable_values(), iterate.mutable_values());
    return true;
  }

  double target_;
  bool follow_policy_;
  Pace pace_;
  Run& run_;
  double reach_ = kInfinity;  // how many spans the values have still to drift, at the rate seen
  bool fast_ = false;
};

}  // namespace

bool ModifiedPolicyIteration(Iterate& iterate, double target, bool follow_policy, Patience patience,
                             Run& run) {
  const Pace pace(patience, target, std::max(PolicySweepCost(iterate.mdp()), 1.0));
  return Sweeper(target, follow_policy, pace, run).Solve(iterate, target);
}

}  // namespace bellman

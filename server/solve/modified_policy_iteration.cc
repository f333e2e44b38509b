#include "server/solve/modified_policy_iteration.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "server/base/parallel.h"
#include "server/graph/submodels.h"
#include "server/solve/bicgstab.h"
#include "server/solve/certificate.h"

namespace bellman {
namespace {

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

class Sweeper {
 public:
  Sweeper(bool follow_policy, Pace pace, Run& run)
      : follow_policy_(follow_policy), pace_(pace), run_(run) {}

  bool Solve(Iterate& iterate, double target, bool shortlisted) {
    const Mdp& mdp = iterate.mdp();
    if (follow_policy_ && IsChain(mdp)) {
      moving_ = 0;
      return Evaluate(iterate, target, kInfinity, true, &run_);
    }
    const double dearness = BackupCost(mdp) / PolicySweepCost(mdp);
    while (dearness < kWorthSelecting && (!follow_policy_ || reach_ < kSlowReach)) {
      if (Sweep(iterate, target, kSweepsPerLook + 1, &run_)) return true;
      if (GivesUp()) return false;
    }
    Buffer<float> gaps;
    bool want_gaps = false;
    for (int round = 0;; ++round) {
      const Change change = iterate.Greedy(want_gaps ? &gaps : nullptr);
      if (iterate.Meets(change, target)) return true;
      if (!shortlisted) pace_.Reach(change.span());
      if (GivesUp() || !std::isfinite(change.span())) return false;
      run_.Step(iterate, change);
      pace_.Spend(BackupCost(mdp));
      if (want_gaps && SolveShortlist(iterate, gaps, target)) {
        want_gaps = false;
        continue;
      }
      iterate.Sweep();
      moving_ = shortlisted && round == 0
                    ? moving_ / 4
                    : static_cast<double>(change.switched) / mdp.state_count();
      if (follow_policy_) {
        FollowPolicy(iterate, change.span(), target, dearness);
      } else {
        Sweep(iterate, change.span() / 4, 16, &run_);
      }
      want_gaps = (round > 0 || shortlisted) && reach_ < kFarReach && dearness > kWorthSelecting &&
                  run_.TryMemory(Run::Use::kGaps, 5 * mdp.choice_count());
    }
  }

 private:
  // Selecting choices pays only if a backup costs this many policy sweeps.
  static constexpr double kWorthSelecting = 1.7;
  static constexpr int kSweepsPerLook = 6;
  static constexpr double kSlowReach = 4;
  static constexpr double kFarReach = 50;
  static constexpr double kNearlySettled = 0.03;
  static constexpr double kKrylovProducts = 80;  // between looks at the true residual
  static constexpr double kLikelyDrift = 0.3;    // between choices, as a share of the most

  // One product with its share of vector arithmetic.
  static double KrylovCost(const Mdp& chain) {
    return BackupCost(chain) + (10.0 * chain.state_count());
  }

  bool GivesUp() const { return pace_.exhausted() || run_.stopped(); }

  // Evaluates the greedy policy: the fewer states have switched, the better.
  void FollowPolicy(Iterate& iterate, double span, double target, double dearness) {
    const Problem& problem = iterate.problem();
    Iterate chain({PolicyChain(problem.mdp, iterate.choice()), problem.discount, problem.sign});
    pace_.Spend(3 * BackupCost(chain.mdp()));
    std::swap(chain.mutable_values(), iterate.mutable_values());
    const double enough = std::max(target / 2, span * std::min(0.1, moving_ / 4));
    const double effort = moving_ == 0 ? 30 : moving_ < 0.5 ? 2 : 0.5;
    const bool met = Evaluate(chain, enough, std::ceil(dearness * effort) + 6,
                              moving_ < kNearlySettled, nullptr);
    if (met && moving_ == 0) chain.CenterFor(problem.mdp);
    std::swap(chain.mutable_values(), iterate.mutable_values());
  }

  // By plain sweeps, about `most` of them, or by Krylov steps while those do better.
  bool Evaluate(Iterate& chain, double target, double most, bool may_use_krylov, Run* counted) {
    do {
      const double sweeps = most < 2 * kSweepsPerLook ? most : kSweepsPerLook + 1;
      if (Sweep(chain, target, sweeps, counted)) return true;
      most -= sweeps;
      while (may_use_krylov && reach_ > krylov_reach_ && !GivesUp()) {
        if (TakeKrylovSteps(chain, target, counted)) return true;
      }
    } while (most > 0 && !GivesUp());
    return false;
  }

  bool TakeKrylovSteps(Iterate& chain, double target, Run* counted) {
    if (!run_.TryMemory(Run::Use::kKrylov, uint64_t{64} * chain.mdp().state_count())) {
      krylov_reach_ = kInfinity;
      return false;
    }
    const double before = span_;
    const int products = ImproveByBicgstab(chain, target, kKrylovProducts, run_);
    const bool met = Sweep(chain, target, 1, counted);
    const double work = products * KrylovCost(chain.mdp());
    const double fall = std::log(before / span_);
    pace_.Spend(work);
    if (met || fall > std::max(work / BackupCost(chain.mdp()) / reach_, 1.0)) {
      run_.Uses("Krylov steps");
      pace_.Expect(span_, work / fall);
    } else {
      krylov_reach_ = fall > 1 ? 2 * reach_ : kInfinity;
      if (reach_ > kFarReach && moving_ == 0) pace_.EndGrace();
    }
    return met;
  }

  // Sweeps until the span is within `target`, which it returns, or `most` times.
  bool Sweep(Iterate& iterate, double target, double most, Run* counted) {
    const double cost = BackupCost(iterate.mdp());
    double earlier = 0;
    for (int64_t done = 0; static_cast<double>(done) < most && !run_.stopped(); ++done) {
      const Change change = iterate.Sweep();
      span_ = change.span();
      pace_.Spend(cost);
      if (counted != nullptr) counted->Step(iterate, change);
      if (done > 0 && (done % kSweepsPerLook == 0 || span_ <= target)) {
        const int sweeps = 1 + static_cast<int>((done - 1) % kSweepsPerLook);
        reach_ = 1 / (1 - std::min(std::pow(span_ / earlier, 1.0 / sweeps), 0.9999));
        // Krylov steps take about the square root of the sweeps.
        const double by_krylov = follow_policy_ && reach_ > krylov_reach_
                                     ? std::sqrt(reach_) * KrylovCost(iterate.mdp())
                                     : kInfinity;
        pace_.Expect(span_, std::min(reach_ * cost, by_krylov));
      }
      if (iterate.Meets(change, target)) return true;
      if (done % kSweepsPerLook == 0) earlier = span_;
      if (done >= kSweepsPerLook && pace_.exhausted()) break;
    }
    return false;
  }

  // Solves the model of the choices that the values' remaining drift could make best, if they are
  // few. Dropping one wrongly costs another round, and nothing else.
  bool SolveShortlist(Iterate& iterate, Buffer<float>& gaps, double target) {
    const Problem& problem = iterate.problem();
    const Mdp& mdp = problem.mdp;
    const auto behind = static_cast<float>(iterate.Greedy().span() * reach_ * kLikelyDrift);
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
  double span_ = kInfinity;       // of the last sweep
  double reach_ = 1;              // how many spans the values have still to drift, at the rate seen
  double moving_ = 1;             // the share of states that switched last
  uint64_t shortlist_bytes_ = 0;  // of those in use, one within another
  double krylov_reach_ = kSlowReach;  // beyond which Krylov steps are worth trying
};

}  // namespace

double PolicySweepCost(const Mdp& mdp) {
  const double rows = mdp.shared_rows() ? mdp.shared_rows()->size() : 0;
  double own_rows = 0;
  for (const Block& block : mdp.blocks()) own_rows += block.moves->rows.size();
  const double row_length = static_cast<double>(mdp.entry_count()) / std::max(rows + own_rows, 1.0);
  return std::clamp(mdp.state_count() * (row_length + 3), 1.0, std::max(BackupCost(mdp), 1.0));
}

bool ModifiedPolicyIteration(Iterate& iterate, double target, bool follow_policy, Patience patience,
                             Run& run) {
  follow_policy = follow_policy && (IsChain(iterate.mdp()) ||
                                    run.TryMemory(Run::Use::kPolicy, PolicyBytes(iterate.mdp())));
  return Sweeper(follow_policy, Pace(patience, target), run).Solve(iterate, target, false);
}

}  // namespace bellman

#include "server/solve/sweeper.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/graph/submodels.h"
#include "server/solve/krylov_steps.h"

namespace bellman {
namespace {

constexpr double kNearlySettled = 0.03;
constexpr double kKrylovProducts = 80;  // between looks at the true residual

// One product under a policy, with its share of vector arithmetic.
double KrylovCost(const Mdp& mdp) { return PolicySweepCost(mdp) + (10.0 * mdp.state_count()); }

}  // namespace

bool Sweeper::Sweep(Iterate& iterate, double target, double most, Run* counted) {
  const double cost = BackupCost(iterate.mdp());
  double earlier = 0;
  for (int64_t done = 0; static_cast<double>(done) < most && !run_.stopped(); ++done) {
    const Change change = iterate.Sweep();
    span_ = change.span();
    pace_.Spend(cost);
    if (counted != nullptr) counted->Step(iterate, change);
    if (done > 0 && (done % kSweepsPerLook == 0 || span_ <= target)) {
      NoteRate(iterate.mdp(), earlier, 1 + static_cast<int>((done - 1) % kSweepsPerLook), cost);
    }
    if (iterate.Meets(change, target)) return true;
    if (done % kSweepsPerLook == 0) earlier = span_;
    if (done >= kSweepsPerLook && pace_.exhausted()) break;
  }
  return false;
}

bool Sweeper::SolveChain(Iterate& chain, double target) {
  std::optional<Correction> correction;
  while (true) {
    const Change change = chain.Greedy();
    if (chain.Meets(change, target)) return true;
    if (GivesUp() || !std::isfinite(change.span())) return false;
    run_.Step(chain, change);
    pace_.Spend(BackupCost(chain.mdp()));
    if (!SweepRoughly(chain, {0.8 * target, kInfinity, 0}, correction)) {
      return SweepExactly(chain, {target, kInfinity, 0}, &run_);
    }
  }
}

void Sweeper::FollowPolicy(Iterate& iterate, const Effort& effort,
                           std::optional<Correction>& correction) {
  if (SweepRoughly(iterate, effort, correction)) return;
  const Problem& problem = iterate.problem();
  Iterate chain({PolicyChain(problem.mdp, iterate.choice()), problem.discount, problem.sign});
  pace_.Spend(3 * BackupCost(chain.mdp()));
  std::swap(chain.mutable_values(), iterate.mutable_values());
  if (SweepExactly(chain, effort, nullptr) && effort.moving == 0) chain.CenterFor(problem.mdp);
  std::swap(chain.mutable_values(), iterate.mutable_values());
}

// Takes the values at least as far as their backup. Returns false, and drops `correction`, if
// single precision does not suit the model or Krylov steps should take over.
bool Sweeper::SweepRoughly(Iterate& iterate, const Effort& effort,
                           std::optional<Correction>& correction) {
  const Mdp& mdp = iterate.mdp();
  if (!correction) {
    const std::optional<uint64_t> bytes = SlicedChain::Bytes(mdp);
    if (wants_krylov_ || !bytes || !run_.TryMemory(Run::Use::kPolicy, *bytes)) {
      iterate.Sweep();
      return false;
    }
    correction.emplace(iterate);
  }
  const double cost = PolicySweepCost(mdp) / 3;
  span_ = iterate.Greedy().span();
  double milestone = span_ / 3;
  correction->Begin();
  for (int64_t done = 0; static_cast<double>(done) < 2 * effort.most_sweeps && !wants_krylov_ &&
                         span_ > std::max(effort.target, correction->Noise()) && !GivesUp();) {
    const double expected = reach_ * std::log(span_ / effort.target);
    const int sweeps = static_cast<int>(std::clamp<double>(expected / 2, 2, kSweepsPerLook));
    const double last_reach = reach_;
    const double earlier = std::exchange(span_, correction->Sweep(sweeps));
    done += sweeps;
    pace_.Spend(sweeps * cost);
    if (span_ > 0.95 * earlier && span_ < 30 * correction->Noise()) break;
    NoteRate(mdp, earlier, sweeps, cost);
    // A steady rate comes from a few slow modes. In a flow the span stands still until walks
    // arrive, so one slow look says little.
    steady_looks_ = std::abs(reach_ - last_reach) < 0.05 * reach_ ? steady_looks_ + 1 : 0;
    stalled_work_ = span_ < milestone ? 0 : stalled_work_ + (sweeps * cost);
    if (span_ < milestone) milestone = span_ / 3;
    const double avoidable = steady_looks_ < 3 ? stalled_work_ : 5 * reach_ * cost;
    wants_krylov_ = effort.moving < kNearlySettled && reach_ > krylov_reach_ &&
                    avoidable > 25 * KrylovCost(mdp);
  }
  correction->Apply();
  if (wants_krylov_) correction.reset();
  return !wants_krylov_;
}

// By plain sweeps, or by Krylov steps while those do better.
bool Sweeper::SweepExactly(Iterate& chain, const Effort& effort, Run* counted) {
  double most = effort.most_sweeps;
  do {
    const double sweeps = most < 2 * kSweepsPerLook ? most : kSweepsPerLook + 1;
    if (Sweep(chain, effort.target, sweeps, counted)) return true;
    most -= sweeps;
    while (effort.moving < kNearlySettled && reach_ > krylov_reach_ && !GivesUp()) {
      if (TakeKrylovSteps(chain, effort, counted)) return true;
    }
  } while (most > 0 && !GivesUp());
  return false;
}

bool Sweeper::TakeKrylovSteps(Iterate& chain, const Effort& effort, Run* counted) {
  if (!run_.TryMemory(Run::Use::kKrylov, uint64_t{64} * chain.mdp().state_count())) {
    krylov_reach_ = kInfinity;
    wants_krylov_ = false;
    return false;
  }
  const double before = span_;
  const int products = ImproveByBicgstab(chain, effort.target, kKrylovProducts, run_);
  const bool met = Sweep(chain, effort.target, 1, counted);
  const double work = products * KrylovCost(chain.mdp());
  const double fall = std::log(before / span_);
  pace_.Spend(work);
  if (met || fall > std::max(work / BackupCost(chain.mdp()) / reach_, 1.0)) {
    run_.Uses("Krylov steps");
    pace_.Expect(span_, work / fall);
  } else {
    krylov_reach_ = fall > 1 ? 2 * reach_ : kInfinity;
    wants_krylov_ = false;
    if (reach_ > kFarReach && effort.moving == 0) pace_.EndGrace();
  }
  return met;
}

// The span has come from `earlier` in so many sweeps, each of that cost.
void Sweeper::NoteRate(const Mdp& mdp, double earlier, int sweeps, double cost) {
  reach_ = 1 / (1 - std::min(std::pow(span_ / earlier, 1.0 / sweeps), 0.9999));
  // Krylov steps take about the square root of the sweeps.
  const double by_krylov =
      follow_policy_ && reach_ > krylov_reach_ ? std::sqrt(reach_) * KrylovCost(mdp) : kInfinity;
  pace_.Expect(span_, std::min(reach_ * cost, by_krylov));
}

}  // namespace bellman

#include "server/solve/method.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "server/graph/numbered_blocks.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/solve/by_components.h"
#include "server/solve/goal_order.h"
#include "server/solve/policy_iteration.h"
#include "server/solve/slow_mixing.h"

namespace bellman {
namespace {

using Stage = LinearSolver::Stage;

constexpr uint32_t kTinyStates = 48;

double MultigridCost(const Mdp& mdp) {
  return (20 * BackupCost(mdp)) + (1000 * PolicySweepCost(mdp));
}

// Sweeps get about as long as multigrid would take. In a diffusion the first rate seen can be
// trusted. In a flow the span falls little until walks arrive, and then fast.
Patience PatienceFor(const Mdp& mdp, const Shape& shape) {
  const double work = MultigridCost(mdp);
  return shape.diffusive ? Patience{work / 100, work / 2} : Patience{work / 2, 2 * work};
}

// Whether a few backups from 0 show episodes or the discount to be short.
bool FadesFast(const Problem& problem) {
  constexpr double kFast = 0.7;
  Iterate trial(problem);
  trial.Sweep();
  trial.Sweep();
  const double before = trial.Sweep().span();
  return trial.Sweep().span() <= kFast * before;
}

// Whether all of the states can leave in fewer moves than the sweeps that ordering them would cost.
bool IsShallow(const Mdp& mdp, std::span<const StateId> states) {
  constexpr uint32_t kFewMoves = 400;
  StateSet outside(size_t{mdp.end()} + 1, 1);
  for (const StateId state : states) outside[state] = 0;
  return std::ranges::max(MovesTo(mdp, outside)) < kFewMoves;
}

// Moves the closed components that come after `dominant` before it, and returns its new number.
// Sweeps would settle them only at the rate of the discount.
uint32_t PutClosedFirst(const Mdp& mdp, Components& components, uint32_t dominant) {
  if (dominant + 1 == components.size()) return dominant;
  std::vector<uint32_t> order(components.size());
  std::iota(order.begin(), order.end(), 0);
  const auto rest = std::stable_partition(order.begin() + dominant, order.end(), [&](uint32_t c) {
    return c != dominant && IsClosed(mdp, components, c);
  });
  Components moved{.states = {}, .of = components.of};
  for (const uint32_t component : order) moved.Add(components[component]);
  components = std::move(moved);
  return static_cast<uint32_t>(rest - order.begin());
}

void SolveAutomatically(Iterate& iterate, double target, Run& run) {
  Method(Method::Kind::kAutomatic).Improve(iterate, target, run);
}

// With no discount, a greedy policy may take so long to end that rounding spoils its evaluation,
// even in sign. The values under a slight discount lead to a policy that ends in good time.
bool ByGuardedSolves(Iterate& iterate, double target, Stage stage, Run& run) {
  constexpr double kSuspectGrowth = 1e11;
  constexpr double kSlightDiscount = 1 - 1e-6;
  const Problem& problem = iterate.problem();
  const auto solve = [&] {
    return ByLinearSolves(iterate, target, stage, SolveAutomatically, run);
  };
  if (problem.discount < 1 || IsChain(problem.mdp)) return solve();
  const double before = iterate.Greedy().magnitude;
  const bool met = solve();
  if (iterate.Greedy().magnitude <= kSuspectGrowth * before || run.stopped() ||
      !run.TryMemory(Run::Use::kRestart, uint64_t{20} * problem.mdp.state_count())) {
    return met;
  }
  Iterate discounted({problem.mdp, kSlightDiscount, problem.sign});
  Run aside = run.Aside();
  SolveAutomatically(discounted, std::max(target, 1e-6 * before), aside);
  std::swap(iterate.mutable_values(), discounted.mutable_values());
  return solve();
}

}  // namespace

bool Method::Resume(Iterate& iterate, const SweepPlan& plan, double target, Run& run) {
  // A large gain means a new way to the goal, or a new goal, which the old order knows nothing of.
  constexpr double kLargeGain = 20;
  // After a large loss, such as a closed door, values sink by only one move's cost a sweep.
  constexpr uint64_t kMostStalled = 100;
  if (plan.order.size() != iterate.mdp().state_count() ||
      iterate.Greedy().highest > kLargeGain * RewardScale(iterate.mdp())) {
    return false;
  }
  std::vector<StateId> unsettled;
  const double threshold = std::max(target, iterate.Noise());
  for (StateId state = 0; state < iterate.mdp().state_count(); ++state) {
    if (std::abs(iterate.backed()[state] - iterate.values()[state]) > threshold)
      unsettled.push_back(state);
  }
  plan_ = std::make_shared<SweepPlan>(plan);
  if (!unsettled.empty() && !SweepInOrder(iterate, *plan_, unsettled, target, run, kMostStalled)) {
    plan_.reset();
    return false;
  }
  run.Uses("sweeps outward from the change");
  return true;
}

void Method::Improve(Iterate& iterate, double target, Run& run) {
  if (run.stopped()) return;
  switch (kind_) {
    case Kind::kAutomatic:
    case Kind::kValueIteration:
      ImproveAutomatically(iterate, target, run);
      break;
    case Kind::kSlowMixing:
      ForSlowMixing(iterate, target, run);
      break;
    case Kind::kPolicyIteration:
      ByPolicyRounds(iterate, target, run);
      break;
    case Kind::kComponents:
      ByComponents(iterate, StrongComponents(iterate.mdp()), target, run);
      break;
    case Kind::kSynchronous:
      Synchronously(iterate, target, kEndlessPatience, run);
      break;
    case Kind::kSparseLu:
      if (!ByLinearSolves(iterate, target, Stage::kSparseLu, SolveAutomatically, run))
        ImproveAutomatically(iterate, target, run);
      break;
  }
  first_call_ = false;
}

// From the cheapest to set up to the most robust; each method leaves its progress to the next.
bool Method::ImproveAutomatically(Iterate& iterate, double target, Run& run) {
  const bool sweeps_only = kind_ == Kind::kValueIteration;
  const bool tiny = iterate.mdp().state_count() <= kTinyStates;
  if (tiny && !sweeps_only) {
    return ByLinearSolves(iterate, target, Stage::kMultigrid, SolveAutomatically, run);
  }
  // Plain sweeps cost nothing on a tiny model, and each one has a bound to report.
  const double few_sweeps = 500 * BackupCost(iterate.mdp());
  if (tiny && (Synchronously(iterate, target, {few_sweeps, 0}, run) || run.stopped())) return true;
  if (iterate.Meets(iterate.Greedy(), target)) {
    run.Uses("one backup");
    return true;
  }
  if (plan_ && SweepByPlan(iterate, target, run)) return true;
  const Mdp& mdp = iterate.mdp();
  if (const std::optional<Components> blocks = NumberedBlocks(mdp)) {
    if (ByComponents(iterate, *blocks, target, run) || run.stopped()) return true;
  }
  const Shape shape = SampleShape(mdp);
  const bool structure_first = shape.has_exits && !shape.scattered && !FadesFast(iterate.problem());
  const auto by_sweeps = [&] {
    return Synchronously(iterate, target, PatienceFor(mdp, shape), run) || run.stopped();
  };
  if (!structure_first && by_sweeps()) return true;
  const bool one_diffusion = shape.diffusive && !shape.has_exits && !sweeps_only;
  if (!one_diffusion && (ByStructure(iterate, target, shape, run) || run.stopped())) {
    return true;
  }
  if (sweeps_only) return Synchronously(iterate, target, kEndlessPatience, run);
  if (structure_first && by_sweeps()) return true;
  if (!shape.has_exits && iterate.Greedy().span() < iterate.Greedy().largest() / 10)
    iterate.Center();
  if (kind_ == Kind::kAutomatic) kind_ = Kind::kSlowMixing;
  return ForSlowMixing(iterate, target, run);
}

bool Method::ForSlowMixing(Iterate& iterate, double target, Run& run) const {
  if (ByGuardedSolves(iterate, target, Stage::kMultigrid, run)) return true;
  // Multigrid fails on some flows that circle, and needs memory. Factors cost more of everything.
  const double work = 1e4 * PolicySweepCost(iterate.mdp());
  return Synchronously(iterate, target, {work / 200, work / 2}, run) || run.stopped() ||
         ByGuardedSolves(iterate, target, Stage::kSparseLu, run) ||
         Synchronously(iterate, target, {work, 100 * work}, run);
}

bool Method::Synchronously(Iterate& iterate, double target, Patience patience, Run& run) const {
  const bool chain = IsChain(iterate.mdp());
  const bool follow_policy = kind_ != Kind::kValueIteration && kind_ != Kind::kSynchronous;
  const bool met = ModifiedPolicyIteration(iterate, target, follow_policy, patience, run);
  if (met || run.stopped()) {
    run.Uses(chain ? "sweeps" : follow_policy ? "modified policy iteration" : "value iteration");
  }
  return met;
}

bool Method::SweepByPlan(Iterate& iterate, double target, Run& run) {
  if (SweepInOrder(iterate, *plan_, plan_->order, target, run)) {
    run.Uses("sweeps outward from the goal");
    return true;
  }
  plan_.reset();
  return false;
}

bool Method::ByStructure(Iterate& iterate, double target, const Shape& shape, Run& run) {
  const Mdp& mdp = iterate.mdp();
  const uint64_t bytes =
      (8 * (mdp.entry_count() + mdp.choice_count())) + (uint64_t{64} * mdp.state_count());
  if (!run.TryMemory(Run::Use::kGraph, bytes)) return false;
  Components components = StrongComponents(mdp);
  if (components.size() == 0) return false;
  const std::optional<uint32_t> dominant = DominantComponent(components);
  if (!dominant) return ByComponents(iterate, components, target, run);
  if (shape.scattered || IsClosed(mdp, components, *dominant)) return false;
  if (shape.one_way && kind_ != Kind::kValueIteration && IsShallow(mdp, components[*dominant])) {
    const double work = MultigridCost(mdp) / 4;
    if (Synchronously(iterate, target, {work, work}, run) || run.stopped()) return true;
  }
  const uint32_t largest = PutClosedFirst(mdp, components, *dominant);
  return FromGoal(iterate, components, largest, target, run);
}

bool Method::ByComponents(Iterate& iterate, const Components& components, double target,
                          Run& run) const {
  SolveComponents(iterate, components, 0, components.size(), target, run);
  run.Uses("component by component");
  run.Step(iterate, iterate.Greedy());
  return iterate.Meets(iterate.Greedy(), 2 * target);
}

bool Method::FromGoal(Iterate& iterate, const Components& components, uint32_t largest,
                      double target, Run& run) {
  const Mdp& mdp = iterate.mdp();
  if (!run.TryMemory(Run::Use::kOrder, OrderBytes(mdp))) return false;
  SolveComponents(iterate, components, 0, largest, target, run);
  StateSet region(size_t{mdp.end()} + 1, 0);
  for (const StateId state : components[largest]) region[state] = 1;
  const GoalOrder goal = OrderFromExits(iterate.problem(), region, iterate.values());
  std::vector<StateId> order = components.states;
  std::ranges::copy(goal.states, order.begin() + components.begin[largest]);
  plan_ = std::make_shared<SweepPlan>(std::move(order), mdp.state_count());

  const Values before = iterate.values();
  Values& values = iterate.mutable_values();
  for (const StateId state : std::span(components.states).subspan(components.begin[largest])) {
    values[state] = goal.floor;
  }
  if (SweepByPlan(iterate, target, run)) return true;
  iterate.mutable_values() = before;
  return false;
}

void Method::SolveComponents(Iterate& iterate, const Components& components, uint32_t first,
                             uint32_t last, double target, Run& run) const {
  const auto solve = [&](Iterate& part, double part_target, Run& aside) {
    Method(kind_ == Kind::kValueIteration ? kind_ : Kind::kAutomatic)
        .Improve(part, part_target, aside);
  };
  SolveByComponents(iterate, components, first, last, target, solve, run);
}

bool Method::ByPolicyRounds(Iterate& iterate, double target, Run& run) {
  const ChoiceVector& start = iterate.choice();
  const bool given = first_call_ && std::ranges::any_of(start, [](int32_t c) { return c >= 0; });
  if (!given && first_call_ && iterate.mdp().state_count() > LinearSolver::kDenseSize) {
    Run aside = run.Aside();
    SolveAutomatically(iterate, 1e4 * target, aside);
  }
  const bool from_policy = first_call_;
  if (from_policy && !given) iterate.Greedy();
  const auto evaluate = [&](Iterate& chain, double chain_target) {
    Run aside = run.Aside();
    SolveAutomatically(chain, chain_target, aside);
    return !aside.stopped();
  };
  run.Uses("policy iteration");
  return PolicyIteration(iterate, target, {.from_policy = from_policy}, evaluate, run);
}

}  // namespace bellman

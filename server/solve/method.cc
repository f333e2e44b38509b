#include "server/solve/method.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "server/graph/numbered_blocks.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/solve/by_components.h"
#include "server/solve/goal_order.h"
#include "server/solve/policy_iteration.h"
#include "server/solve/shape.h"

namespace bellman {
namespace {

using Stage = LinearSolver::Stage;

constexpr uint64_t kAnyRounds = std::numeric_limits<uint64_t>::max();
constexpr uint32_t kTinyStates = 48;

// Sweeps get about as long as multigrid would take. In a diffusion the first rate seen can be
// trusted. In a flow the span falls little until walks arrive, and then fast.
Patience PatienceFor(const Mdp& mdp, const Shape& shape) {
  const double work = (20 * BackupCost(mdp)) + (1000 * PolicySweepCost(mdp));
  return shape.diffusive ? Patience{work / 100, work / 2} : Patience{work / 2, 2 * work};
}

// Whether a few backups show episodes or the discount to be short.
bool FadesFast(Iterate& iterate, double target, Run& run) {
  constexpr int kBackups = 4;
  constexpr double kFast = 0.7;
  double before = kInfinity;
  Change change;
  for (int done = 0; done < kBackups && !run.stopped(); ++done) {
    before = change.span();
    change = iterate.Sweep();
    run.Step(iterate, change);
    if (iterate.Meets(change, target)) return true;
  }
  return change.span() < kFast * before;
}

uint64_t OrderBytes(const Mdp& mdp) {
  return static_cast<uint64_t>(((16 * EntriesPerState(mdp)) + 48) * mdp.state_count());
}

bool ByLinearSolves(Iterate& iterate, double target, LinearSolver& solver, uint64_t most_rounds,
                    Run& run) {
  const auto evaluate = [&](Iterate& chain, double chain_target) {
    return EvaluateByLinearSolve(chain, chain_target, solver);
  };
  const bool met = PolicyIteration(iterate, target, false, most_rounds, evaluate, run);
  if (!solver.method().empty()) {
    const bool chain = IsChain(iterate.mdp());
    run.Uses((chain ? "" : "policy iteration with ") + std::string(solver.method()));
  }
  return met;
}

// Policy iteration spreads news only as far as the policy already looks, which along a corridor
// can be one state a round. Sweeping outwards from the best state carries it all the way.
void SpreadFromBestState(Iterate& iterate, double target, Run& run) {
  const Mdp& mdp = iterate.mdp();
  if (!run.TryMemory(Run::Use::kOrder, OrderBytes(mdp))) return;
  const Values& values = iterate.values();
  StateSet region = TerminalStates(mdp);
  for (uint8_t& member : region) member ^= 1;
  region[std::max_element(values.data(), values.data() + mdp.state_count()) - values.data()] = 0;
  SweepPlan plan(OrderFromExits(iterate.problem(), region, values).states, mdp.state_count());
  Run aside = run.Aside();
  SweepInOrder(iterate, plan, plan.order, std::max(target, iterate.Greedy().span()), aside);
}

// Returns whether that is the end of it: the target, a limit, or rounding.
bool ByStrongSolvers(Iterate& iterate, double target, Stage stage, Run& run) {
  const bool dense = iterate.mdp().state_count() <= LinearSolver::kDenseSize;
  if (!dense && !run.TryMemory(Run::Use::kPolicy, 2 * PolicyBytes(iterate.mdp()))) return false;
  LinearSolver solver(run.control(), stage, stage);
  constexpr uint64_t kUsualRounds = 25;
  if (ByLinearSolves(iterate, target, solver, kUsualRounds, run) || run.stopped()) return true;
  if (solver.failed()) return false;
  if (iterate.Greedy().switched > 0) SpreadFromBestState(iterate, target, run);
  return ByLinearSolves(iterate, target, solver, kAnyRounds, run) || !solver.failed();
}

// Declines where the factors would be dense, even before ordering them, which is slow there.
bool BySparseLu(Iterate& iterate, double target, Run& run) {
  constexpr StateId kLargestDense = 5000;
  const Mdp& mdp = iterate.mdp();
  return (mdp.state_count() <= kLargestDense || !SampleShape(mdp).scattered) &&
         ByStrongSolvers(iterate, target, Stage::kSparseLu, run);
}

}  // namespace

bool Method::Resume(Iterate& iterate, const SweepPlan& plan, double target, Run& run) {
  // A large gain means a new way to the goal, or a new goal, which the old order knows nothing of.
  constexpr double kLargeGain = 20;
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
  if (!unsettled.empty() && !SweepInOrder(iterate, *plan_, unsettled, target, run)) {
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
      if (!BySparseLu(iterate, target, run)) ImproveAutomatically(iterate, target, run);
      break;
  }
  first_call_ = false;
}

// From the cheapest to set up to the most robust; each method leaves its progress to the next.
bool Method::ImproveAutomatically(Iterate& iterate, double target, Run& run) {
  const bool sweeps_only = kind_ == Kind::kValueIteration;
  if (!sweeps_only && iterate.mdp().state_count() <= kTinyStates) {
    return ByStrongSolvers(iterate, target, Stage::kMultigrid, run);
  }
  if (plan_ && SweepByPlan(iterate, target, run)) return true;
  const Mdp& mdp = iterate.mdp();
  if (const std::optional<Components> blocks = NumberedBlocks(mdp)) {
    if (ByComponents(iterate, *blocks, target, run) || run.stopped()) return true;
  }
  const Shape shape = SampleShape(mdp);
  const bool structure_first =
      shape.has_exits && !shape.scattered && !FadesFast(iterate, target, run);
  if (run.stopped()) return true;
  const auto by_sweeps = [&] {
    return Synchronously(iterate, target, PatienceFor(mdp, shape), run) || run.stopped();
  };
  if (!structure_first && by_sweeps()) return true;
  const bool one_diffusion = shape.diffusive && !shape.has_exits && !sweeps_only;
  if (!one_diffusion && (ByStructure(iterate, target, !shape.scattered, run) || run.stopped())) {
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
  if (ByStrongSolvers(iterate, target, Stage::kMultigrid, run)) return true;
  // Multigrid fails on some flows that circle, and needs memory. Factors cost more of everything.
  const double work = 1e4 * PolicySweepCost(iterate.mdp());
  return Synchronously(iterate, target, {work / 200, work / 2}, run) || run.stopped() ||
         BySparseLu(iterate, target, run) ||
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

bool Method::ByStructure(Iterate& iterate, double target, bool try_goal_order, Run& run) {
  const Mdp& mdp = iterate.mdp();
  const uint64_t bytes =
      (8 * (mdp.entry_count() + mdp.choice_count())) + (uint64_t{64} * mdp.state_count());
  if (!run.TryMemory(Run::Use::kGraph, bytes)) return false;
  const Components components = StrongComponents(mdp);
  if (components.size() == 0) return false;
  uint32_t largest = 0;
  for (uint32_t component = 0; component < components.size(); ++component) {
    if (components[component].size() > components[largest].size()) largest = component;
  }
  const bool dominant = components[largest].size() > components.states.size() / 2;
  if (dominant) {
    if (!try_goal_order || IsClosed(iterate.mdp(), components, largest)) return false;
    return FromGoal(iterate, components, largest, target, run);
  }
  return ByComponents(iterate, components, target, run);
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
    Method(Kind::kAutomatic).Improve(iterate, 1e4 * target, aside);
  }
  const bool from_policy = first_call_;
  if (from_policy && !given) iterate.Greedy();
  const auto evaluate = [&](Iterate& chain, double chain_target) {
    Run aside = run.Aside();
    Method(Kind::kAutomatic).Improve(chain, chain_target, aside);
    return !aside.stopped();
  };
  run.Uses("policy iteration");
  return PolicyIteration(iterate, target, from_policy, kAnyRounds, evaluate, run);
}

}  // namespace bellman

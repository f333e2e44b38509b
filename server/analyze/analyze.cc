#include "server/analyze/analyze.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/analyze/long_run.h"
#include "server/analyze/spectral_radius.h"
#include "server/base/cancellation.h"
#include "server/base/status.h"
#include "server/graph/for_each_choice.h"
#include "server/graph/submodels.h"
#include "server/model/faults.h"
#include "server/model/job_memory.h"
#include "server/model/payoffs.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

constexpr size_t kMostListed = 1000;
constexpr size_t kStatesInSample = 20;

Analysis::StateSample Sample(std::span<const StateId> states) {
  Analysis::StateSample sample{static_cast<uint32_t>(states.size()),
                               std::vector<StateId>(std::min(states.size(), kStatesInSample))};
  std::ranges::partial_sort_copy(states, sample.states);
  return sample;
}

std::vector<Analysis::StateShare> Largest(const std::vector<double>& shares) {
  std::vector<Analysis::StateShare> largest;
  const auto rank = [](const auto& entry) { return std::pair(-entry.share, entry.state); };
  double least = 0;
  const auto trim = [&] {
    std::ranges::nth_element(largest, largest.begin() + kMostListed - 1, {}, rank);
    largest.resize(kMostListed);
    least = largest.back().share;
  };
  for (StateId state = 0; state < shares.size(); ++state) {
    if (shares[state] > least) largest.push_back({state, shares[state]});
    if (largest.size() == 8 * kMostListed) trim();
  }
  if (largest.size() > kMostListed) trim();
  std::ranges::sort(largest, {}, rank);
  return largest;
}

// Calls visit(component, entered) for each move from one component into another, in their order.
template <typename Visit>
void ForEachLink(const Mdp& mdp, const Components& components, const Visit& visit) {
  for (size_t i = 0; components.size() > 1 && i < components.states.size(); ++i) {
    const uint32_t component = components.of[components.states[i]];
    ForEachChoice(mdp, components.states[i], [&](const Move& move) {
      for (const StateId next : move.next()) {
        const uint32_t entered = components.of[next];
        if (entered != component && entered != Components::kNone) visit(component, entered);
      }
    });
  }
}

// Lists first those that enter no other, then those that enter only these, and so on.
void ListComponents(const Mdp& mdp, const Components& components, Analysis& analysis) {
  std::vector<std::pair<uint32_t, uint32_t>> depths(components.size());
  for (uint32_t component = 0; component < components.size(); ++component) {
    depths[component] = {0, component};
    analysis.largest_component =
        std::max(analysis.largest_component, static_cast<uint32_t>(components[component].size()));
  }
  ForEachLink(mdp, components, [&](uint32_t component, uint32_t entered) {
    depths[component].first = std::max(depths[component].first, depths[entered].first + 1);
  });
  analysis.component_count = components.size();
  const std::span first(depths.data(), std::min(depths.size(), kMostListed));
  std::ranges::partial_sort(depths, depths.begin() + std::ssize(first));
  for (const auto& [depth, component] : first) {
    analysis.components.push_back(Sample(components[component]));
  }
}

Analysis::StateSample EndlessStates(const ChainComponents& chain) {
  const Components& components = chain.components();
  std::vector<bool> endless(components.size());
  for (uint32_t component = 0; component < components.size(); ++component) {
    endless[component] = chain.closed(component);
  }
  if (std::ranges::find(endless, true) == endless.end()) return {};
  ForEachLink(chain.chain(), components, [&](uint32_t component, uint32_t entered) {
    if (endless[entered]) endless[component] = true;
  });
  std::vector<StateId> states;
  for (StateId state = 0; state < chain.chain().state_count(); ++state) {
    const uint32_t component = components.of[state];
    if (component != Components::kNone && endless[component]) states.push_back(state);
  }
  return Sample(states);
}

std::vector<double> StartChances(const Model& model, const Mdp& chain, std::optional<StateId> asked,
                                 std::string& description) {
  std::vector<double> chances(chain.state_count());
  if (asked) {
    description = model.StateName(*asked);
    chances[*asked] = 1;
  } else if (!model.start().empty()) {
    description = "the start distribution";
    for (const auto& [state, chance] : model.start()) chances[state] = chance;
  } else {
    description = "every state evenly";
    for (StateId state = 0; state < chances.size(); ++state) {
      const bool starts = chain.choice_count() > 0 ? !chain.terminal(state) : !model.IsWall(state);
      chances[state] = starts ? 1 : 0;
    }
    const double count = std::reduce(chances.begin(), chances.end());
    for (double& chance : chances) chance /= count;
  }
  return chances;
}

// A stochastic policy's row is its choices' rows, one after another.
StateId ArrivalUnder(const Model& model, const Policy& policy, StateId state, uint32_t entry) {
  uint32_t choice = policy.choice[state];
  for (const Policy::Share& share : policy.SharesOf(state)) {
    choice = share.choice;
    const uint32_t size = model.mdp().choices(state).row(choice).size;
    if (entry < size) break;
    entry -= size;
  }
  return model.Arrival(state, choice, entry);
}

// The published solution, if it is the best policy for this very model and criterion.
const Solution* Current(const Model& model, const Criterion& criterion,
                        const std::optional<WarmStart>& published) {
  if (!published || &published->model->parts() != &model.parts()) return nullptr;
  const Solution& solution = *published->solution;
  const bool proven = solution.converged && solution.stop_reason != StopReason::kSmallChange;
  return proven && solution.criterion == criterion ? &solution : nullptr;
}

absl::StatusOr<Solution> Finished(absl::StatusOr<Solution> solution) {
  if (!solution.ok() || solution->converged) return solution;
  if (solution->stop_reason == StopReason::kTimeLimit) {
    return absl::DeadlineExceededError(
        "the time limit came before the values to analyze were found");
  }
  if (solution->stop_reason == StopReason::kIterationLimit) {
    return absl::FailedPreconditionError(
        "the iteration limit came before the values to analyze were found");
  }
  return solution;
}

// The memory of the policy's chain, of the largest graph that is searched, and of the results.
uint64_t AnalysisBytes(const Mdp& mdp, const Policy& policy, bool searches_model) {
  constexpr uint64_t kBytesForState = 128;
  constexpr uint64_t kBytesForEdge = 8;
  constexpr uint64_t kBytesForMove = 24;
  uint64_t bytes = kBytesForState * mdp.state_count();
  if (searches_model) bytes += kBytesForEdge * (mdp.entry_count() + mdp.choice_count());
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    const auto add = [&](int32_t choice) {
      bytes += kBytesForMove * mdp.choices(state).row(choice).size;
    };
    if (policy.choice[state] == kNoChoice) continue;
    if (!policy.stochastic()) add(policy.choice[state]);
    for (const Policy::Share& share : policy.SharesOf(state)) add(share.choice);
  }
  return bytes;
}

absl::Status DescribeBehaviour(const Model& model, const Criterion& criterion, Policy policy,
                               const AnalyzeOptions& options, const Control& control,
                               Analysis& analysis) {
  const Payoffs payoffs(model, criterion);
  for (StateId state = 0; state < policy.choice.size(); ++state) {
    if (payoffs.IsGoal(state)) policy.choice[state] = kNoChoice;
  }
  const bool whole = options.policy == nullptr && !options.shares_only;
  BELLMAN_RETURN_IF_ERROR(
      ReserveFor("the analysis", AnalysisBytes(model.mdp(), policy, whole), control));
  ChainComponents chain(PolicyChain(model.mdp(), policy));
  const auto arrival = [&](StateId state, uint32_t entry) {
    return ArrivalUnder(model, policy, state, entry);
  };
  BELLMAN_ASSIGN_OR_RETURN(
      LongRun run,
      FollowChain(chain, StartChances(model, chain.chain(), options.start, analysis.start), arrival,
                  control));
  analysis.long_run_shares = Largest(run.shares);
  if (options.all_shares) analysis.all_shares = std::move(run.shares);
  if (options.shares_only) return absl::OkStatus();

  analysis.endings = Largest(run.endings);
  analysis.expected_steps = run.expected_steps;
  if (options.policy != nullptr) {
    ListComponents(chain.chain(), chain.components(), analysis);
  } else {
    ListComponents(model.mdp(), StrongComponents(model.mdp()), analysis);
  }
  analysis.endless_states = EndlessStates(chain);
  analysis.ends = analysis.endless_states.count == 0;
  BELLMAN_ASSIGN_OR_RETURN(const Interval radius, SpectralRadius(chain, control));
  analysis.contraction_bound = *criterion.discount;
  analysis.spectral_radius_low = analysis.contraction_bound * radius.low;
  analysis.spectral_radius_high = analysis.contraction_bound * radius.high;
  analysis.spectral_radius =
      std::midpoint(analysis.spectral_radius_low, analysis.spectral_radius_high);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Analysis> Analyze(const Model& model, const Criterion& criterion,
                                 const AnalyzeOptions& options, const Limits& limits,
                                 Control& control) {
  const CancellationScope scope(&control);
  for (const std::optional<StateId>& state : {options.start, options.explain}) {
    if (state && model.IsWall(*state)) {
      return Invalid("the cell {} is a wall", Quote(model.StateName(*state)));
    }
  }
  const Policy* const given = options.policy;
  const Solution* solution =
      given == nullptr ? Current(model, criterion, options.published) : nullptr;
  Solution found;
  if (solution == nullptr && (given == nullptr || options.explain)) {
    BELLMAN_ASSIGN_OR_RETURN(
        found,
        Finished(given == nullptr ? Solve(model, criterion, limits, control, options.published)
                                  : Evaluate(model, criterion, *given, limits, control)));
    solution = &found;
  }
  Analysis analysis;
  if (options.explain) {
    const uint64_t actions = model.mdp().choices(*options.explain).size();
    BELLMAN_RETURN_IF_ERROR(ReserveFor("the analysis", 2 * sizeof(ActionValue) * actions, control));
    analysis.explanation = ExplainState(model, *solution, *options.explain);
  }
  BELLMAN_RETURN_IF_ERROR(DescribeBehaviour(model, criterion,
                                            given == nullptr ? Policy{solution->choice} : *given,
                                            options, control, analysis));
  analysis.seconds = control.Seconds();
  return analysis;
}

}  // namespace bellman

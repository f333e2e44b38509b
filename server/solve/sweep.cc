#include "server/solve/sweep.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/status.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/graph/sure_ways.h"
#include "server/solve/question.h"
#include "server/solve/report.h"

namespace bellman {
namespace {

// At discount 1 a bound takes a whole solve, which is spent only where it is small beside the
// sweeps, or too small to notice.
bool WorthSolving(const Mdp& mdp, uint64_t sweeps) {
  return sweeps >= 100 || BackupCost(mdp) < 200'000;
}

double BestQValue(const Problem& problem, StateId state, const Values& values) {
  const Choices choices = problem.mdp.choices(state);
  double best = choices.empty() ? values[state] : -kInfinity;
  for (uint32_t choice = 0; choice < choices.size(); ++choice) {
    best = std::max(best, QValue(problem, choices, choice, values));
  }
  return best;
}

// Textbook sweeps, whose iterates are reported as they are.
class WorkingValues {
 public:
  WorkingValues(const Model& model, const Criterion& criterion, const Question& whole,
                const SweepOptions& options)
      : model_(model),
        criterion_(criterion),
        whole_(whole),
        options_(options),
        iterate_(SweptProblem()) {}

  void SetValues(const std::vector<double>& values) {
    for (StateId state = 0; state < values.size(); ++state) {
      if (iterate_.mdp().terminal(state) || !std::isfinite(values[state])) continue;
      iterate_.mutable_values()[state] = criterion_.sign() * values[state];
    }
  }

  // Returns the largest change. Q values go to `updates`, if given.
  double Sweep(std::vector<SweepResult::Update>* updates) {
    if (!options_.states.empty()) return UpdateNamedStates(updates);
    if (!options_.in_place) return iterate_.Sweep().largest();
    Values& values = iterate_.mutable_values();
    double largest = 0;
    for (StateId state = 0; state < iterate_.mdp().state_count(); ++state) {
      PollCancellation(state);
      const double value = BestQValue(iterate_.problem(), state, values);
      largest = std::max(largest, std::abs(value - std::exchange(values[state], value)));
    }
    return largest;
  }

  double noise() const { return iterate_.Noise(); }
  std::vector<double> UserFigures() const { return UserValues(model_, criterion_, WithDoom()); }

  ChoiceVector GreedyChoices() {
    if (options_.policy == nullptr && doomed_.empty()) {
      iterate_.set_choice({});
      iterate_.Greedy();
      return ChoicesIn(model_.mdp(), iterate_.choice());
    }
    const Values values = WithDoom();
    Values backed(values.size());
    ChoiceVector choice(whole_.problem.mdp.state_count(), kNoChoice);
    Backup(whole_.problem)(values, backed, {.choice = &choice, .slack = iterate_.Noise() / 2});
    return ChoicesIn(model_.mdp(), std::move(choice));
  }

  // With a discount below 1.
  Bounds Prove() {
    const Change change = iterate_.Greedy();
    const double loss =
        ProveDiscounted(iterate_.problem(), change, iterate_.slack()).bounds.policy_loss;
    return {DistanceBeforeBackup(iterate_.problem(), change),
            options_.policy == nullptr ? loss : kInfinity};
  }

 private:
  // Under the policy, if there is one, and without the states that must meet a dead end.
  Problem SweptProblem() {
    Problem problem =
        options_.policy == nullptr ? whole_.problem : Following(whole_, *options_.policy).problem;
    if (whole_.dead_ends.empty()) return problem;
    const StateSet safe = CanAvoid(problem.mdp, whole_.dead_ends);
    for (StateId state = 0; state < problem.mdp.state_count(); ++state) {
      if (safe[state] == 0) doomed_.push_back(state);
    }
    problem.mdp = Restriction(problem.mdp, ChoicesWithin(problem.mdp, safe)).mdp();
    return problem;
  }

  Values WithDoom() const {
    Values values = iterate_.values();
    for (const StateId state : doomed_) values[state] = -kInfinity;
    return values;
  }

  SweepResult::Update Describe(StateId state, double value, const Values& values) const {
    SweepResult::Update update{state, (criterion_.sign() * value) + 0.0, kNoChoice, {}};
    const Choices choices = model_.mdp().terminal(state) ? model_.mdp().choices(state)
                                                         : whole_.problem.mdp.choices(state);
    double best = -kInfinity;
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const double q = QValue(whole_.problem, choices, choice, values);
      if (choice == 0 || q > best) update.choice = static_cast<int32_t>(choice);
      best = std::max(best, q);
      update.q_values.push_back((criterion_.sign() * q) + 0.0);
    }
    return update;
  }

  double UpdateNamedStates(std::vector<SweepResult::Update>* updates) {
    Values& values = iterate_.mutable_values();
    Values shown = updates == nullptr ? Values() : WithDoom();
    std::vector<double> fresh;
    double largest = 0;
    for (const StateId state : options_.states) {
      fresh.push_back(BestQValue(iterate_.problem(), state, values));
      largest = std::max(largest, std::abs(fresh.back() - values[state]));
      if (options_.in_place) values[state] = fresh.back();
      if (updates == nullptr) continue;
      const double value = std::isinf(shown[state]) ? shown[state] : fresh.back();
      updates->push_back(Describe(state, value, shown));
      if (options_.in_place) shown[state] = value;
    }
    for (size_t i = 0; i < fresh.size(); ++i) values[options_.states[i]] = fresh[i];
    return largest;
  }

  const Model& model_;
  const Criterion& criterion_;
  const Question& whole_;
  const SweepOptions& options_;
  std::vector<StateId> doomed_;
  Iterate iterate_;
};

double Distance(const std::vector<double>& a, const std::vector<double>& b) {
  double distance = 0;
  for (size_t state = 0; state < a.size(); ++state) {
    if (a[state] != b[state]) distance = std::max(distance, std::abs(a[state] - b[state]));
  }
  return distance;
}

// The values that the sweeps are after, found without a word of progress.
absl::StatusOr<Solution> FindTruth(const Model& model, const Criterion& criterion,
                                   const SweepOptions& options, Control& control) {
  const auto on_progress = std::exchange(control.on_progress, nullptr);
  const Limits limits{.tolerance = options.true_error
                                       ? std::optional(1e-15 * RewardScale(model.mdp()))
                                       : std::nullopt};
  absl::StatusOr<Solution> truth =
      options.policy == nullptr ? Solve(model, criterion, limits, control)
                                : Evaluate(model, criterion, *options.policy, limits, control);
  control.on_progress = on_progress;
  return truth;
}

StopReason RunSweeps(WorkingValues& sweeper, const SweepOptions& options, const Solution* truth,
                     Run& run, SweepResult& result) {
  constexpr int kSweepsInNoise = 1000;
  const bool measure = options.true_error && truth != nullptr;
  double error = measure ? Distance(sweeper.UserFigures(), truth->values) : 0;
  int in_noise = 0;
  for (uint64_t done = 0; done < options.count; ++done) {
    if (const std::optional<StopReason> limit = run.limit()) return *limit;
    Progress progress{.largest_change =
                          sweeper.Sweep(done + 1 == options.count ? &result.updates : nullptr)};
    if (!options.stop_on_change)
      progress.fraction = static_cast<double>(done + 1) / static_cast<double>(options.count);
    if (measure) {
      progress.true_error = Distance(sweeper.UserFigures(), truth->values);
      if (error > 0 && std::isfinite(error)) progress.rate = *progress.true_error / error;
      error = *progress.true_error;
    }
    run.Step(progress);
    if (std::ranges::count(options.snapshots, done + 1) > 0) {
      result.snapshots.push_back({done + 1, sweeper.UserFigures(), sweeper.GreedyChoices()});
    }
    if (!options.stop_on_change) continue;
    if (progress.largest_change < *options.stop_on_change) return StopReason::kSmallChange;
    if (progress.largest_change <= sweeper.noise() && ++in_noise == kSweepsInNoise)
      return StopReason::kRounding;
  }
  return StopReason::kSweepsDone;
}

}  // namespace

absl::StatusOr<SweepResult> Sweep(const Model& model, const Criterion& criterion,
                                  std::vector<double> values, const SweepOptions& options,
                                  const Limits& limits, Control& control) {
  if (criterion.horizon || criterion.average) {
    return absl::InvalidArgumentError(
        "textbook sweeps apply to a discounted or total criterion, not to a horizon or the "
        "average");
  }
  const CancellationScope scope(&control);
  const Run setting_up(control, std::nullopt);
  BELLMAN_ASSIGN_OR_RETURN(const Question whole, MakeQuestion(model, criterion, setting_up));
  if (options.policy != nullptr) RequirePolicyMemory(model.mdp(), options.policy, setting_up);
  const uint64_t snapshot_bytes = uint64_t{12} * model.mdp().state_count();
  if (!control.TryReserve(snapshot_bytes * options.snapshots.size())) throw std::bad_alloc();
  SweepResult result;
  absl::StatusOr<Solution> truth = absl::NotFoundError("");
  if (options.true_error ||
      (*criterion.discount == 1 && WorthSolving(model.mdp(), options.count))) {
    truth = FindTruth(model, criterion, options, control);
  }
  // Sweeps towards an infinite value would never stop.
  if (options.stop_on_change && *criterion.discount == 1) {
    BELLMAN_RETURN_IF_ERROR(truth.status());
    if (std::ranges::any_of(truth->values, [](double value) { return std::isinf(value); })) {
      result.solution = *std::move(truth);
      return result;
    }
  }

  WorkingValues sweeper(model, criterion, whole, options);
  sweeper.SetValues(values);
  Run run(control, limits.max_iterations);
  run.Uses(!options.states.empty() ? "updates of single states"
           : options.in_place      ? "sweeps in place"
                                   : "synchronous sweeps");
  Solution& solution = result.solution;
  solution.criterion = criterion;
  solution.stop_reason = RunSweeps(sweeper, options, truth.ok() ? &*truth : nullptr, run, result);
  solution.converged = solution.stop_reason == StopReason::kSweepsDone ||
                       solution.stop_reason == StopReason::kSmallChange;
  solution.values = sweeper.UserFigures();
  solution.choice = sweeper.GreedyChoices();
  if (*criterion.discount < 1) {
    const Bounds bounds = sweeper.Prove();
    solution.error_bound = bounds.error;
    solution.policy_loss_bound = bounds.policy_loss;
  }
  if (truth.ok()) {
    const double distance = Distance(solution.values, truth->values) + truth->error_bound;
    solution.error_bound = std::min(solution.error_bound, distance * (1 + (4 * kUnitRoundoff)));
    solution.infinite_loops = std::move(truth->infinite_loops);
  }
  run.Describe(solution);
  return result;
}

}  // namespace bellman

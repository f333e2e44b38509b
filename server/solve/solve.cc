#include "server/solve/solve.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "server/base/cancellation.h"
#include "server/base/status.h"
#include "server/solve/average.h"
#include "server/solve/horizon.h"
#include "server/solve/question.h"
#include "server/solve/report.h"
#include "server/solve/sweep.h"
#include "server/solve/warm_start.h"

namespace bellman {
namespace {

// What distinguishes the calls.
struct Approach {
  Method::Kind method = Method::Kind::kAutomatic;
  const Policy* evaluated = nullptr;
  const Policy* start = nullptr;
  std::optional<WarmStart> warm = {};
};

double DefaultTolerance(const Model& model, const Criterion& criterion) {
  double scale = criterion.reach.empty() ? RewardScale(model.mdp()) : 1;
  for (const double value : criterion.final_values) scale = std::max(scale, std::abs(value));
  return 1e-6 * (scale == 0 ? 1 : std::clamp(scale, 1e-250, 1.0));
}

Answer AnswerInStages(const Model& model, const Question& question, Run& run, Solution& solution) {
  const Criterion& criterion = solution.criterion;
  const Problem& problem = question.problem;
  Values last = ConstantValues(problem, 0);
  for (StateId state = 0; state < criterion.final_values.size(); ++state) {
    if (!problem.mdp.terminal(state)) last[state] = problem.sign * criterion.final_values[state];
  }
  for (const StateId state : question.dead_ends) last[state] = -kInfinity;
  // A dead end is lost at any discount, but 0 times infinity is no number.
  const double discount = std::max(problem.discount, std::numeric_limits<double>::min());
  StagedAnswer staged =
      SolveHorizon({problem.mdp, discount, problem.sign}, *criterion.horizon, std::move(last), run);
  solution.next_values = UserValues(model, criterion, staged.next_values);
  solution.later_stages = std::move(staged.later);
  return std::move(staged.first);
}

// An unset tolerance gives way to the rounding of the values themselves, of a horizon's stages or
// of a policy's mixture, and to nothing else.
void Judge(const Limits& limits, const Run& run, Solution& solution) {
  solution.converged = solution.error_bound <= solution.tolerance;
  if (solution.converged) return;
  solution.stop_reason = run.limit().value_or(StopReason::kRounding);
  if (limits.tolerance || run.stopped()) return;
  double magnitude = 0;
  for (const double value : solution.values) {
    if (std::isfinite(value)) magnitude = std::max(magnitude, std::abs(value));
  }
  const bool mixing = run.mixed() && solution.error_bound <= 1e-8 * magnitude;
  if (solution.criterion.horizon || mixing ||
      solution.error_bound <= 64 * kUnitRoundoff * magnitude) {
    solution.converged = true;
    solution.tolerance = solution.error_bound;
  }
}

absl::StatusOr<Solution> SolveBy(const Approach& approach, const Model& model,
                                 const Criterion& criterion, const Limits& limits,
                                 Control& control) {
  const CancellationScope scope(&control);
  const bool mixed = approach.evaluated != nullptr && approach.evaluated->stochastic();
  Run run(control, limits.max_iterations, mixed);
  BELLMAN_ASSIGN_OR_RETURN(Question question, MakeQuestion(model, criterion, run));
  if (approach.evaluated != nullptr || approach.method == Method::Kind::kPolicyIteration) {
    RequirePolicyMemory(model.mdp(), approach.evaluated, run);
  }
  if (approach.evaluated != nullptr) question = Following(std::move(question), *approach.evaluated);
  Request request{approach.method, limits.tolerance.value_or(DefaultTolerance(model, criterion))};
  if (approach.warm) StartFrom(*approach.warm, model, criterion, question, request);
  if (approach.start != nullptr) {
    request.choice = ChoicesIn(question.problem.mdp, approach.start->choice);
  }

  Solution solution;
  solution.criterion = criterion;
  Answer answer = criterion.horizon ? AnswerInStages(model, question, run, solution)
                                    : Ask(question, criterion, request, run);
  if (!answer.undecided.empty()) return Decline(model, answer.undecided);
  if (criterion.average) {
    solution.biases =
        UserValues(model, criterion, Bias(question.problem, answer, request.tolerance, run));
  } else if (!criterion.horizon) {
    solution.infinite_loops = FindInfiniteLoops(model, question, answer);
  }
  solution.values = UserValues(model, criterion, answer.values);
  if (!answer.gains.empty()) solution.gains = UserValues(model, criterion, answer.gains);
  solution.gain_error = answer.gain_error;
  if (!criterion.reach.empty()) {
    for (double& chance : solution.values) chance = std::clamp(chance, 0.0, 1.0);
  }
  solution.error_bound = answer.bounds.error;
  if (approach.evaluated != nullptr) {
    solution.choice = approach.evaluated->choice;
  } else {
    solution.choice = ChoicesIn(model.mdp(), std::move(answer.choice));
    solution.policy_loss_bound = answer.bounds.policy_loss;
  }
  solution.tolerance = request.tolerance;
  solution.warm_start = request.warm;
  solution.hints = std::move(answer.hints);
  Judge(limits, run, solution);
  run.Describe(solution);
  return solution;
}

}  // namespace

uint64_t WorkingBytes(const Model& model) {
  return (uint64_t{1} << 16) + (uint64_t{56} * model.mdp().state_count());
}

absl::StatusOr<Solution> Solve(const Model& model, const Criterion& criterion, const Limits& limits,
                               Control& control, std::optional<WarmStart> warm) {
  return SolveBy({.warm = warm}, model, criterion, limits, control);
}

absl::StatusOr<Solution> ValueIterate(const Model& model, const Criterion& criterion,
                                      const Limits& limits, Control& control,
                                      std::optional<double> stop_on_change) {
  if (!stop_on_change) {
    return SolveBy({.method = Method::Kind::kValueIteration}, model, criterion, limits, control);
  }
  const SweepOptions options{.count = std::numeric_limits<uint64_t>::max(),
                             .stop_on_change = stop_on_change};
  BELLMAN_ASSIGN_OR_RETURN(SweepResult swept,
                           Sweep(model, criterion, {}, options, limits, control));
  return std::move(swept.solution);
}

absl::StatusOr<Solution> PolicyIterate(const Model& model, const Criterion& criterion,
                                       const Limits& limits, Control& control,
                                       const Policy* start) {
  if (start != nullptr && start->stochastic()) {
    return absl::InvalidArgumentError("the policy to start from must take one action a state");
  }
  return SolveBy({.method = Method::Kind::kPolicyIteration, .start = start}, model, criterion,
                 limits, control);
}

absl::StatusOr<Solution> Evaluate(const Model& model, const Criterion& criterion,
                                  const Policy& policy, const Limits& limits, Control& control,
                                  EvaluationMethod method) {
  const Method::Kind kind = method == EvaluationMethod::kDirect       ? Method::Kind::kSparseLu
                            : method == EvaluationMethod::kComponents ? Method::Kind::kComponents
                            : method == EvaluationMethod::kSweeps     ? Method::Kind::kSynchronous
                                                                      : Method::Kind::kAutomatic;
  return SolveBy({.method = kind, .evaluated = &policy}, model, criterion, limits, control);
}

}  // namespace bellman

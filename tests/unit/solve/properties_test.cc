// Every method and criterion on seeded tiny models, against brute force over all policies.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <functional>
#include <random>

#include "server/solve/solve.h"
#include "server/solve/sweep.h"
#include "tests/unit/solve/reference/families.h"
#include "tests/unit/solve/reference/oracle.h"

namespace bellman {
namespace {

using samples::Must;

void ChangeRewards(samples::Table& table, double (*change)(double)) {
  for (auto& choices : table.states) {
    for (auto& [action, outcomes] : choices) {
      for (samples::Outcome& outcome : outcomes) outcome.reward = change(outcome.reward);
    }
  }
  for (auto& [state, value] : table.terminal_values) value = change(value);
}

// A model and a question to ask of it, with the answer if the model is tiny.
struct Case {
  Case(uint32_t seed, bool tiny)
      : random(seed),
        table(tiny ? reference::Tiny(random) : reference::Patchwork(random, 50 + (seed % 600))),
        model(Must(samples::Upload(table))) {
    const std::vector<Criterion> criteria = {
        {.discount = 1},      {.discount = 1},
        {.discount = 1},      {.discount = 0},
        {.discount = 0.5},    {.discount = 0.95},
        {.discount = 0.9999}, {.average = true},
        {.horizon = 6},       {.discount = 0.9, .horizon = 4, .final_values = Ramp()},
        {.reach = "goal"},    {.horizon = 3, .reach = "goal"},
        {.until = "goal"},    {.until = "goal"}};
    criterion = criteria[random() % criteria.size()];
    criterion.minimize = random() % 2 == 0;
    // Otherwise the least total can be one that no stationary policy earns.
    if (!criterion.until.empty() && *criterion.minimize) {
      ChangeRewards(table, [](double reward) { return std::abs(reward); });
      model = Must(samples::Upload(table));
    }
    criterion = Must(ResolveCriterion(model, criterion));
    if (tiny) best = reference::Best(table, criterion);
  }

  std::vector<double> Ramp() const {
    std::vector<double> values;
    for (size_t state = 0; state < table.states.size(); ++state) values.push_back(2.5 * state - 4);
    return values;
  }
  bool iterative() const { return !criterion.horizon && !criterion.average; }

  Policy AnyPolicy() {
    Policy policy;
    for (const auto& choices : table.states) {
      policy.choice.push_back(choices.empty() ? kNoChoice : random() % choices.size());
    }
    return policy;
  }

  std::mt19937 random;
  samples::Table table;
  Model model;
  Criterion criterion;
  std::vector<double> best;
};

// BELLMAN_SEEDS multiplies the number of cases.
void ForCases(uint32_t count, const std::function<void(Case&)>& check, bool tiny = true) {
  const char* times = std::getenv("BELLMAN_SEEDS");
  if (times != nullptr) count *= std::stoi(times);
  for (uint32_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Case one(seed, tiny);
    check(one);
  }
}

// The oracle's own error, and that of the table's decimals, is below this slack.
void ExpectWithin(const std::vector<double>& got, const std::vector<double>& want, double bound) {
  ASSERT_EQ(got.size(), want.size());
  for (size_t state = 0; state < want.size() && bound < kInfinity; ++state) {
    if (std::isinf(want[state])) {
      EXPECT_EQ(got[state], want[state]) << "state " << state;
    } else {
      EXPECT_NEAR(got[state], want[state], bound + (1e-10 * (1 + std::abs(want[state]))))
          << "state " << state;
    }
  }
}

void ExpectBoundsHold(const Case& one, const Solution& solution) {
  SCOPED_TRACE(solution.method);
  ExpectWithin(solution.values, one.best, solution.error_bound);
  ExpectWithin(reference::Earned(one.table, one.criterion, solution.choice, solution.later_stages),
               one.best, solution.policy_loss_bound);
}

std::vector<Solution> ByEveryMethod(Case& one, const Limits& limits) {
  Control control;
  std::vector<Solution> solutions = {Must(Solve(one.model, one.criterion, limits, control))};
  if (!one.iterative()) return solutions;
  const Policy start = one.AnyPolicy();
  solutions.push_back(Must(ValueIterate(one.model, one.criterion, limits, control)));
  solutions.push_back(Must(PolicyIterate(one.model, one.criterion, limits, control)));
  solutions.push_back(Must(PolicyIterate(one.model, one.criterion, limits, control, &start)));
  return solutions;
}

TEST(TinyModels, EveryMethodFindsTheBestValuesAndAPolicyThatEarnsThem) {
  ForCases(2000, [](Case& one) {
    for (const Solution& solution : ByEveryMethod(one, {})) {
      EXPECT_TRUE(solution.converged) << solution.method;
      EXPECT_LE(solution.error_bound, 1e-6) << solution.method;
      EXPECT_LE(solution.policy_loss_bound, 1e-5) << solution.method;
      ExpectBoundsHold(one, solution);
    }
  });
}

TEST(TinyModels, BoundsHoldWhenStoppedAtAnyIteration) {
  ForCases(600, [](Case& one) {
    for (uint64_t iterations = 1; iterations <= 10; ++iterations) {
      for (const Solution& solution : ByEveryMethod(one, {.max_iterations = iterations})) {
        EXPECT_LE(solution.iterations, iterations) << solution.method;
        EXPECT_EQ(solution.converged, solution.error_bound <= solution.tolerance);
        ExpectBoundsHold(one, solution);
      }
    }
  });
}

TEST(TinyModels, BoundsHoldAtLooseAndTightTolerances) {
  ForCases(600, [](Case& one) {
    for (const double tolerance : {10.0, 0.1, 1e-9}) {
      for (const Solution& solution : ByEveryMethod(one, {.tolerance = tolerance})) {
        EXPECT_TRUE(solution.converged) << solution.method << " at " << tolerance;
        ExpectBoundsHold(one, solution);
      }
    }
  });
}

TEST(TinyModels, EveryWayToEvaluateGivesWhatAPolicyEarns) {
  ForCases(1000, [](Case& one) {
    const Policy policy = one.AnyPolicy();
    const std::vector<double> earned = reference::Earned(one.table, one.criterion, policy.choice);
    for (const auto method : {EvaluationMethod::kAutomatic, EvaluationMethod::kDirect,
                              EvaluationMethod::kComponents, EvaluationMethod::kSweeps}) {
      Control control;
      const Solution solution =
          Must(Evaluate(one.model, one.criterion, policy, {}, control, method));
      EXPECT_LE(solution.error_bound, 1e-6) << solution.method;
      ExpectWithin(solution.values, earned, solution.error_bound);
    }
  });
}

TEST(TinyModels, EvaluatingTheReturnedPolicyGivesTheReturnedValues) {
  ForCases(1000, [](Case& one) {
    if (one.criterion.horizon) return;
    Control control;
    const Solution solved = Must(Solve(one.model, one.criterion, {}, control));
    const Solution played = Must(Evaluate(one.model, one.criterion, {solved.choice}, {}, control));
    ExpectWithin(played.values, solved.values,
                 played.error_bound + solved.error_bound + solved.policy_loss_bound);
  });
}

TEST(TinyModels, TextbookSweepsReportATrueBound) {
  ForCases(600, [](Case& one) {
    for (uint64_t count = 1; count <= 16 && one.iterative(); count *= 4) {
      Control control;
      const SweepOptions options{.count = count, .in_place = one.random() % 2 == 0};
      ExpectBoundsHold(one,
                       Must(Sweep(one.model, one.criterion, {}, options, {}, control)).solution);
    }
  });
}

TEST(TinyModels, RenumberingStatesChangesNothing) {
  ForCases(1000, [](Case& one) {
    const std::vector<StateId> image = reference::RandomNumbering(one.random, one.best.size());
    Criterion criterion = one.criterion;
    std::vector<double> best = one.best;
    for (size_t state = 0; state < image.size(); ++state) {
      best[image[state]] = one.best[state];
      if (criterion.final_values.empty()) continue;
      criterion.final_values[image[state]] = one.criterion.final_values[state];
    }
    Control control;
    const Model moved = Must(samples::Upload(reference::Renumbered(one.table, image)));
    ExpectWithin(Must(Solve(moved, criterion, {}, control)).values, best, 1e-6);
  });
}

samples::Table PayingOnlyOnEnding(samples::Table table) {
  for (auto& choices : table.states) {
    for (auto& [action, outcomes] : choices) {
      for (samples::Outcome& outcome : outcomes) {
        if (!outcome.terminated && !table.states[outcome.next].empty()) outcome.reward = 0;
      }
    }
  }
  return table;
}

samples::Table SideBySide(const samples::Table& table, int copies) {
  samples::Table all;
  for (int copy = 0; copy < copies; ++copy) {
    const auto offset = static_cast<StateId>(all.states.size());
    for (const auto& [state, value] : table.terminal_values)
      all.terminal_values[offset + state] = value;
    for (auto choices : table.states) {
      for (auto& [action, outcomes] : choices) {
        for (samples::Outcome& outcome : outcomes) outcome.next += offset;
      }
      all.states.push_back(choices);
    }
  }
  return all;
}

// Many copies are a model large enough to be searched for sure ways, with a tiny one's answer.
TEST(TinyModels, ThatPayOnlyOnEndingKeepTheirValuesSideBySide) {
  int by_sure_ways = 0;
  ForCases(1000, [&](Case& one) {
    one.table = PayingOnlyOnEnding(one.table);
    one.model = Must(samples::Upload(SideBySide(one.table, 70)));
    one.criterion =
        Must(ResolveCriterion(one.model, {.discount = 1, .minimize = one.criterion.minimize}));
    one.best = reference::Best(one.table, one.criterion);
    Control control;
    const Solution cold = Must(Solve(one.model, one.criterion, {}, control));
    const Solution warm =
        Must(Solve(one.model, one.criterion, {}, control, WarmStart{&one.model, &cold}));
    Policy start = one.AnyPolicy();
    for (size_t state = 0; start.choice.size() < cold.choice.size(); ++state)
      start.choice.push_back(start.choice[state]);
    const Solution started = Must(PolicyIterate(one.model, one.criterion, {}, control, &start));
    const bool sure = cold.method.starts_with("sure ways");
    by_sure_ways += sure ? 1 : 0;
    EXPECT_TRUE(!sure || warm.choice == cold.choice);
    for (Solution solution : {cold, warm, started}) {
      EXPECT_LE(solution.error_bound, 1e-6);
      solution.values.resize(one.best.size());
      solution.choice.resize(one.best.size());
      ExpectBoundsHold(one, solution);
    }
  });
  EXPECT_GT(by_sure_ways, 100);
}

// These are too large for brute force, and for dense elimination, so other methods do the work.
TEST(Patchworks, EveryMethodProvesTheSameValuesWhichItsPolicyEarns) {
  const auto check = [](Case& one) {
    const std::vector<Solution> solutions = ByEveryMethod(one, {.max_iterations = 200'000});
    for (const Solution& solution : solutions) {
      SCOPED_TRACE(solution.method);
      // Value iteration alone may be too slow, and then says so.
      const bool may_be_slow = solutions.size() > 1 && &solution == &solutions[1];
      EXPECT_TRUE(solution.converged ||
                  (may_be_slow && solution.stop_reason == StopReason::kIterationLimit));
      ExpectWithin(solution.values, solutions[0].values,
                   solution.error_bound + solutions[0].error_bound);
      if (one.criterion.horizon) continue;
      Control control;
      const Solution played =
          Must(Evaluate(one.model, one.criterion, {solution.choice}, {}, control));
      ExpectWithin(played.values, solution.values,
                   played.error_bound + solution.error_bound + solution.policy_loss_bound);
    }
  };
  ForCases(600, check, /*tiny=*/false);
}

TEST(TinyModels, NegatingRewardsAndMinimizingChangesNothing) {
  ForCases(1000, [](Case& one) {
    if (!one.criterion.reach.empty() || !one.criterion.until.empty()) return;
    samples::Table table = one.table;
    ChangeRewards(table, [](double reward) { return -reward; });
    Criterion opposite = one.criterion;
    opposite.minimize = !*opposite.minimize;
    for (double& value : opposite.final_values) value = -value;
    Control control;
    const Solution original = Must(Solve(one.model, one.criterion, {}, control));
    Solution negated = Must(Solve(Must(samples::Upload(table)), opposite, {}, control));
    for (double& value : negated.values) value = -value;
    EXPECT_EQ(negated.values, original.values);
    EXPECT_EQ(negated.choice, original.choice);
  });
}

}  // namespace
}  // namespace bellman

// Models large enough for the solver to choose among its methods, and hard cases.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <random>
#include <utility>

#include "server/model/mdp_writer.h"
#include "server/solve/solve.h"
#include "tests/unit/solve/reference/families.h"
#include "tests/unit/solve/reference/oracle.h"

namespace bellman {
namespace {

using samples::Must;
using samples::Table;
using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::Pointwise;

Solution Solved(const Model& model, const Criterion& asked, const Limits& limits = {}) {
  Control control;
  return Must(Solve(model, Must(ResolveCriterion(model, asked)), limits, control));
}

Solution Solved(const Table& table, const Criterion& asked, const Limits& limits = {}) {
  return Solved(Must(samples::Upload(table)), asked, limits);
}

struct Family {
  const char* name;
  Table (*make)(std::mt19937&, StateId);
  StateId size;
  double discount;
  const char* method;
};

void PrintTo(const Family& family, std::ostream* out) { *out << family.name; }

class Structures : public testing::TestWithParam<Family> {
 protected:
  // Whether the values are the true ones to within the bound, which is finite.
  void ExpectRight(const Solution& solution, const std::vector<double>& truth) const {
    EXPECT_LT(solution.error_bound, kInfinity) << solution.method;
    EXPECT_THAT(solution.values, Pointwise(DoubleNear(solution.error_bound + 1e-9), truth))
        << solution.method;
  }

  std::mt19937 random_{7};
  const Table table_ = GetParam().make(random_, GetParam().size);
  const Model model_ = Must(samples::Upload(table_));
  const Criterion criterion_ = Must(ResolveCriterion(model_, {.discount = GetParam().discount}));
  Control control_;
};

INSTANTIATE_TEST_SUITE_P(
    Of, Structures,
    testing::Values(Family{"Scattered", reference::Scattered, 3000, 0.95, "modified policy"},
                    Family{"Stages", reference::Stages, 400, 0.999, "component by component"},
                    Family{"StagesTotal", reference::Stages, 100, 1, "component by component"},
                    Family{"Floor", reference::Floor, 70, 0.999, "outward from the goal"},
                    Family{"FloorTotal", reference::Floor, 70, 1, "outward from the goal"},
                    Family{"Current", reference::Current, 40, 0.999, "modified policy"},
                    Family{"CurrentTotal", reference::Current, 40, 1, "modified policy"},
                    Family{"Camp", reference::Camp, 60, 0.998, "policy iteration"},
                    Family{"Lake", reference::Lake, 22, 1, ""},
                    Family{"Diffusion", reference::Diffusion, 34, 0.998, "multigrid"},
                    Family{"Stock", reference::Stock, 300, 0.995, "Krylov"}),
    [](const auto& family) { return family.param.name; });

TEST_P(Structures, EveryMethodAgreesWithPlainSweeps) {
  const std::vector<double> best = reference::BySweeps(table_, GetParam().discount);
  const Solution solution = Must(Solve(model_, criterion_, {}, control_));
  EXPECT_THAT(solution.method, HasSubstr(GetParam().method));
  EXPECT_THAT(reference::BySweeps(table_, GetParam().discount, &solution.choice),
              Pointwise(DoubleNear(solution.policy_loss_bound + 1e-9), best));

  std::vector<Solution> solutions = {solution, Must(ValueIterate(model_, criterion_, {}, control_)),
                                     Must(PolicyIterate(model_, criterion_, {}, control_))};
  Policy first{solution.choice};
  for (int32_t& choice : first.choice) choice = std::min(choice, 0);
  solutions.push_back(Must(PolicyIterate(model_, criterion_, {}, control_, &first)));
  for (const Solution& other : solutions) {
    EXPECT_LE(other.error_bound, 1e-6) << other.method;
    ExpectRight(other, best);
  }

  const std::vector<StateId> image = reference::RandomNumbering(random_, best.size());
  std::vector<double> moved = best;
  for (size_t state = 0; state < best.size(); ++state) moved[image[state]] = best[state];
  ExpectRight(Solved(reference::Renumbered(table_, image), criterion_), moved);

  for (uint64_t iterations = 1; iterations <= 30; iterations += 1 + (iterations / 3)) {
    const Solution early = Solved(model_, criterion_, {.max_iterations = iterations});
    if (GetParam().discount < 1 || early.error_bound < kInfinity) ExpectRight(early, best);
  }
}

TEST_P(Structures, EveryWayToEvaluateAgreesWithPlainSweeps) {
  const Policy policy{Solved(model_, {.discount = 0.9985}).choice};
  const std::vector<double> earned =
      reference::BySweeps(table_, GetParam().discount, &policy.choice);
  for (const auto method : {EvaluationMethod::kAutomatic, EvaluationMethod::kDirect,
                            EvaluationMethod::kComponents, EvaluationMethod::kSweeps}) {
    const Solution solution = Must(Evaluate(model_, criterion_, policy, {}, control_, method));
    EXPECT_LE(solution.error_bound, 1e-6) << solution.method;
    ExpectRight(solution, earned);
  }
}

TEST_P(Structures, TheThreadCountChangesNoBit) {
  const tbb::global_control more(tbb::global_control::max_allowed_parallelism, 5);
  const Model large = Must(samples::Upload(GetParam().make(random_, 3 * GetParam().size)));
  const auto on = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return Solved(large, criterion_); });
  };
  const Solution alone = on(1);
  EXPECT_TRUE(alone.converged);
  for (const int threads : {2, 5}) {
    const Solution together = on(threads);
    EXPECT_EQ(together.values, alone.values);
    EXPECT_EQ(together.choice, alone.choice);
    EXPECT_EQ(together.error_bound, alone.error_bound);
  }
}

TEST_P(Structures, WithNoMemoryToSpareAreSolvedOrRefusedAtOnce) {
  control_.try_reserve = [](uint64_t) { return false; };
  if (GetParam().discount == 1) {
    EXPECT_THROW(Solve(model_, criterion_, {}, control_).IgnoreError(), std::bad_alloc);
    return;
  }
  const Solution solution = Must(Solve(model_, criterion_, {}, control_));
  EXPECT_TRUE(solution.converged);
  ExpectRight(solution, reference::BySweeps(table_, GetParam().discount));
}

TEST_P(Structures, ACancelStopsTheWork) {
  control_.on_progress = [&](const Progress&) { control_.Cancel(); };
  EXPECT_THROW(Solve(model_, criterion_, {}, control_).IgnoreError(), Cancelled);
}

// A discounted value near 1 is the gain over 1 - discount, give or take the bias.
TEST(Average, OfASlowlyMixingModelIsTheLimitOfDiscountedValues) {
  std::mt19937 random(3);
  for (const Table& table : {reference::Diffusion(random, 20), reference::Stock(random, 200)}) {
    const Solution average = Solved(table, {.average = true});
    EXPECT_TRUE(average.converged);
    const Solution discounted = Solved(table, {.discount = 1 - 0x1p-40});
    EXPECT_THAT(average.values, Each(DoubleNear(discounted.values[0] * 0x1p-40, 2e-6)));
  }
}

TEST(Average, TakesTheBestWayToItsLoop) {
  Table table;
  table.states = {{{0, {{0, 1, 1}}}}, {{0, {{0, 1, 0}}}, {1, {{0, 1, 5}}}}};
  const Solution solution = Solved(table, {.average = true});
  EXPECT_EQ(solution.choice[1], 1);
  EXPECT_NEAR(solution.biases[1], 4, 1e-6);
}

// Both ends of a corridor are worth 1, and one action drifts towards its middle. All actions tie,
// and a policy of that one takes about 9^100 moves to end.
TEST(Plateaus, AreProvedAndLeftWithoutDawdling) {
  constexpr StateId kLength = 200;
  Table table;
  table.states.resize(kLength + 1);
  table.terminal_values = {{0, 1}, {kLength, 1}};
  for (StateId state = 1; state < kLength; ++state) {
    const double inward = state < kLength / 2 ? 0.9 : 0.1;
    table.states[state][0] = {{state + 1, inward}, {state - 1, 1 - inward}};
    table.states[state][1] = {{state + 1, 1 - inward}, {state - 1, inward}};
  }
  const Solution solution = Solved(table, {.discount = 1});
  EXPECT_TRUE(solution.converged);
  EXPECT_THAT(solution.values, Each(DoubleNear(1, solution.error_bound)));
  EXPECT_THAT(std::vector(solution.choice.begin() + 1, solution.choice.begin() + 90), Each(1));
}

// Every move is free and the far corner pays 1, so all policies that arrive are best.
TEST(Plateaus, OfALargeFloorAreCrossedInNearlyTheFewestMoves) {
  std::mt19937 random(5);
  const Table timed = reference::Floor(random, 60);
  Table counted = timed;
  Table free = timed;
  for (StateId state = 0; state < timed.states.size(); ++state) {
    counted.terminal_values.erase(state);
    if (timed.states[state].empty()) free.terminal_values[state] = 1;
    for (auto& [action, outcomes] : counted.states[state]) {
      for (samples::Outcome& outcome : outcomes) outcome.reward = -1;
      for (samples::Outcome& outcome : free.states[state][action]) outcome.reward = 0;
    }
  }
  const Solution solution = Solved(free, {.discount = 1});
  const std::vector<double> fewest = reference::BySweeps(counted, 1);
  const std::vector<double> taken = reference::BySweeps(counted, 1, &solution.choice);
  EXPECT_GT(std::ranges::min(taken), 1.25 * std::ranges::min(fewest));
}

// No action aims upwards, so only slips lead there, and most policies all but never arrive.
Table DriftingFloor(int side, int goal, double reward) {
  const int states = side * side;
  Table table;
  table.states.resize(states);
  for (int state = 0; state < states; ++state) {
    const auto next = [&](size_t way) -> StateId {
      return std::clamp(state + std::array{1, side, -1, -side}[way % 4], 0, states - 1);
    };
    for (uint32_t way = 0; way < 3 && state != goal; ++way) {
      table.states[state][way] = {
          {next(way), 0.8, reward}, {next(way + 1), 0.1, reward}, {next(way + 3), 0.1, reward}};
    }
  }
  return table;
}

TEST(Plateaus, AreCrossedAgainstADrift) {
  Table free = DriftingFloor(50, 1525, 0);
  free.terminal_values = {{1525, 1}};
  const Solution solution = Solved(free, {.discount = 1});
  const Table counted = DriftingFloor(50, 1525, -1);
  const std::vector<double> fewest = reference::BySweeps(counted, 1);
  const std::vector<double> taken = reference::BySweeps(counted, 1, &solution.choice);
  EXPECT_GT(std::ranges::min(taken), 2 * std::ranges::min(fewest));
}

TEST(Total, IsFoundWhereTheFirstPoliciesAreTooSlowToEvaluate) {
  for (const auto& [side, goal] : {std::pair{30, 105}, {50, 1525}}) {
    const Table table = DriftingFloor(side, goal, -1);
    const Solution solution = Solved(table, {.discount = 1}, {.max_iterations = 2000});
    ASSERT_TRUE(solution.converged) << side;
    EXPECT_THAT(solution.values,
                Pointwise(DoubleNear(solution.error_bound + 1e-8), reference::BySweeps(table, 1)));
  }
}

// Either state may try for the goal until it works, so their chances make no difference.
TEST(Plateaus, AreLeftByTheWayInUseIfThatIsAsGood) {
  const auto with_chance = [](double chance) {
    Table table;
    table.states = {{{0, {{1}}}, {1, {{0, 1 - chance}, {2, chance}}}},
                    {{0, {{0}}}, {1, {{1, 0.5}, {2, 0.5}}}},
                    {}};
    table.terminal_values = {{2, 1}};
    return Must(samples::Upload(table));
  };
  const Model before = with_chance(0.75);
  const Model after = with_chance(0.25);
  const Solution first = Solved(before, {.discount = 1});
  Control control;
  EXPECT_EQ(Must(Solve(after, first.criterion, {}, control, WarmStart{&before, &first})).choice,
            first.choice);
  const Policy start{first.choice};
  EXPECT_EQ(Must(PolicyIterate(after, first.criterion, {}, control, &start)).choice, first.choice);
}

// A risk far below the tolerance, run at each of 2^40 tries, loses most of the prize.
TEST(TopPrize, IsNotSureWhereATinyRiskIsRunOften) {
  constexpr StateId kLength = 300;
  constexpr StateId kGoal = kLength;
  constexpr StateId kPit = kLength + 1;
  Table table;
  table.states.resize(kLength + 2);
  table.terminal_values = {{kGoal, 1}};
  for (StateId state = 1; state < kLength; ++state) table.states[state][0] = {{state + 1}};
  table.states[0][0] = {{0, 1 - 0x1p-40}, {kGoal, 0x1p-42}, {kPit, 3 * 0x1p-42}};
  const Solution solution = Solved(table, {.discount = 1});
  EXPECT_THAT(solution.method, HasSubstr("sure ways"));
  EXPECT_LE(solution.error_bound, 1e-6);
  EXPECT_NEAR(solution.values[0], 0.25, solution.error_bound);
  EXPECT_NEAR(solution.values[1], 1, solution.error_bound);
}

// Action 0 steps ahead, action 1 does so half of the time, and action 2 waits.
TEST(TopPrize, KeepsAStartingPolicyWhereThatIsSureOfIt) {
  constexpr StateId kLength = 300;
  Table table;
  table.states.resize(kLength + 1);
  table.terminal_values = {{kLength, 1}};
  for (StateId state = 0; state < kLength; ++state) {
    table.states[state] = {
        {0, {{state + 1}}}, {1, {{state, 0.5}, {state + 1, 0.5}}}, {2, {{state}}}};
  }
  Policy start{ChoiceVector(kLength, 1)};
  start.choice.push_back(kNoChoice);
  start.choice[0] = 2;
  const Model model = Must(samples::Upload(table));
  const Criterion criterion = Must(ResolveCriterion(model, {.discount = 1}));
  Control control;
  const Solution solution = Must(PolicyIterate(model, criterion, {}, control, &start));
  start.choice[0] = 0;
  EXPECT_EQ(solution.choice, start.choice);
}

// A walk with a wall behind it arrives surely, here after some 1.5^5000 moves.
TEST(TopPrize, IsWonAgainstAnyDrift) {
  constexpr StateId kLength = 5000;
  for (const std::vector<double>& chances : {std::vector{0.4}, {0.3, 0.4}}) {
    Table table;
    table.states.resize(kLength);
    table.terminal_values = {{0, 1}};
    for (StateId state = 1; state < kLength; ++state) {
      for (uint32_t action = 0; action < chances.size(); ++action) {
        table.states[state][action] = {{state - 1, chances[action]},
                                       {std::min(state + 1, kLength - 1), 1 - chances[action]}};
      }
    }
    const Solution solution = Solved(table, {.discount = 1});
    EXPECT_LE(solution.error_bound, 1e-6);
    EXPECT_THAT(solution.values, Each(DoubleNear(1, solution.error_bound)));
    EXPECT_THAT(std::vector(solution.choice.begin() + 1, solution.choice.end()),
                Each(chances.size() - 1));
  }
}

TEST(Plateaus, OfManyLakesAreProved) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    EXPECT_LE(Solved(reference::Lake(random, 60), {.discount = 1}).error_bound, 1e-6) << seed;
  }
}

TEST(Precision, GoesBeyondDoublesWhereTheDiscountAsks) {
  Table table;
  table.states = {{{0, {{1, 1, 1}}}}, {{0, {{0, 1, 3}}}}};
  const double discount = 1 - 0x1p-30;
  const Solution solution = Solved(table, {.discount = discount});
  EXPECT_TRUE(solution.converged);
  EXPECT_LE(solution.error_bound, 1e-6);
  const long double exact = (1 + (3.0L * discount)) / (0x1p-30L * (1.0L + discount));
  EXPECT_LE(std::abs(solution.values[0] - exact), solution.error_bound + 1e-9);
}

TEST(Precision, IsNotSpoiltByAHugePenaltyOnAnUnusedAction) {
  Table table;
  table.states = {{{0, {{0, 1, 1}}}, {1, {{0, 1, -1e18}}}}};
  const Solution solution = Solved(table, {.discount = 0.9}, {.tolerance = 1e-12});
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values[0], 10, 1e-12);
}

// Staying costs 1 a move for ever, which is 1,000; the other action ends at a cost of 2.
TEST(PolicyIteration, LeavesAPolicyThatNeverEndsAndChangesAllValuesAlike) {
  Table table;
  table.states = {{{0, {{0, 1, -1}}}, {1, {{0, 1, -2, true}}}}};
  const Model model = Must(samples::Upload(table));
  const Policy staying{{0}};
  Control control;
  const Solution solution = Must(PolicyIterate(
      model, Must(ResolveCriterion(model, {.discount = 0.999})), {}, control, &staying));
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values[0], -2, 1e-6);
}

TEST(Precision, OfSmallGainsSurvivesATrapWithAHugePenalty) {
  Table table;
  table.states = {{{0, {{0, 1, 0}}}, {1, {{0, 1, 1}}}},
                  {{0, {{0, 1, 0}}}, {1, {{0, 1, 5}}}, {2, {{2, 1, 0}}}},
                  {{0, {{2, 1, -1e18}}}}};
  const Solution solution = Solved(table, {.average = true});
  EXPECT_TRUE(solution.converged);
  EXPECT_THAT(solution.values, Pointwise(DoubleNear(1e-6), std::vector{1.0, 1.0, -1e18}));
  EXPECT_EQ(solution.choice[0], 1);
  EXPECT_NE(solution.choice[1], 2);
}

// The expected value was worked in exact fractions of the doubles below.
TEST(Precision, CountsTheRoundingOfAPolicysMixture) {
  Table table;
  table.states = {{{0, {{0, 0.9, 1e6}, {1, 0.1, 1e6}}}, {1, {{0, 0.3, 1e6}, {1, 0.7, 1e6}}}},
                  {{0, {{0, 0.4, -1e6}, {1, 0.6, -1e6}}}}};
  const Model model = Must(samples::Upload(table));
  const Policy even{{0, 0}, {0, 2, 3}, {{0, 0.5}, {1, 0.5}, {0, 1}}};
  Control control;
  const Solution solution = Must(
      Evaluate(model, Must(ResolveCriterion(model, {.discount = 0.999999})), even, {}, control));
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values[0], 1249999.6875295683, solution.error_bound);
}

TEST(Precision, OfAStagesChoiceIsNotSpoiltByAHugeValueElsewhere) {
  Table table;
  table.states = {{{0, {{0, 1, 0}}}, {1, {{1, 1, 0}}}}, {{0, {{1, 1, 1}}}}, {}};
  table.terminal_values[2] = -1e18;
  const Solution solution = Solved(table, {.horizon = 5});
  EXPECT_EQ(solution.values[0], 4);
  EXPECT_EQ(solution.choice[0], 1);
}

TEST(Totals, AreDeclinedByNameWhereGainsAndLossesCancel) {
  Table table;
  table.states = {{{0, {{1, 1, 1}}}}, {{0, {{0, 1, -1}}}}};
  const Model model = Must(samples::Upload(table));
  Control control;
  const auto refused = Solve(model, Must(ResolveCriterion(model, {.discount = 1})), {}, control);
  EXPECT_EQ(refused.status().code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_THAT(samples::Message(refused), HasSubstr("cannot tell whether the total is finite"));
}

TEST(Totals, UntilAGoalHaveNoLeastWhereALoopOnTheWayPaysBack) {
  Table table;
  table.states = {{{0, {{1, 1, 2}}}, {1, {{0, 1, -1}}}}, {}};
  const Solution solution = Solved(table, {.until = "terminal", .minimize = true});
  EXPECT_EQ(solution.values[0], -kInfinity);
  ASSERT_EQ(solution.infinite_loops.size(), 1U);
  EXPECT_EQ(solution.infinite_loops[0].states, std::vector<StateId>{0});
}

// The last state may go back to the first for free, so the whole chain is one end component.
TEST(Depth, OfTenMillionStatesOverflowsNoStack) {
  constexpr StateId kStates = 10'000'000;
  const Model model(WriteMdp(kStates, [](StateId state, ChoiceWriter& writer) {
    const bool last = state + 1 == kStates;
    writer.Add(state + 1, 1);
    writer.EndChoice(last ? 5 : 0);
    if (!last) return;
    writer.Add(0, 1);
    writer.EndChoice(0);
  }));
  const Solution solution = Solved(model, {.discount = 1});
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values.front(), 5, 1e-6);
  EXPECT_EQ(solution.choice.back(), 0);
}

}  // namespace
}  // namespace bellman

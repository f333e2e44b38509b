#include "server/analyze/analyze.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "server/model/edit.h"
#include "tests/unit/model/samples/samples.h"

namespace bellman::samples {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Pointwise;
using Numbers = std::vector<double>;
using Rows = std::vector<std::vector<Outcome>>;

Analysis Study(const Model& model, AnalyzeOptions options = {}, const Criterion& asked = {}) {
  options.all_shares = true;
  Control control;
  return Must(Analyze(model, Must(ResolveCriterion(model, asked)), options, {}, control));
}

Solution Best(const Model& model, const Criterion& asked = {}) {
  Control control;
  return Must(Solve(model, Must(ResolveCriterion(model, asked)), {}, control));
}

// Analyses a Markov chain, with no discount.
Analysis StudyChain(const Rows& rows, AnalyzeOptions options = {}) {
  const Model model = Must(Upload(ChainTable(rows)));
  const Policy policy = Must(ResolvePolicy(model, {}));
  options.policy = &policy;
  return Study(model, options, {.discount = 1});
}

std::vector<std::vector<StateId>> Members(const Analysis& analysis) {
  std::vector<std::vector<StateId>> members;
  for (const Analysis::StateSample& component : analysis.components)
    members.push_back(component.states);
  return members;
}

Numbers QValues(const StateDetail& detail) {
  Numbers values;
  for (const ActionValue& action : detail.action_values) values.push_back(action.q_value);
  return values;
}

TEST(WorkedExample, TheFixedPolicy) {
  const Model model = GridModel(SlipperyGrid(), 0.9);
  const Policy policy = Arrows(model, kFixedPolicy);
  const Analysis analysis = Study(model, {.policy = &policy, .explain = 5});
  EXPECT_THAT(Members(analysis),
              ElementsAre(ElementsAre(2), ElementsAre(7), ElementsAre(0, 1, 4, 5),
                          ElementsAre(8, 9, 10, 11, 12, 13, 14, 15)));
  EXPECT_EQ(analysis.largest_component, 8);
  EXPECT_TRUE(analysis.ends);
  EXPECT_NEAR(analysis.spectral_radius, 0.4404, 5e-5);
  EXPECT_NEAR(analysis.spectral_radius_low, analysis.spectral_radius_high, 1e-9);
  EXPECT_EQ(analysis.contraction_bound, 0.9);
  EXPECT_NEAR(Study(model, {.policy = &policy}, {.discount = 1}).spectral_radius, 0.4894, 5e-5);
  // With no discount, the value from cell 13 is -0.96: 11 at the goal, -19 at the pit, -1 a move.
  EXPECT_NEAR(
      11 * analysis.endings[0].share - 19 * analysis.endings[1].share - analysis.expected_steps,
      -0.96, 0.005);
  EXPECT_NEAR(analysis.explanation->value, 0.062, 5e-4);
  Numbers parts;
  for (const Branch& branch : analysis.explanation->action_values[0].branches)
    parts.push_back(branch.contribution);
  EXPECT_THAT(parts, Pointwise(DoubleNear(5e-4), {2.107, -2.0, -0.045}));
}

TEST(WorkedExample, TheStuckPolicy) {
  const Model model = GridModel(SlipperyGrid(), 1);
  const Policy policy = Arrows(model, kStuckPolicy);
  const Analysis analysis = Study(model, {.policy = &policy});
  EXPECT_FALSE(analysis.ends);
  EXPECT_THAT(analysis.endless_states.states, ElementsAre(8, 9, 10, 11, 12, 13, 14, 15));
  EXPECT_EQ(analysis.spectral_radius, 1);
  EXPECT_EQ(analysis.expected_steps, kInfinity);
}

TEST(WorkedExample, WithNoSlipOnlyALoopIsAJointComponent) {
  Grid grid = SlipperyGrid();
  grid.slip = 0;
  const Model model = GridModel(grid, 0.9);
  const Policy fixed = Arrows(model, kFixedPolicy);
  EXPECT_EQ(Study(model, {.policy = &fixed}).component_count, 14);
  EXPECT_EQ(Study(model, {.policy = &fixed}).spectral_radius_high, 0);
  const Policy turned = Arrows(model, "><>.^^.^^^>^^^^^");
  EXPECT_THAT(Members(Study(model, {.policy = &turned})), testing::Contains(ElementsAre(0, 1)));
}

TEST(Analyze, WithNoPolicyGivesTheModelsComponentsAndTheBestPolicysBehaviour) {
  const Model model = GridModel(RobotGrid(), 1);
  const Analysis analysis = Study(model, {.explain = 2});
  EXPECT_THAT(Members(analysis), ElementsAre(ElementsAre(0, 1, 2, 4, 6, 8, 9, 10, 11)));
  EXPECT_EQ(analysis.start, "the start distribution");
  EXPECT_NEAR(
      analysis.endings[0].share - analysis.endings[1].share - 0.04 * analysis.expected_steps,
      0.7053082, 1e-7);
  EXPECT_EQ(analysis.explanation->action, 1);
  Control control;
  EXPECT_THAT(Message(Analyze(model, {.discount = 1}, {.start = 5}, {}, control)),
              HasSubstr("is a wall"));
}

TEST(Analyze, SolvesAgainIfThePublishedSolutionIsOfAnotherRevision) {
  const Model before = GridModel(RobotGrid(), 1);
  const Solution solution = Best(before);
  const Model after = Must(ApplyEdit(before, {.step_reward = -2}));
  const AnalyzeOptions options{.published = WarmStart{&before, &solution}, .explain = 6};
  EXPECT_EQ(Study(before, options).explanation->action, 0);
  EXPECT_EQ(Study(after, options).explanation->action, 1);
}

TEST(Analyze, GivesNoFiguresWhenALimitOrACancellationComesFirst) {
  const Model model = GridModel({.rows = std::vector(30, std::string(30, '.')),
                                 .cells = {{0, {.terminal_value = 1}}},
                                 .slip = 0.2,
                                 .step_reward = -1},
                                0.99);
  const Criterion criterion = Must(ResolveCriterion(model, {}));
  const Solution solution = Best(model);
  const AnalyzeOptions solved{.published = WarmStart{&model, &solution}};
  Control control;
  control.time_limit = 0;
  EXPECT_TRUE(absl::IsDeadlineExceeded(Analyze(model, criterion, {}, {}, control).status()));
  control.try_reserve = [](uint64_t) { return false; };
  EXPECT_TRUE(absl::IsResourceExhausted(Analyze(model, criterion, solved, {}, control).status()));
  Control cancelled;
  cancelled.Cancel();
  EXPECT_THROW(Analyze(model, criterion, solved, {}, cancelled).IgnoreError(), Cancelled);
}

TEST(Analyze, AsksForTheMemoryOfThePolicysChain) {
  // No state leads back, so there is no linear system to ask for anything else.
  Table table;
  table.states.resize(600);
  for (StateId state = 0; state < 500; ++state) {
    for (StateId i = 1; i <= 64; ++i) table.states[state][0].push_back({state + i, 1.0 / 64});
  }
  const Model model = Must(Upload(table));
  const Policy policy = Must(ResolvePolicy(model, {}));
  uint64_t granted = 0;
  Control control;
  control.try_reserve = [&](uint64_t bytes) { return (granted += bytes) > 0; };
  EXPECT_TRUE(Must(Analyze(model, {.discount = 1}, {.policy = &policy}, {}, control)).ends);
  EXPECT_GE(granted, 12 * 64 * 500);
}

TEST(Analyze, StopsAtTheLabelThatIsAskedAbout) {
  const Model model =
      Must(Upload({.states = {{{0, {{1}}}}, {{0, {{0}}}}}, .labels = {{"goal", {1}}}}));
  EXPECT_FALSE(Study(model, {}, {.discount = 0.5}).ends);
  const Analysis analysis = Study(model, {}, {.until = "goal"});
  EXPECT_TRUE(analysis.ends);
  EXPECT_EQ(analysis.expected_steps, 1);
  EXPECT_EQ(analysis.start, "every state evenly");
}

TEST(Chains, PeriodicLoopsAndEndingsShareTheLongRun) {
  const Analysis analysis = StudyChain(
      {{{0, 0.5}, {1, 0.2}, {3, 0.1}, {4, 0.15}, {0, 0.05, 0, true}}, {{2}}, {{1}}, {{3}}, {}},
      {.start = 0});
  EXPECT_THAT(analysis.all_shares, Pointwise(DoubleNear(1e-15), {0.1, 0.2, 0.2, 0.2, 0.3}));
  ASSERT_EQ(analysis.endings.size(), 2);
  EXPECT_EQ(analysis.endings[0].state, 4);
  EXPECT_EQ(analysis.long_run_shares.front().state, 4);
  EXPECT_EQ(analysis.endless_states.count, 4);
}

TEST(Chains, APeriodicComponentHasItsRadius) {
  const Analysis analysis = StudyChain({{{1}}, {{2}}, {{0, 0.125}, {3, 0.875}}, {}}, {.start = 0});
  EXPECT_NEAR(analysis.spectral_radius, 0.5, 1e-9);
  EXPECT_NEAR(analysis.expected_steps, 3 / 0.875, 1e-12);
}

// A walk on 0 to `last` that stays put at the ends.
Rows Walk(StateId last, const std::function<double(StateId)>& up) {
  Rows rows;
  for (StateId i = 0; i <= last; ++i) {
    rows.push_back({{std::min(i + 1, last), up(i)}, {std::max(i, 1U) - 1, 1 - up(i)}});
  }
  return rows;
}

TEST(Chains, TheGamblersRuin) {
  for (const StateId last : {10, 3000}) {
    for (const double up : {0.5, 0.4}) {
      Rows rows = Walk(last, [&](StateId) { return up; });
      rows.front() = rows.back() = {};
      const Analysis analysis = StudyChain(rows, {.start = last - 3});
      const double win = up == 0.5 ? 1 - 3.0 / last
                                   : (std::pow(1.5, -3) - std::pow(1.5, -1.0 * last)) /
                                         (1 - std::pow(1.5, -1.0 * last));
      const double steps = up == 0.5 ? 3.0 * (last - 3) : (last - 3 - last * win) / 0.2;
      const double radius = 2 * std::sqrt(up * (1 - up)) * std::cos(std::numbers::pi / last);
      EXPECT_NEAR(analysis.all_shares[last], win, 1e-10);
      EXPECT_NEAR(analysis.expected_steps, steps, 1e-9 * steps);
      EXPECT_LE(analysis.spectral_radius_low, radius);
      EXPECT_GE(analysis.spectral_radius_high, radius);
      EXPECT_NEAR(analysis.spectral_radius, radius, 1e-9) << last << " " << up;
    }
  }
}

TEST(Chains, ALongQueueHasGeometricSharesWhicheverWayItDrifts) {
  constexpr StateId kLast = 50'000;
  const Numbers down = StudyChain(Walk(kLast, [](StateId) { return 0.25; })).all_shares;
  const Numbers up = StudyChain(Walk(kLast, [](StateId) { return 0.75; })).all_shares;
  for (const StateId i : {0, 1, 5, 20}) {
    EXPECT_NEAR(down[i], 2 * std::pow(3, -1.0 - i), 1e-12);
    EXPECT_NEAR(up[kLast - i], 2 * std::pow(3, -1.0 - i), 1e-12);
  }
}

TEST(Chains, ARareEndingTakesAsLongAsItShould) {
  // From 0, the first passage to n takes the sum over k < n of 2 (3^(k + 1) - 1) moves.
  for (const StateId last : {40, 200}) {
    Rows rows = Walk(last, [](StateId) { return 0.25; });
    rows.back() = {};
    const double steps = std::pow(3, last + 1) - 3 - 2 * last;
    EXPECT_NEAR(StudyChain(rows, {.start = 0}).expected_steps / steps, 1, 1e-10);
  }
}

// A walk on a graph with weighted edges visits each state in proportion to its edges' weight.
class WeightedGraph {
 public:
  explicit WeightedGraph(StateId states) : rows_(states), weights_(states) {}

  void Join(StateId left, StateId right, double weight) {
    rows_[left].push_back({right, weight});
    rows_[right].push_back({left, weight});
    weights_[left] += weight;
    weights_[right] += weight;
  }

  void ExpectShares() {
    const double total = std::reduce(weights_.begin(), weights_.end());
    for (size_t state = 0; state < rows_.size(); ++state) {
      for (Outcome& outcome : rows_[state]) outcome.probability /= weights_[state];
    }
    const Numbers shares = StudyChain(rows_, {.shares_only = true}).all_shares;
    double error = 0;
    for (size_t state = 0; state < rows_.size(); ++state)
      error += std::abs(shares[state] - weights_[state] / total);
    EXPECT_LT(error, 1e-8);
  }

 private:
  Rows rows_;
  Numbers weights_;
};

TEST(Chains, SharesAreRightWhereTwoHalvesBarelyCommunicate) {
  for (const double link : {1.0, 1e-4, 1e-9, 1e-13, 1e-30}) {
    SCOPED_TRACE(link);
    std::mt19937 random(1);
    WeightedGraph graph(600);
    for (StateId state = 0; state < 600; ++state) {
      const StateId half = state / 300;
      for (int i = 0; i < 6; ++i) graph.Join(state, 300 * half + random() % 300, 1 + 2 * half);
    }
    graph.Join(0, 599, link);
    graph.ExpectShares();
  }
}

TEST(Chains, SharesAreRightOnALargeLatticeAndALargeRandomGraph) {
  constexpr StateId kSide = 120;
  std::mt19937 random(2);
  WeightedGraph lattice(kSide * kSide);
  WeightedGraph tangle(kSide * kSide);
  for (StateId state = 0; state < kSide * kSide; ++state) {
    if (state % kSide > 0) lattice.Join(state, state - 1, 1 + random() % 3);
    if (state >= kSide) lattice.Join(state, state - kSide, 1 + random() % 3);
    for (int i = 0; i < 4; ++i) tangle.Join(state, random() % (kSide * kSide), 1 + i);
  }
  lattice.ExpectShares();
  tangle.ExpectShares();
}

TEST(Chains, SharesAreRightOnACubeThatIsTooLargeToFactor) {
  constexpr StateId kSide = 50;
  std::mt19937 random(3);
  WeightedGraph cube(kSide * kSide * kSide);
  for (StateId state = 0; state < kSide * kSide * kSide; ++state) {
    for (const StateId stride : {1U, kSide, kSide * kSide}) {
      if (state / stride % kSide > 0) cube.Join(state, state - stride, 1 + random() % 3);
    }
  }
  cube.ExpectShares();
}

TEST(Chains, SharesAreRightWhereWeightsSpanManyOrdersOfMagnitude) {
  constexpr StateId kSide = 36;
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::lognormal_distribution<double> weight(0, 3 + (seed % 6));
    WeightedGraph lattice(kSide * kSide);
    for (StateId state = 0; state < kSide * kSide; ++state) {
      if (state % kSide > 0) lattice.Join(state, state - 1, weight(random));
      if (state >= kSide) lattice.Join(state, state - kSide, weight(random));
    }
    lattice.ExpectShares();
  }
}

// The walk lingers in one corner at first, but in the long run drifts to the other.
TEST(Chains, SharesAreRightWhereTheFirstMovesMislead) {
  constexpr StateId kSide = 150;
  WeightedGraph graph(kSide * kSide);
  for (StateId state = 0; state < kSide * kSide; ++state) {
    const StateId distance = state % kSide + state / kSide;
    const double weight = std::pow(1.06, distance) * (distance < 2 ? 100 : 1);
    if (state % kSide > 0) graph.Join(state, state - 1, weight);
    if (state >= kSide) graph.Join(state, state - kSide, weight);
  }
  graph.ExpectShares();
}

// A walk on a square that ends at its edge. Along each axis it steps `back` or `on`.
Rows OpenLattice(StateId side, double back, double on) {
  Rows rows(size_t{side} * side);
  for (StateId y = 1; y + 1 < side; ++y) {
    for (StateId at = y * side + 1; at + 1 < (y + 1) * side; ++at) {
      rows[at] = {{at - 1, back}, {at + 1, on}, {at - side, back}, {at + side, on}};
    }
  }
  return rows;
}

TEST(Chains, AWalkOnALatticeWithAnOpenEdgeHasItsRadius) {
  constexpr StateId kSide = 62;
  const Analysis analysis = StudyChain(OpenLattice(kSide, 0.25, 0.25));
  EXPECT_NEAR(analysis.spectral_radius, std::cos(std::numbers::pi / (kSide - 1)), 1e-9);
  EXPECT_NEAR(analysis.all_shares[5], analysis.all_shares[5 * kSide], 1e-10);
}

TEST(Chains, AWalkOnATorusWithOneExitTakesLongButEnds) {
  // By Kac's formula, a return to the exit takes as many moves as there are states.
  constexpr StateId kSide = 150;
  Rows rows(kSide * kSide);
  for (StateId at = 1; at < rows.size(); ++at) {
    for (const StateId step : {1U, kSide - 1}) {
      rows[at].push_back({at / kSide * kSide + (at + step) % kSide, 0.25});
      rows[at].push_back({(at + step * kSide) % (kSide * kSide), 0.25});
    }
  }
  const Analysis analysis = StudyChain(rows, {.start = 1});
  EXPECT_NEAR(analysis.expected_steps, kSide * kSide - 1, 1e-3);
  EXPECT_LT(analysis.spectral_radius_high, 1 - 1e-6);
  EXPECT_NEAR(analysis.spectral_radius_low, analysis.spectral_radius_high, 1e-9);
}

TEST(Chains, AStrongDriftOverALargeLatticeHasBoundsWellBelowOne) {
  constexpr StateId kSide = 122;
  const Analysis analysis = StudyChain(OpenLattice(kSide, 0.45, 0.05));
  const double radius = 4 * std::sqrt(0.45 * 0.05) * std::cos(std::numbers::pi / (kSide - 1));
  EXPECT_LE(analysis.spectral_radius_low, radius);
  EXPECT_GE(analysis.spectral_radius_high, radius);
  EXPECT_LT(analysis.spectral_radius_high, 0.8);
}

TEST(Chains, ADriftAcrossALargeLatticeTakesItsDistanceOverItsSpeed) {
  // The sides are too far to reach, so by Wald's identity the moves are 150 / (0.7 - 0.1).
  constexpr StateId kSide = 300;
  Rows rows = OpenLattice(kSide, 0.1, 0.1);
  for (std::vector<Outcome>& row : rows) {
    if (!row.empty()) row[1].probability = 0.7;
  }
  const Analysis analysis = StudyChain(rows, {.start = (kSide * kSide / 2) + 149});
  EXPECT_NEAR(analysis.expected_steps, 250, 1e-5);
}

TEST(Chains, AMillionStatesInALineNeedNoStack) {
  constexpr StateId kLast = 1'000'000;
  Rows rows(kLast + 1);
  for (StateId state = 0; state < kLast; ++state) rows[state] = {{state + 1}};
  const Analysis analysis = StudyChain(rows, {.start = 0});
  EXPECT_EQ(analysis.component_count, kLast);
  EXPECT_EQ(analysis.components.size(), 1000);
  EXPECT_EQ(analysis.expected_steps, kLast);
}

// Moves the start's mass along, staying put half of the time so that it settles.
Numbers SharesByIterating(const Table& table, const Model& model, const Policy& policy,
                          double& steps) {
  Numbers moving(table.states.size());
  Numbers ended(moving.size());
  for (const auto& [state, chance] : table.start) moving[state] = chance;
  for (int round = 0; round < 20'000; ++round) {
    Numbers next(moving.size());
    for (StateId state = 0; state < moving.size(); ++state) {
      const double mass = moving[state] / 2;
      next[state] += table.states[state].empty() ? 2 * mass : mass;
      if (table.states[state].empty()) continue;
      steps += mass;
      for (uint64_t at = policy.share_begin[state]; at < policy.share_begin[state + 1]; ++at) {
        const auto [choice, weight] = policy.shares[at];
        for (const Outcome& outcome : table.states[state].at(model.Action(state, choice))) {
          (outcome.terminated ? ended : next)[outcome.next] += mass * weight * outcome.probability;
        }
      }
    }
    moving = next;
  }
  for (size_t state = 0; state < moving.size(); ++state) moving[state] += ended[state];
  return moving;
}

TEST(Analyze, AgreesWithPlainIterationOnRandomStochasticPolicies) {
  for (uint32_t seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Table table = RandomTable(random, 3 + seed / 2);
    const Model model = Must(Upload(table));
    const Policy policy = RandomPolicy(random, model);
    if (!policy.stochastic()) continue;
    const Analysis analysis = Study(model, {.policy = &policy}, {.discount = 1});
    double steps = 0;
    EXPECT_THAT(analysis.all_shares,
                Pointwise(DoubleNear(1e-9), SharesByIterating(table, model, policy, steps)));
    EXPECT_THAT(analysis.expected_steps, DoubleNear(steps > 1000 ? kInfinity : steps, 1e-7));
  }
}

TEST(StateFigures, TheQValueOfThePolicysActionIsTheValueUnderEveryCriterion) {
  for (uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    Model model = Must(Upload(RandomTable(random, 8)));
    if (seed % 3 == 0) {
      for (const char* action : {"0", "1", "2", "3"}) {
        model = ApplyEdit(model, {.remove_choices = {{"3", action}}}).value_or(model);
      }
    }
    int index = 0;
    for (const Criterion& asked : std::vector<Criterion>{{.discount = 0.9},
                                                         {.discount = 0},
                                                         {.discount = 1, .minimize = true},
                                                         {.horizon = 4},
                                                         {.horizon = 1},
                                                         {.average = true},
                                                         {.reach = "goal"},
                                                         {.horizon = 2, .reach = "goal"},
                                                         {.until = "goal", .minimize = true}}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", criterion " << index++);
      const Solution solution = Best(model, asked);
      for (StateId state = 0; state < 8; ++state) {
        const StateDetail detail = ExplainState(model, solution, state);
        EXPECT_THAT(detail.value, DoubleNear(solution.values[state], 1e-6));
        if (solution.choice[state] == kNoChoice) continue;
        const ActionValue& own = detail.action_values[solution.choice[state]];
        EXPECT_THAT(own.q_value, DoubleNear(detail.value, 3e-6)) << state;
        if (asked.average && std::isfinite(detail.value)) {
          EXPECT_NEAR(*own.bias, solution.biases[state], 1e-4);
        }
        double sum = own.branches.empty() ? own.q_value : 0;
        for (const Branch& branch : own.branches) sum += branch.contribution;
        EXPECT_TRUE(std::isnan(sum) || sum == own.q_value || std::abs(sum - own.q_value) < 1e-9);
      }
    }
  }
}

TEST(StateFigures, RunnerUpAndTies) {
  const Model model = Must(BuildModel({.transitions = {{"a", "poor", "z", 1, 1},
                                                       {"a", "now", "z", 1, 2},
                                                       {"a", "later", "b", 1},
                                                       {"b", "only", "z", 1, 4}}}));
  Alternatives found;
  FindAlternatives(model, Best(model, {.discount = 0.5}), 0, found);
  EXPECT_THAT(found.tied, ElementsAre(1, 2));
  EXPECT_NEAR(found.gap, 0, 1e-6);
  FindAlternatives(model, Best(model, {.discount = 0.5001}), 0, found);
  EXPECT_THAT(found.tied, ElementsAre(2));
  EXPECT_EQ(found.runner_up, 1);
  EXPECT_NEAR(found.gap, 0.0004, 1e-6);
  FindAlternatives(model, Best(model, {.discount = 1, .minimize = true}), 0, found);
  EXPECT_EQ(found.runner_up, 1);
  EXPECT_NEAR(found.gap, 1, 1e-6);
  FindAlternatives(model, Best(model, {.discount = 1}), Must(model.FindState("b")), found);
  EXPECT_EQ(found.runner_up, std::nullopt);
  EXPECT_EQ(found.gap, kInfinity);
}

// From "a", each bet leads to a loop that gains 3 a move or to one that loses 1, so it wins for
// ever if its chance of the first is over a quarter. As costs, every sign is turned.
Model Bets(double sign) {
  return Must(BuildModel({.criterion = {.discount = 1, .minimize = sign < 0},
                          .transitions = {{"a", "sure", "win", 1},
                                          {"a", "bad", "win", 0.2},
                                          {"a", "bad", "lose", 0.8},
                                          {"a", "even", "win", 0.25},
                                          {"a", "even", "lose", 0.75},
                                          {"a", "good", "win", 0.3},
                                          {"a", "good", "lose", 0.7},
                                          {"a", "quit", "z", 1, 7},
                                          {"win", "on", "win", 1, 3 * sign},
                                          {"lose", "on", "lose", 1, -sign}}}));
}

TEST(StateFigures, TheSignOfTheGainDecidesBetweenInfinities) {
  for (const double sign : {1, -1}) {
    const Model model = Bets(sign);
    const double wins = sign * kInfinity;
    const auto expected = ElementsAre(wins, -wins, IsNan(), wins, 7);
    const Solution best = Best(model);
    EXPECT_THAT(QValues(QueryState(model, model, best, 0, 0)), expected);

    Alternatives found;
    FindAlternatives(model, best, 0, found);
    EXPECT_EQ(found.runner_up, 3);
    EXPECT_EQ(found.gap, 0);

    const Policy quitting{{4, 0, 0, kNoChoice}};
    const Analysis analysis = Study(model, {.policy = &quitting, .explain = 0});
    EXPECT_EQ(analysis.explanation->value, 7);
    EXPECT_THAT(QValues(*analysis.explanation), expected);

    const Model stale = Must(ApplyEdit(model, {.remove_choices = {{"a", "sure"}}}));
    EXPECT_EQ(QueryState(stale, model, best, 0, 0).action, 3);
  }
}

TEST(StateFigures, NoGainOutweighsADeadEnd) {
  const Model whole = Bets(1);
  const Model model = Must(ApplyEdit(whole, {.remove_choices = {{"lose", "on"}}}));
  const auto expected = ElementsAre(kInfinity, -kInfinity, -kInfinity, -kInfinity, 7);
  EXPECT_THAT(QValues(QueryState(model, model, Best(model), 0, 0)), expected);
  EXPECT_THAT(QValues(QueryState(model, whole, Best(whole), 0, 0)), expected);
}

TEST(StateFigures, AStaleQueryNeverGivesARemovedAction) {
  const Model solved = Must(BuildModel({.criterion = {.discount = 1},
                                        .transitions = {{"a", "poor", "z", 1, 1},
                                                        {"a", "good", "b", 1, 2},
                                                        {"a", "best", "z", 1, 3},
                                                        {"b", "on", "z", 1}}}));
  const Solution solution = Best(solved);
  const auto query = [&](const ModelEdit& edit) {
    return QueryState(Must(ApplyEdit(solved, edit)), solved, solution, 0, 0);
  };
  EXPECT_EQ(query({.remove_choices = {{"a", "poor"}}}).action, 2);
  EXPECT_EQ(query({.set_rewards = {{"a", "best", -kInfinity}}}).action, 1);
  const StateDetail avoiding = query({.remove_choices = {{"a", "best"}, {"b", "on"}}});
  EXPECT_EQ(avoiding.action, 0);
  EXPECT_THAT(QValues(avoiding), ElementsAre(1, -kInfinity));
  const StateDetail dead = query({.remove_choices = {{"a", "poor"}, {"a", "good"}, {"a", "best"}}});
  EXPECT_EQ(dead.action, std::nullopt);
  EXPECT_EQ(dead.value, -kInfinity);
}

TEST(StateFigures, AFreedCellIsAnsweredBeforeTheNextSolve) {
  const Model solved = GridModel(
      {.rows = {".#.G"}, .legend = {{"G", {.terminal_value = 0}}}, .step_reward = -1}, 0.9);
  const Model model = Must(ApplyEdit(solved, {.free_cells = {"1"}}));
  const StateDetail detail = QueryState(model, solved, Best(solved), 1, 0);
  EXPECT_EQ(detail.action, 1);
  EXPECT_NEAR(detail.value, -1.9, 1e-6);
  EXPECT_EQ(QueryState(solved, solved, Best(solved), 1, 0).value, -kInfinity);
  EXPECT_EQ(QueryState(solved, model, Best(model), 1, 0).value, -kInfinity);
}

TEST(StateFigures, StagesStartValuesAndChangedStates) {
  const Model model =
      Must(BuildModel({.transitions = {{"a", "wait", "a", 1, 1}, {"a", "sell", "b", 1, 5}},
                       .states = {{.name = "a", .start_probability = 0.5},
                                  {.name = "b", .start_probability = 0.5}}}));
  const Solution staged = Best(model, {.horizon = 3});
  EXPECT_THAT(QValues(QueryState(model, model, staged, 0, 0)), ElementsAre(7, 5));
  EXPECT_EQ(QueryState(model, model, staged, 0, 1).action, 0);
  EXPECT_EQ(QueryState(model, model, staged, 0, 2).action, 1);
  EXPECT_EQ(StartValue(model, staged), 3.5);
  const Model selling = Must(ApplyEdit(model, {.remove_choices = {{"a", "wait"}}}));
  const Solution sold = Best(selling, {.horizon = 3});
  EXPECT_THAT(ChangedStates(model, staged, selling, sold), ElementsAre(0));
  EXPECT_THAT(ChangedStates(model, Best(model, {.horizon = 1}), selling, sold), ElementsAre());
}

}  // namespace
}  // namespace bellman::samples

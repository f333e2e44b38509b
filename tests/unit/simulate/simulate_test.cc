#include "server/simulate/simulate.h"

#include <gmock/gmock.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/model/edit.h"
#include "server/simulate/draws.h"
#include "server/solve/solve.h"
#include "tests/unit/model/samples/samples.h"

namespace bellman::samples {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

// Follows the only policy of a model in which no state has two actions.
absl::StatusOr<Simulation> Follow(const Model& model, const Criterion& asked,
                                  const SimulateOptions& options, Control&& control = {}) {
  const Policy policy = Must(ResolvePolicy(model, {}));
  return Simulate(model, Must(ResolveCriterion(model, asked)), PolicyView(policy), options,
                  control);
}

Model Chain(const std::vector<std::vector<Outcome>>& rows, Table table = {}) {
  if (table.start.empty()) table.start = {{0, 1}};
  return Must(Upload(ChainTable(rows, std::move(table))));
}

std::vector<Trajectory> Pieces(const Model& model, const Criterion& criterion,
                               const PolicyView& policy, const SimulateOptions& options,
                               size_t max_moves = SIZE_MAX) {
  Replay replay = Must(Replay::Start(model, criterion, policy, options, options.episodes));
  std::vector<Trajectory> pieces;
  while (std::optional<Trajectory> piece = replay.Next(max_moves)) pieces.push_back(*piece);
  return pieces;
}

TEST(AliasTables, GiveEachEntryItsProbability) {
  std::mt19937 random(1);
  for (const size_t size : {1, 2, 3, 7, 64, 5000}) {
    std::vector<double> chances(size);
    for (double& chance : chances)
      chance = std::pow((1.0 + random()) / 0x1p32, size % 2 == 0 ? 1 : 9);
    const double total = std::reduce(chances.begin(), chances.end());
    for (double& chance : chances) chance /= total;
    std::vector<Slot> slots(size);
    AliasMaker().Make(chances, slots.data());
    std::vector<double> given(size);
    for (const auto& [threshold, result] : slots) {
      given[result[0]] += threshold / 0x1p32 / size;
      given[result[1]] += (1 - threshold / 0x1p32) / size;
    }
    EXPECT_THAT(given, Pointwise(DoubleNear(0x1p-32), chances));
  }
}

TEST(Simulate, GivesTheWorkedExamplesFigures) {
  const Model model = GridModel(SlipperyGrid(), 0.9);
  const Criterion criterion = Must(ResolveCriterion(model, {}));
  const Policy policy = Arrows(model, kFixedPolicy);
  Control control;
  const Simulation run =
      Must(Simulate(model, criterion, PolicyView(policy), {.episodes = 20'000}, control));
  EXPECT_NEAR(run.mean, -2.005, 4 * 0.053);
  EXPECT_NEAR(run.standard_error, 0.053, 0.002);
  EXPECT_NEAR(run.quantiles.back().value, 3.12, 0.005);
  EXPECT_EQ(run.min_length, 3);
  ASSERT_EQ(run.endings.size(), 2);
  EXPECT_EQ(run.endings[1].state, 6);
  EXPECT_NEAR(run.endings[1].share, 0.2, 0.015);
  EXPECT_EQ(run.truncated, 0);
  EXPECT_TRUE(run.mean_estimates_value);

  const std::vector<Trajectory> paths =
      Pieces(model, criterion, PolicyView(policy), {.episodes = 3000});
  const auto path =
      std::ranges::find(paths, std::vector<StateId>{9, 5, 4, 0, 1, 2, 3}, &Trajectory::states);
  ASSERT_NE(path, paths.end());
  EXPECT_EQ(path->start_state, 13);
  EXPECT_THAT(path->actions, ElementsAre(0, 0, 0, 0, 1, 1, 1));
  EXPECT_THAT(path->rewards, ElementsAre(-1, -1, -1, -1, -1, -1, 10));
  EXPECT_THAT(path->running_returns,
              Pointwise(DoubleNear(0.005), {-1.0, -1.9, -2.71, -3.44, -4.10, -4.69, 0.63}));
}

TEST(Simulate, GivesTheSameBitsAtAnyThreadCountAndOthersForAnotherSeed) {
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  std::mt19937 random(4);
  const Model model = Must(Upload(RandomTable(random, 3000)));
  const Policy policy = RandomPolicy(random, model);
  const auto run = [&](int threads, uint64_t seed) {
    Control control;
    const Simulation result = tbb::task_arena(threads).execute([&] {
      return Must(Simulate(model, Must(ResolveCriterion(model, {.discount = 0.9})),
                           PolicyView(policy), {.episodes = 50'001, .seed = seed}, control));
    });
    return std::tuple(result.mean, result.variance, result.histogram.counts, result.mean_length);
  };
  EXPECT_EQ(run(1, 7), run(2, 7));
  EXPECT_EQ(run(1, 7), run(5, 7));
  EXPECT_NE(run(1, 7), run(1, 8));
}

// Works out the statistics from the replayed episodes, in the plainest way.
void ExpectFiguresOf(const std::vector<Trajectory>& episodes, const Simulation& run) {
  std::vector<double> returns;
  double moves = 0;
  for (const Trajectory& episode : episodes) {
    returns.push_back(episode.running_returns.back());
    moves += episode.states.size();
  }
  std::ranges::sort(returns);
  const double count = returns.size();
  EXPECT_EQ(run.truncated, std::ranges::count(episodes, true, &Trajectory::truncated));
  EXPECT_DOUBLE_EQ(run.mean_length, moves / count);
  for (const auto& [level, value] : run.quantiles) {
    EXPECT_EQ(value, returns[std::max(std::ceil(level * count), 1.0) - 1]) << level;
  }
  for (size_t bin = 0; bin < run.histogram.counts.size(); ++bin) {
    const auto first = std::ranges::lower_bound(returns, run.histogram.edges[bin]);
    const auto last = std::ranges::lower_bound(
        returns, bin + 1 < run.histogram.counts.size() ? run.histogram.edges[bin + 1] : kInfinity);
    EXPECT_EQ(run.histogram.counts[bin], last - first);
  }
  const double mean = std::reduce(returns.begin(), returns.end()) / count;
  EXPECT_THAT(run.mean, DoubleNear(mean, 1e-10));
  if (std::isinf(mean)) return;
  double squares = 0;
  for (const double value : returns) squares += (value - mean) * (value - mean);
  EXPECT_NEAR(run.variance, squares / (count - 1), 1e-9 * (1 + run.variance));
}

// The mean is near the solver's value, and replays are the very episodes that were counted.
void ExpectAgreement(const Model& model, const PolicyView& policy, const Solution& solution) {
  const Criterion& criterion = solution.criterion;
  Control control;
  const Simulation run =
      Must(Simulate(model, criterion, policy, {.episodes = 4000, .max_steps = 2000}, control));
  double value = 0;
  for (const auto& [state, chance] : model.start()) value += chance * solution.values[state];
  // A rare way to an infinite value, or to the goal, may not have been drawn.
  if (std::isfinite(value) && (run.mean_estimates_value || criterion.average)) {
    EXPECT_NEAR(run.mean, value, 5 * run.standard_error + (criterion.average ? 0.05 : 0.005));
  }
  const SimulateOptions few{.start = 0, .episodes = 211, .seed = 5, .max_steps = 30, .bins = 7};
  if (model.HasLabel(0, "goal")) return;
  ExpectFiguresOf(Pieces(model, criterion, policy, few),
                  Must(Simulate(model, criterion, policy, few, control)));
}

TEST(Simulate, AgreesWithValuesAndReplaysUnderEveryCriterion) {
  for (uint32_t seed = 0; seed < 25 && !HasFailure(); ++seed) {
    std::mt19937 random(seed);
    const StateId states = 3 + seed;
    const Model model = Must(Upload(RandomTable(random, states)));
    const Policy mixed = RandomPolicy(random, model);
    std::vector<double> final_values(states);
    std::iota(final_values.begin(), final_values.end(), -5);
    int index = 0;
    for (const Criterion& asked :
         std::vector<Criterion>{{.discount = 0.9},
                                {.discount = 0},
                                {.discount = 1, .minimize = true},
                                {.discount = 0.9, .horizon = 4, .final_values = final_values},
                                {.average = true},
                                {.reach = "goal"},
                                {.horizon = 3, .reach = "goal"},
                                {.until = "goal", .minimize = true},
                                {.until = "terminal"}}) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", criterion " << index++);
      const Criterion criterion = Must(ResolveCriterion(model, asked));
      Control control;
      const Solution best = Must(Solve(model, criterion, {}, control));
      ExpectAgreement(model, {best.choice, best.later_stages}, best);
      ExpectAgreement(model, PolicyView(mixed),
                      Must(Evaluate(model, criterion, mixed, {}, control)));
    }
  }
}

TEST(Simulate, AgreesWithValuesWhereRowsAreShared) {
  Table table{.labels = {{"goal", {}}}, .start = {{0, 1}}};
  table.states.resize(1500);
  for (StateId state = 0; state < 1500; ++state) {
    for (uint32_t i = 0; i < 32; ++i) {
      const double reward = state % 3 == 0 ? i : state % 11;
      table.states[state][0].push_back(
          {state % 8 + 43 * i, (2 * i + 1) / 1024.0, reward, state % 8 == 7 && i == 31});
    }
  }
  const Model model = Must(Upload(table));
  ASSERT_NE(model.mdp().shared_rows(), nullptr);
  Control control;
  const Solution best =
      Must(Solve(model, Must(ResolveCriterion(model, {.discount = 0.8})), {}, control));
  ExpectAgreement(model, {best.choice, best.later_stages}, best);
}

TEST(Simulate, FollowsTheStagesOfAHorizon) {
  const Model model =
      Must(BuildModel({.transitions = {{"a", "wait", "a", 1, 1}, {"a", "sell", "b", 1, 5}}}));
  const Criterion criterion = Must(ResolveCriterion(model, {.horizon = 3}));
  const ChoiceVector first = {0, kNoChoice};
  const StageChanges later{{0, 1, 1}, {{2, 1}}};
  Control control;
  const Simulation run = Must(Simulate(model, criterion, {first, later}, {.start = 0}, control));
  EXPECT_EQ(run.mean, 7);
  EXPECT_EQ(run.standard_error, 0);
  const std::vector<Trajectory> pieces =
      Pieces(model, criterion, {first, later}, {.start = 0, .episodes = 1}, 2);
  ASSERT_EQ(pieces.size(), 2);
  EXPECT_THAT(pieces[0].running_returns, ElementsAre(1, 2));
  EXPECT_THAT(pieces[1].actions, ElementsAre(1));
  EXPECT_THAT(pieces[1].running_returns, ElementsAre(7));
}

TEST(Simulate, DiscountsATerminalValueButNotAnArrivalReward) {
  EXPECT_EQ(Must(Follow(Chain({{{1, 1, 10}}, {}}), {.discount = 0.5}, {})).mean, 10);
  const Model worth = Chain({{{1}}, {}}, {.terminal_values = {{1, 10}}});
  EXPECT_EQ(Must(Follow(worth, {.discount = 0.5}, {})).mean, 5);
  const Simulation there = Must(Follow(worth, {.discount = 0.5}, {.start = 1, .bins = 3}));
  EXPECT_EQ(there.mean, 10);
  EXPECT_EQ(there.max_length, 0);
  EXPECT_THAT(there.histogram.counts, ElementsAre(0, 10'000, 0));
}

TEST(Simulate, SaysWhenTheCapMayHaveMovedTheMean) {
  const Model loop = Chain({{{0, 1, -1}}});
  const Simulation enough = Must(Follow(loop, {.discount = 0.9}, {.episodes = 5}));
  EXPECT_NEAR(enough.mean, -10, 1e-7);
  EXPECT_EQ(enough.truncated, 5);
  EXPECT_TRUE(enough.mean_estimates_value);
  EXPECT_FALSE(Must(Follow(loop, {.discount = 0.9}, {.max_steps = 50})).mean_estimates_value);
  const Simulation total = Must(Follow(loop, {.discount = 1}, {.episodes = 5}));
  EXPECT_EQ(total.mean, -100'000);
  EXPECT_FALSE(total.mean_estimates_value);
  EXPECT_EQ(Must(Follow(loop, {.horizon = 9}, {})).truncated, 0);
  EXPECT_EQ(Must(Follow(loop, {.horizon = 9}, {.max_steps = 8})).truncated, 10'000);
  const Simulation idle =
      Must(Follow(Chain({{{1, 1, 3}}, {{1}}}), {.discount = 1}, {.max_steps = kMaxEpisodeSteps}));
  EXPECT_EQ(idle.mean, 3);
  EXPECT_EQ(idle.mean_length, 1e12);
  EXPECT_TRUE(idle.mean_estimates_value);
}

TEST(Simulate, ADeadEndIsLostAtAnyDiscount) {
  const Model model = Must(
      ApplyEdit(Chain({{{1, 0.5, 1}, {2, 0.5, 1}}, {{2}}, {}}), {.remove_choices = {{"1", "0"}}}));
  const Simulation run = Must(Follow(model, {.discount = 0}, {}));
  EXPECT_EQ(run.mean, -kInfinity);
  EXPECT_EQ(run.quantiles.back().value, 1);
  EXPECT_NEAR(std::reduce(run.histogram.counts.begin(), run.histogram.counts.end()), 5000, 250);
  EXPECT_EQ(Must(Follow(model, {.discount = 1, .minimize = true}, {})).mean, kInfinity);
  const Model later =
      Must(ApplyEdit(Chain({{{1}}, {{2}}, {{2}}}), {.remove_choices = {{"2", "0"}}}));
  EXPECT_FALSE(Must(Follow(later, {.discount = 0}, {})).mean_estimates_value);
}

TEST(Simulate, RefusesWhatItCannotDo) {
  const Model model = Chain({{{1}}, {}});
  const auto run = [&](const SimulateOptions& options) {
    return Message(Follow(model, {.discount = 1}, options));
  };
  EXPECT_THAT(run({.episodes = 0}), HasSubstr("at least 1"));
  EXPECT_THAT(run({.episodes = kMaxEpisodes + 1}), HasSubstr("limit"));
  EXPECT_THAT(run({.max_steps = 0}), HasSubstr("at least 1"));
  EXPECT_THAT(run({.max_steps = kMaxEpisodeSteps + 1}), HasSubstr("limit"));
  EXPECT_EQ(run({.bins = kMaxBins}), "ok");
  EXPECT_THAT(run({.bins = kMaxBins + 1}), HasSubstr("limit"));
  EXPECT_THAT(Message(Follow(Must(Upload({.states = {{}}})), {.discount = 1}, {})),
              HasSubstr("no start"));
  Control poor;
  poor.try_reserve = [](uint64_t bytes) { return bytes < 1 << 20; };
  EXPECT_THAT(Message(Follow(model, {.discount = 1}, {.episodes = 1 << 20}, std::move(poor))),
              HasSubstr("memory"));
}

TEST(Simulate, StopsWhenCancelledOrOutOfTime) {
  const Model loop = Chain({{{0, 1, -1}}});
  const SimulateOptions many{.episodes = 10'000'000, .max_steps = 1000};
  Control cancelled;
  cancelled.on_progress = [&](const Progress&) { cancelled.Cancel(); };
  EXPECT_THROW(Follow(loop, {.discount = 1}, many, std::move(cancelled)).IgnoreError(), Cancelled);

  Control hurried;
  uint64_t done = 0;
  hurried.on_progress = [&](const Progress& progress) {
    done = progress.iteration;
    hurried.time_limit = 0;
  };
  const Simulation some = Must(Follow(loop, {.discount = 1}, many, std::move(hurried)));
  EXPECT_EQ(some.episodes, done);
  EXPECT_EQ(some.mean, -1000);

  Control brief;
  brief.time_limit = 0.01;
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Follow(loop, {.discount = 1}, {.max_steps = kMaxEpisodeSteps}, std::move(brief)).status()));
}

}  // namespace
}  // namespace bellman::samples

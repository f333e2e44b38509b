// The modelling rules, uploads, criteria and policies.

#include <gmock/gmock.h>

#include <cmath>

#include "server/base/control.h"
#include "server/model/limits.h"
#include "server/model/summary.h"
#include "tests/unit/model/samples/samples.h"

namespace bellman::samples {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Words = std::vector<uint32_t>;
using Numbers = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

absl::StatusOr<Model> Named(std::vector<Transition> transitions,
                            std::vector<NamedState> states = {}, Criterion criterion = {}) {
  return BuildModel({std::move(criterion), std::move(transitions), std::move(states)});
}

absl::StatusOr<Model> Coin(double heads, double tails, bool normalize = false) {
  return BuildModel({.transitions = {{"a", "toss", "b", heads}, {"a", "toss", "c", tails}},
                     .normalize = normalize});
}

template <typename... Chunk>
absl::StatusOr<Model> Send(UploadHeader header, const Chunk&... chunks) {
  absl::StatusOr<ModelBuilder> builder = ModelBuilder::Start(std::move(header));
  if (!builder.ok()) return builder.status();
  (builder->Add(chunks).IgnoreError(), ...);
  return builder->Finish();
}

TEST(Rules, ActionsDifferByStateAndAStateWithNoneIsTerminal) {
  const Model model =
      Must(Named({{"a", "go", "b", 1, 2}, {"b", "quit", "c", 1}, {"a", "jump", "d", 1}},
                 {{.name = "d", .terminal_value = 10}}));
  EXPECT_EQ(Describe(model, "a"), "go(2): b 1; jump(0): d 1");
  EXPECT_EQ(Describe(model, "b"), "quit(0): c 1");
  EXPECT_EQ(Describe(model, "c"), "terminal 0");
  EXPECT_EQ(Describe(model, "d"), "terminal 10");
  const ModelSummary summary = Summarize(model);
  EXPECT_EQ(summary.state_count, 4);
  EXPECT_EQ(summary.choice_count, 3);
  EXPECT_EQ(summary.transition_count, 3);
  EXPECT_THAT(summary.terminal_states, ElementsAre("d", "c"));
}

TEST(Rules, RewardsOfStateChoiceAndOutcomeAdd) {
  const Model model = Must(Send({.state_count = 2},
                                ChoiceChunk{.choice_counts = Words{1, 0},
                                            .outcome_counts = Words{2},
                                            .choice_rewards = Numbers{10},
                                            .next_states = Words{0, 1},
                                            .probabilities = Numbers{0.25, 0.75},
                                            .outcome_rewards = Numbers{4, 8}},
                                StateChunk{.rewards = {Words{0}, Numbers{100}}}));
  EXPECT_EQ(Describe(model, 0), "0(117): 0 0.25 pays 114, 1 0.75 pays 118");
}

TEST(Rules, ARewardThatCancelsIsExactlyZeroAndASmallOneIsNot) {
  const auto expected = [](double last) {
    const Model model =
        Must(Named({{"a", "x", "a", 0.1, 7}, {"a", "x", "a", 0.2, 7}, {"a", "x", "a", 0.7, last}}));
    return model.mdp().choices(0).reward(0);
  };
  EXPECT_EQ(expected(-3), 0);
  EXPECT_NEAR(expected(-3 + 1e-12), 0.7e-12, 1e-15);
  EXPECT_EQ(Must(Named({{"a", "x", "a", 1, 1e-300}})).mdp().choices(0).reward(0), 1e-300);
}

TEST(Rules, ATerminatedOutcomeEndsWhateverItsNextStateOffers) {
  const Model model = Must(Named({{"a", "go", "a", 0.5, 1}, {"a", "go", "a", 0.5, 5, true}}));
  EXPECT_EQ(Describe(model, "a"), "go(3): a 0.5 pays 1, a 0.5 pays 5 ends");
}

TEST(Rules, RepeatedNextStatesAddUpAndAZeroIsNoEdge) {
  const Model model =
      Must(Named({{"a", "go", "b", 0.25, 4}, {"a", "go", "c", 0, 99}, {"a", "go", "b", 0.75, 8}}));
  EXPECT_EQ(Describe(model, "a"), "go(7): b 0.25 pays 4, b 0.75 pays 8");
  EXPECT_EQ(Summarize(model).transition_count, 2);
}

TEST(Rules, AnInfinitePenaltyMakesAChoiceUnavailable) {
  for (const bool minimize : {false, true}) {
    const double penalty = minimize ? kInfinity : -kInfinity;
    const Criterion criterion{.discount = 0.5, .minimize = minimize};
    const Model model =
        Must(Named({{"a", "no", "b", 0.3, penalty}, {"a", "yes", "b", 1, 1}}, {}, criterion));
    EXPECT_EQ(Describe(model, "a"), "yes(1): b 1");
    EXPECT_EQ(model.Position(0, 0), 1);
    EXPECT_EQ(Summarize(model).unavailable_choice_count, 1);
    EXPECT_THAT(Message(ResolveCriterion(model, {.minimize = !minimize})),
                HasSubstr("unavailable"));
    EXPECT_THAT(Message(Named({{"a", "no", "b", 1, -penalty}}, {}, criterion)),
                HasSubstr("would mark the choice as unavailable"));
    EXPECT_THAT(Message(Named({{"a", "no", "b", 1, penalty}}, {}, criterion)),
                HasSubstr("state \"a\": all of its choices are unavailable"));
  }
}

TEST(Rules, RowsNearOneAreRescaledAndCounted) {
  for (const double tails : {0.498, 0.502, 0.500001}) {
    const Model model = Must(Coin(0.5, tails));
    EXPECT_DOUBLE_EQ(model.mdp().choices(0).row(0).probability[0], 0.5 / (0.5 + tails));
    EXPECT_EQ(Summarize(model).rescaled_row_count, 1);
  }
  EXPECT_EQ(Summarize(Must(Coin(0.33333333333333, 0.66666666666666))).rescaled_row_count, 0);
}

TEST(Rules, OtherRowsAreRefusedUnlessNormalized) {
  EXPECT_THAT(Message(Coin(0.5, 0.4979)),
              HasSubstr("state \"a\", action \"toss\": the probabilities sum to 0.9979"));
  EXPECT_THAT(Message(Coin(0.5, 0.5021)), HasSubstr("sum to 1.0021"));
  EXPECT_EQ(Describe(Must(Coin(3, 1, true)), "a"), "toss(0): b 0.75, c 0.25");
  EXPECT_THAT(Message(Coin(0, 0, true)), HasSubstr("sum to 0"));
}

TEST(Rules, NumbersThatAreNoneAreRefused) {
  EXPECT_THAT(Message(Coin(kNan, 1, true)), HasSubstr("the probability is NaN"));
  EXPECT_THAT(Message(Coin(kInfinity, 1, true)), HasSubstr("the probability is infinite"));
  EXPECT_THAT(Message(Coin(-0.5, 1.5)), HasSubstr("the probability -0.5 is negative"));
  EXPECT_THAT(Message(Named({{"a", "x", "b", 1, kNan}})), HasSubstr("the reward is NaN"));
  EXPECT_THAT(Message(Named({}, {{.name = "a", .terminal_value = kNan}})), HasSubstr("is NaN"));
  EXPECT_EQ(Message(Named({{"a", "x", "b", 1, 1e100}})), "ok");
  EXPECT_THAT(Message(Named({{"a", "x", "b", 1, -1.1e100}})), HasSubstr("beyond the limit"));
}

TEST(Rules, NamesAreText) {
  const Model model = Must(Named({{"2", "x", "02", 1}, {"02", "x", "NA", 1}}));
  EXPECT_THAT(Describe(model), ElementsAre("x(0): 02 1", "x(0): NA 1", "terminal 0"));
  EXPECT_THAT(Message(model.FindState("002")), HasSubstr("no state \"002\""));
  const Model numbered = Must(Upload({.states = {{}, {}, {}}}));
  EXPECT_EQ(Must(numbered.FindState("2")), 2);
  EXPECT_FALSE(numbered.FindState("02").ok());
  EXPECT_FALSE(numbered.FindState("3").ok());
  EXPECT_EQ(Message(Named({{std::string(1024, 'n'), "x", "b", 1}})), "ok");
  EXPECT_THAT(Message(Named({{std::string(1025, 'n'), "x", "b", 1}})), HasSubstr("limit of 1024"));
}

TEST(Rules, ASlipOfLetterCaseIsNoNewTerminalState) {
  const std::vector<Transition> slip = {{"Low", "x", "low", 1}};
  EXPECT_THAT(Message(Named(slip)), HasSubstr("only in letter case"));
  EXPECT_EQ(Message(Named(slip, {{.name = "low"}})), "ok");
  EXPECT_EQ(Message(Named({{"A", "x", "a", 1}, {"a", "x", "A", 1}})), "ok");
}

TEST(Rules, StatesCarryLabelsAndAStart) {
  const std::vector<Transition> moves = {{"a", "x", "b", 1}};
  const Model model =
      Must(Named(moves, {{.name = "a", .start_probability = 0.25, .labels = {"home"}},
                         {.name = "b", .start_probability = 0.75}}));
  EXPECT_THAT(Must(model.LabelledStates("home")), ElementsAre(0));
  EXPECT_THAT(Must(model.LabelledStates("terminal")), ElementsAre(1));
  EXPECT_THAT(Message(model.LabelledStates("away")), HasSubstr("it has \"home\", \"terminal\""));
  EXPECT_EQ(model.start()[1].probability, 0.75);
  EXPECT_THAT(Message(Named(moves, {{.name = "a", .start_probability = 0.9}})),
              HasSubstr("start probabilities sum to 0.9"));
  EXPECT_THAT(Message(Named(moves, {{.name = "a", .terminal_value = 1}})),
              HasSubstr("has actions"));
  EXPECT_THAT(Message(Named(moves, {{.name = "b", .reward = 1}})), HasSubstr("never be paid"));
}

TEST(Uploads, ListTheFirstTwentyFaultsByLineAndCountTheRest) {
  Words states;
  Words lines;
  for (uint32_t i = 0; i < 25; ++i) {
    states.push_back(24 - i);
    lines.push_back(i + 2);
  }
  const std::string message = Message(
      Send({.state_count = 25, .source = "m.csv"}, TableChunk{.states = states,
                                                              .next_states = states,
                                                              .probabilities = Numbers(25, 0.5),
                                                              .lines = lines}));
  EXPECT_THAT(message, HasSubstr("25 faults:\nm.csv:2: state \"24\", action \"0\": the prob"));
  EXPECT_THAT(message, HasSubstr("m.csv:21: "));
  EXPECT_THAT(message, testing::Not(HasSubstr("m.csv:22: ")));
  EXPECT_THAT(message, testing::EndsWith("and 5 more"));
}

TEST(Uploads, OfTheWrongShapeAreRefused) {
  const Words one = {1};
  const Numbers sure = {1};
  const auto rows = [&](const Words& next, const Numbers& chances) {
    return ChoiceChunk{one, one, {}, {}, {}, next, chances};
  };
  EXPECT_EQ(Message(Send({.state_count = 1}, rows({0}, sure))), "ok");
  EXPECT_THAT(Message(Send({.state_count = 1}, rows({1}, sure))), HasSubstr("next state is 1"));
  EXPECT_THAT(Message(Send({.state_count = 2}, rows({0}, sure))), HasSubstr("2 were announced"));
  EXPECT_THAT(Message(Send({.state_count = 1}, rows({}, {}))), HasSubstr("0 outcomes"));
  EXPECT_THAT(Message(Send({.state_count = 1}, rows({0, 0}, sure))), HasSubstr("has 1 entries"));
  EXPECT_THAT(Message(Send({.state_count = 1}, rows({0, 0}, {0.5, 0.5}))),
              HasSubstr("2 outcomes were sent"));
  EXPECT_THAT(Message(Send({.state_count = 1}, rows({0}, sure), TableChunk{})),
              HasSubstr("not as both"));
  EXPECT_THAT(Message(Send({.state_count = 1}, ChoiceChunk{one, Words{0}})),
              HasSubstr("no outcomes"));
  EXPECT_THAT(Message(Send({.state_count = 2}, NameChunk{{"a"}})), HasSubstr("name every state"));
  EXPECT_THAT(Message(Send({}, NameChunk{{"a", "a"}})), HasSubstr("both named"));
  EXPECT_THAT(Message(Send({})), HasSubstr("no states"));
}

TEST(Uploads, PastALimitAreRefusedAtTheHeader) {
  EXPECT_TRUE(ModelBuilder::Start({.state_count = kMaxStates, .choice_count = kMaxChoices}).ok());
  for (const UploadHeader& header :
       {UploadHeader{.state_count = kMaxStates + 1}, UploadHeader{.choice_count = kMaxChoices + 1},
        UploadHeader{.outcome_count = kMaxOutcomes + 1}}) {
    EXPECT_TRUE(absl::IsResourceExhausted(ModelBuilder::Start(header).status()));
  }
}

TEST(Uploads, AskForAllTheMemoryThatTheyKeep) {
  std::mt19937 random(1);
  const Table table = RandomTable(random, 5000);
  uint64_t granted = 0;
  const Model model =
      Must(Upload(table, {}, 1000, [&](uint64_t bytes) { return (granted += bytes) > 0; }));
  EXPECT_GE(granted, model.MemoryBytes());
  granted = 0;
  const auto half = [&](uint64_t bytes) { return (granted += bytes) < model.MemoryBytes() / 2; };
  EXPECT_TRUE(absl::IsResourceExhausted(Upload(table, {}, 1000, half).status()));
}

TEST(Uploads, GiveTheSameModelHoweverTheyAreCutOrOrdered) {
  std::mt19937 random(2);
  Table table = RandomTable(random, 2500);
  table.terminal_values.clear();
  const std::vector<std::string> whole = Describe(Must(Upload(table)));
  for (const size_t chunk : {1, 3, 1000})
    EXPECT_EQ(Describe(Must(Upload(table, {}, chunk))), whole);

  ModelBuilder builder = Must(ModelBuilder::Start({.state_count = 2500}));
  for (uint32_t action = 0; action < 4; ++action) {
    for (size_t entry = 0; entry < 4; ++entry) {
      for (StateId state = 2500; state-- > 0;) {
        if (!table.states[state].contains(action) || table.states[state][action].size() <= entry)
          continue;
        const auto& [next, chance, reward, ends] = table.states[state][action][entry];
        ASSERT_TRUE(
            builder
                .Add(TableChunk{
                    {&state, 1}, {&action, 1}, {&next, 1}, {&chance, 1}, {&reward, 1}, {&ends, 1}})
                .ok());
      }
    }
  }
  EXPECT_EQ(Describe(Must(builder.Finish())), whole);
}

// 3000 states with four actions of 16 outcomes, among which only `distinct` rows differ.
Table Repeating(uint32_t distinct) {
  Table table;
  table.states.resize(3000);
  for (uint32_t choice = 0; choice < 12'000; ++choice) {
    const uint32_t row = choice % distinct;
    for (uint32_t i = 0; i < 16; ++i) {
      table.states[choice / 4][choice % 4].push_back(
          {(row + i * (1 + row / 3000)) % 3000, 1.0 / 16, 1});
    }
  }
  return table;
}

TEST(Storage, TakesTwelveBytesATransitionAndFarLessWhereRowsRepeat) {
  constexpr double kTransitions = 12'000 * 16;
  EXPECT_LE(Must(Upload(Repeating(12'000))).MemoryBytes(),
            12 * kTransitions + 16 * 12'000 + 8 * 3000);
  const Table table = Repeating(50);
  const Model model = Must(Upload(table, {}, 777));
  EXPECT_LE(model.MemoryBytes(), kTransitions);
  EXPECT_EQ(Summarize(model).transition_count, kTransitions);
  for (StateId state = 0; state < 3000; ++state) {
    for (const auto& [action, outcomes] : table.states[state]) {
      const Row row = model.mdp().choices(state).row(action);
      ASSERT_EQ(row.size, 16);
      ASSERT_EQ(row.next[15], outcomes[15].next);
    }
  }
}

TEST(Storage, FindsAFaultAmongRepeatedRows) {
  Table table = Repeating(50);
  table.states[2999][3][7].probability = 0.5;
  table.states[2998][0][7].next = 3000;
  const std::string message = Message(Upload(table));
  EXPECT_THAT(message, HasSubstr("state \"2999\", action \"3\": the probabilities sum to 1.4375"));
  EXPECT_THAT(message, HasSubstr("state \"2998\", action \"0\": the next state is 3000"));
}

TEST(Criteria, TheRequestOverridesTheModel) {
  const std::vector<Transition> moves = {{"a", "x", "b", 1}};
  const Model plain = Must(Named(moves));
  EXPECT_THAT(Message(ResolveCriterion(plain, {})), HasSubstr("has no discount"));
  EXPECT_EQ(Must(ResolveCriterion(plain, {.horizon = 3})).discount, 1);
  const Model costs = Must(Named(moves, {}, {.discount = 0.9, .minimize = true}));
  EXPECT_EQ(Must(ResolveCriterion(costs, {})), (Criterion{.discount = 0.9, .minimize = true}));
  EXPECT_EQ(Must(ResolveCriterion(costs, {.discount = 0})).discount, 0);
  EXPECT_EQ(Must(ResolveCriterion(costs, {.horizon = 3})).discount, 0.9);
  EXPECT_EQ(Must(ResolveCriterion(costs, {.average = true})).discount, 1);
  EXPECT_EQ(Must(ResolveCriterion(costs, {.until = "terminal"})).minimize, true);
  EXPECT_EQ(Must(ResolveCriterion(costs, {.reach = "terminal"})).minimize, false);
  const Model average = Must(Named(moves, {}, {.average = true}));
  EXPECT_FALSE(Must(ResolveCriterion(average, {.discount = 0.5})).average);
}

TEST(Criteria, ThatMakeNoSenseAreRefused) {
  const Model model = Must(Named({{"a", "x", "b", 1}}, {}, {.discount = 1}));
  const auto ask = [&](const Criterion& criterion) {
    return Message(ResolveCriterion(model, criterion));
  };
  for (const double discount : {-1e-9, std::nextafter(1.0, 2.0), kNan}) {
    EXPECT_THAT(ask({.discount = discount}), HasSubstr("must be from 0 to 1"));
  }
  EXPECT_EQ(ask({.horizon = kMaxHorizon}), "ok");
  EXPECT_THAT(ask({.horizon = kMaxHorizon + 1}), HasSubstr("the horizon is"));
  EXPECT_THAT(ask({.horizon = 0}), HasSubstr("the horizon is 0"));
  EXPECT_THAT(ask({.discount = 0.9, .average = true}), HasSubstr("average has no discount"));
  EXPECT_THAT(ask({.reach = "terminal", .until = "terminal"}), HasSubstr("ask one of them"));
  EXPECT_THAT(ask({.horizon = 2, .average = true}), HasSubstr("with a horizon"));
  EXPECT_THAT(ask({.reach = "home"}), HasSubstr("no label \"home\""));
  EXPECT_THAT(ask({.final_values = {1, 2}}), HasSubstr("need a horizon"));
  EXPECT_THAT(ask({.horizon = 2, .final_values = {1}}), HasSubstr("has 1 entries"));
  EXPECT_THAT(ask({.horizon = 2, .final_values = {1, kNan}}), HasSubstr("NaN"));
}

Model Crossroads() {
  return Must(Named({{"a", "shut", "b", 1, -kInfinity},
                     {"a", "left", "b", 1},
                     {"a", "right", "c", 1},
                     {"b", "on", "c", 1}}));
}

TEST(Policies, ComeByNameNumberOrPosition) {
  const Model model = Crossroads();
  const std::vector<int32_t> positions = {2, 0, -1};
  EXPECT_THAT(Must(ResolvePolicy(model, {.entries = {{"a", "right"}}})).choice,
              ElementsAre(1, 0, -1));
  EXPECT_THAT(Must(ResolvePolicy(model, {.positions = positions})).choice, ElementsAre(1, 0, -1));
  EXPECT_THAT(Must(ResolvePolicy(model, {.states = Words{0}, .actions = Words{2}})).choice,
              ElementsAre(1, 0, -1));
  const Policy mixed = Must(ResolvePolicy(
      model, {.entries = {{"a", "right", 0.25}, {"a", "left", 0.25}, {"a", "right", 0.5}}}));
  EXPECT_THAT(mixed.choice, ElementsAre(1, 0, -1));
  EXPECT_THAT(mixed.share_begin, ElementsAre(0, 2, 3, 3));
  EXPECT_EQ(mixed.shares[1].probability, 0.75);
}

TEST(Policies, ThatDoNotFitAreRefusedByLine) {
  const Model model = Crossroads();
  const auto read = [&](std::vector<PolicyEntry> entries) {
    return Message(ResolvePolicy(model, {.entries = std::move(entries), .source = "p.csv"}));
  };
  EXPECT_THAT(read({}), HasSubstr("a policy is needed"));
  EXPECT_THAT(read({{"b", "on"}}), HasSubstr("does not say which to take"));
  EXPECT_THAT(read({{"a", "shut", {}, 7}}),
              HasSubstr("p.csv:7: state \"a\", action \"shut\": the action is unavailable"));
  EXPECT_THAT(read({{"a", "on"}}), HasSubstr("no such action"));
  EXPECT_THAT(read({{"z", "on"}}), HasSubstr("no state \"z\""));
  EXPECT_THAT(read({{"a", "left"}, {"a", "right"}}), HasSubstr("sum to 2"));
  EXPECT_EQ(read({{"a", "left", 0.5}, {"a", "right", 0.499}}), "ok");
  EXPECT_THAT(read({{"a", "left", 0.5}, {"a", "right", 0.497}}), HasSubstr("sum to 0.997"));
}

TEST(Grids, MovesSlipSidewaysAndStayPutAtWalls) {
  const Model model = GridModel(RobotGrid(), 1);
  EXPECT_EQ(Describe(model, "2,1"),
            "up(-0.04): 2 0.8, 7 0.1, 6 0.1; right(-0.04): 7 0.8, 10 0.1, 2 0.1; "
            "down(-0.04): 10 0.8, 6 0.1, 7 0.1; left(-0.04): 6 0.8, 2 0.1, 10 0.1");
  EXPECT_THAT(Describe(model, 0), HasSubstr("up(-0.04): 0 0.9, 1 0.1;"));
  EXPECT_EQ(Describe(model, "5"), "wall");
  EXPECT_EQ(Describe(model, "3,1"), "terminal -1");
  EXPECT_EQ(Must(model.FindState("(1,2)")), 9);
  EXPECT_FALSE(model.FindState("4,0").ok());
  EXPECT_THAT(Must(model.LabelledStates("terminal")), ElementsAre(3, 7));
  EXPECT_EQ(model.start().front().state, 8);
  EXPECT_EQ(model.FindAction("<"), 3);
  EXPECT_EQ(model.CurrentGrid(), RobotGrid());
}

TEST(Grids, ArrivalRewardsArePaidByOutcome) {
  EXPECT_THAT(Describe(GridModel(SlipperyGrid(), 0.9), 5),
              HasSubstr("up(-2.9): 1 0.8 pays -1, 6 0.1 pays -20, 4 0.1 pays -1;"));
}

TEST(Grids, DiagonalsCostMoreAndCutNoCorners) {
  const Model model =
      GridModel({.rows = {"...", "..#", "..."}, .step_reward = -1, .diagonals = true}, 1);
  EXPECT_THAT(Describe(model, 4), HasSubstr("up-right(-1.41421356237): 4 1;"));
  EXPECT_THAT(Describe(model, 4), HasSubstr("up-left(-1.41421356237): 0 1"));
}

TEST(Grids, WaterIsEnteredOnlyFromWater) {
  const Model model = GridModel({.rows = {".WW"}, .legend = {{"W", {.water = true}}}}, 1);
  EXPECT_THAT(Describe(model, 0), HasSubstr("right(0): 0 1"));
  EXPECT_EQ(Describe(model, 1), "up(0): 1 1; right(0): 2 1; down(0): 1 1; left(0): 0 1");
}

TEST(Grids, BadPicturesAreRefused) {
  const auto build = [](const Grid& grid) { return Message(BuildModel({.grid = grid})); };
  EXPECT_THAT(build({}), HasSubstr("no cells"));
  EXPECT_THAT(build({.rows = {"..", "."}}), HasSubstr("row 1 of the grid has 1 cells"));
  EXPECT_THAT(build({.rows = {"..", ".x"}}), HasSubstr("the cell 1,1 is \"x\""));
  EXPECT_THAT(build({.rows = {"##"}}), HasSubstr("nothing but walls"));
  EXPECT_THAT(build({.rows = {".."}, .cells = {{2, {}}}}), HasSubstr("no cell 2"));
  EXPECT_EQ(build({.rows = {".."}, .slip = 1}), "ok");
  EXPECT_THAT(build({.rows = {".."}, .slip = 1.01}), HasSubstr("the slip is 1.01"));
}

}  // namespace
}  // namespace bellman::samples

#include "server/model/edit.h"

#include <gmock/gmock.h>

#include <cmath>
#include <deque>
#include <set>

#include "server/model/summary.h"
#include "server/solve/solve.h"
#include "tests/unit/model/samples/samples.h"

namespace bellman::samples {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Numbers = std::vector<double>;

Model Machine() {
  return Must(BuildModel({.criterion = {.discount = 0.9},
                          .transitions = {{"ok", "run", "ok", 0.5, 2},
                                          {"ok", "run", "worn", 0.5, 4},
                                          {"ok", "sell", "sold", 1, 5},
                                          {"worn", "run", "worn", 1, -kInfinity},
                                          {"worn", "fix", "ok", 1, -3}}}));
}

Model Edited(const Model& model, const ModelEdit& edit) { return Must(ApplyEdit(model, edit)); }

TEST(Edits, SetAddAndRemoveChoices) {
  const Model before = Machine();
  const Model after = Edited(before, {.set_choices = {{"ok", "run", "worn", 1, 7},
                                                      {"worn", "scrap", "sold", 0.999, 1, true}},
                                      .remove_choices = {{"ok", "sell"}}});
  EXPECT_THAT(Describe(after),
              ElementsAre("run(7): worn 1", "fix(-3): ok 1; scrap(1): sold 1 ends", "terminal 0"));
  EXPECT_EQ(Summarize(after).rescaled_row_count, 1);
  EXPECT_EQ(Describe(before), Describe(Machine()));
  EXPECT_FALSE(before.FindAction("scrap"));
}

TEST(Edits, AChoiceThatComesBackTakesItsOldPosition) {
  const Model removed = Edited(Machine(), {.remove_choices = {{"ok", "run"}}});
  EXPECT_EQ(removed.Position(0, 0), 0);
  const Model back = Edited(
      removed, {.set_choices = {{"ok", "run", "ok", 0.5, 2}, {"ok", "run", "worn", 0.5, 4}}});
  EXPECT_EQ(Describe(back), Describe(Machine()));
}

TEST(Edits, NewRewardsKeepTheMoves) {
  const Model before = Machine();
  const Numbers rewards = {1, 2, -kInfinity, 3};
  const Model after = Edited(before, {.set_rewards = {{"ok", "sell", 9}}, .all_rewards = rewards});
  EXPECT_THAT(Describe(after), ElementsAre("run(1): ok 0.5, worn 0.5; sell(9): sold 1",
                                           "fix(3): ok 1", "terminal 0"));
  EXPECT_EQ(after.mdp().blocks()[0].moves, before.mdp().blocks()[0].moves);
  EXPECT_EQ(Summarize(after).terminal_count, 1);
}

TEST(Edits, AStateThatLosesItsLastActionIsADeadEnd) {
  for (const ModelEdit& edit : {ModelEdit{.remove_choices = {{"worn", "fix"}}},
                                ModelEdit{.set_rewards = {{"worn", "fix", -kInfinity}}}}) {
    const Model dead = Edited(Machine(), edit);
    EXPECT_EQ(Describe(dead, "worn"), "dead end");
    EXPECT_THAT(Must(dead.LabelledStates("terminal")), ElementsAre(2));
    EXPECT_THAT(Summarize(dead).terminal_states, ElementsAre("sold"));
    Control control;
    const Solution solution = Must(Solve(dead, Must(ResolveCriterion(dead, {})), {}, control));
    EXPECT_THAT(solution.values, ElementsAre(testing::DoubleNear(5, 1e-6), -kInfinity, 0));
    EXPECT_EQ(Describe(Edited(dead, {.remove_choices = {{"ok", "run"}}}), "worn"), "dead end");
    EXPECT_EQ(Describe(Edited(dead, {.terminal_values = {{"worn", 0}}}), "worn"), "terminal 0");
  }
}

TEST(Edits, ARewardBringsBackWhatAPenaltyTookAway) {
  const Model shut = Edited(Machine(), {.set_rewards = {{"ok", "run", -kInfinity}}});
  EXPECT_EQ(Describe(shut, "ok"), "sell(5): sold 1");
  EXPECT_THAT(Describe(Edited(shut, {.set_rewards = {{"ok", "run", 1}}}), "ok"),
              HasSubstr("run(1): ok 0.5, worn 0.5;"));
  EXPECT_EQ(Describe(Edited(shut, {.all_rewards = Numbers{1, 2, 3, -kInfinity}}), "worn"),
            "run(3): worn 1");
  const Model junk = Edited(shut, {.set_choices = {{"worn", "run", "ok", 0.5, -kInfinity}}});
  EXPECT_THAT(Message(ApplyEdit(junk, {.set_rewards = {{"worn", "run", 1}}})),
              HasSubstr("without valid outcomes"));
}

TEST(Edits, TerminalValuesAndTheDiscount) {
  const Model model = Edited(Machine(), {.terminal_values = {{"sold", 4}}, .discount = 0});
  EXPECT_EQ(Describe(model, "sold"), "terminal 4");
  EXPECT_EQ(model.default_criterion().discount, 0);
  const Model revived = Edited(model, {.set_choices = {{"sold", "run", "ok", 1}}});
  EXPECT_EQ(Describe(revived, "sold"), "run(0): ok 1");
  EXPECT_EQ(Summarize(revived).terminal_count, 0);
}

TEST(Edits, AStatesRewardAppliesToChoicesThatAreSet) {
  const Model model =
      Must(BuildModel({.transitions = {{"a", "x", "a", 1, 1}}, .states = {{"a", 10}}}));
  EXPECT_EQ(Describe(Edited(model, {.set_choices = {{"a", "y", "a", 1, 2}},
                                    .set_rewards = {{"a", "x", 3}}}),
                     "a"),
            "x(3): a 1; y(12): a 1");
}

TEST(Edits, ThatAreWrongSayWhy) {
  const auto apply = [](const ModelEdit& edit) { return Message(ApplyEdit(Machine(), edit)); };
  EXPECT_THAT(apply({.set_choices = {{"ok", "run", "ok", 0.9}}}),
              HasSubstr("state \"ok\", action \"run\": the probabilities sum to 0.9"));
  EXPECT_THAT(apply({.set_choices = {{"ok", "run", "gone", 1}}}), HasSubstr("no state \"gone\""));
  EXPECT_THAT(apply({.remove_choices = {{"ok", "fix"}}}), HasSubstr("no such action"));
  EXPECT_THAT(apply({.remove_choices = {{"ok", "fly"}}}), HasSubstr("no action \"fly\""));
  EXPECT_THAT(apply({.set_choices = {{"ok", "run", "ok", 1}}, .remove_choices = {{"ok", "run"}}}),
              HasSubstr("both set and removed"));
  EXPECT_THAT(apply({.set_rewards = {{"ok", "run", 1}, {"ok", "run", 2}}}),
              HasSubstr("two rewards"));
  EXPECT_THAT(apply({.set_rewards = {{"ok", "run", std::nan("")}}}), HasSubstr("NaN"));
  EXPECT_THAT(apply({.all_rewards = Numbers{1, 2, 3}}),
              HasSubstr("has 4 choices, unavailable ones included"));
  EXPECT_THAT(apply({.all_rewards = Numbers{1, kInfinity, -kInfinity, 3}}),
              HasSubstr("action \"sell\": the reward is +inf"));
  EXPECT_THAT(apply({.terminal_values = {{"ok", 1}}}), HasSubstr("has actions"));
  EXPECT_THAT(apply({.discount = 1.5}), HasSubstr("the discount is 1.5"));
  EXPECT_THAT(apply({.block_cells = {"ok"}}), HasSubstr("not a grid"));
  EXPECT_TRUE(absl::IsResourceExhausted(
      ApplyEdit(Machine(), {.discount = 1}, [](uint64_t) { return false; }).status()));
}

TEST(GridEdits, ThatAreWrongSayWhy) {
  const auto apply = [](const ModelEdit& edit) {
    return Message(ApplyEdit(GridModel(RobotGrid(), 1), edit));
  };
  EXPECT_THAT(apply({.block_cells = {"9,9"}}), HasSubstr("no cell \"9,9\""));
  EXPECT_THAT(apply({.block_cells = {"1"}, .free_cells = {"1,0"}}),
              HasSubstr("both blocked and freed"));
  EXPECT_THAT(apply({.goal = "5"}), HasSubstr("a wall cannot be the goal"));
  EXPECT_EQ(apply({.free_cells = {"5"}, .goal = "5"}), "ok");
  EXPECT_THAT(apply({.slip = -0.1}), HasSubstr("the slip is -0.1"));
  EXPECT_THAT(apply({.terminal_values = {{"0", 1}}}), HasSubstr("has actions"));
  EXPECT_THAT(apply({.set_choices = {{"3", "up", "0", 1}}}), HasSubstr("has no moves"));
  EXPECT_THAT(apply({.set_choices = {{"0", "fly", "0", 1}}}), HasSubstr("no action \"fly\""));
  EXPECT_THAT(apply({.all_rewards = Numbers(36)}), HasSubstr("step_reward"));
  EXPECT_THAT(Message(ApplyEdit(GridModel({.rows = {".#"}}, 1), {.block_cells = {"0"}})),
              HasSubstr("nothing but walls"));
}

TEST(GridEdits, ShareAllThatTheyDoNotTouch) {
  const Model before = GridModel(
      {.rows = std::vector(128, std::string(128, '.')), .slip = 0.2, .step_reward = -1}, 0.9);
  const Model blocked = Edited(before, {.block_cells = {"60,60"}});
  const Model dearer = Edited(before, {.step_reward = -2});
  for (size_t block = 0; block < 16; ++block) {
    const Block& old = before.mdp().blocks()[block];
    EXPECT_EQ(blocked.mdp().blocks()[block].moves == old.moves, block != 7);
    EXPECT_EQ(blocked.mdp().blocks()[block].rewards == old.rewards, block != 7);
    EXPECT_EQ(dearer.mdp().blocks()[block].moves, old.moves);
  }
}

TEST(GridEdits, AFreedCellIsWhatItWas) {
  const Model before = GridModel(RobotGrid(), 1);
  const Model blocked = Edited(before, {.block_cells = {"7", "8"}});
  EXPECT_TRUE(blocked.start().empty());
  EXPECT_EQ(blocked.mdp().terminal_value(7), 0);
  const Model freed = Edited(blocked, {.free_cells = {"7", "8"}});
  EXPECT_EQ(Describe(freed), Describe(before));
  EXPECT_EQ(freed.start().size(), 1);
  const Model moved = Edited(before, {.goal = "7"});
  EXPECT_EQ(Describe(moved, 7), "terminal 1");
  EXPECT_THAT(Must(moved.LabelledStates("goal")), ElementsAre(7));
  EXPECT_EQ(Describe(Edited(moved, {.goal = "3"})), Describe(before));
}

TEST(GridEdits, ChangesToSingleChoicesOutlastOthers) {
  Model model = Edited(GridModel(RobotGrid(), 1), {.set_choices = {{"0", "up", "11", 1, 3}},
                                                   .remove_choices = {{"0", "down"}, {"0", "left"}},
                                                   .set_rewards = {{"0", "right", -kInfinity}}});
  model = Edited(model, {.slip = 0});
  EXPECT_EQ(Describe(model, 0), "up(3): 11 1");
  EXPECT_EQ(Describe(Edited(model, {.block_cells = {"11"}}), 0), "up(3): 0 1");
  EXPECT_EQ(Describe(Edited(model, {.set_rewards = {{"0", ">", 2}}}), 0),
            "up(3): 11 1; right(2): 1 1");
  model = Edited(model, {.remove_choices = {{"0", "up"}}});
  EXPECT_EQ(Describe(Edited(model, {.step_reward = -1}), 0), "dead end");
  EXPECT_THAT(Edited(model, {.block_cells = {"0"}}).dead_ends(), testing::IsEmpty());
  EXPECT_EQ(Describe(Edited(model, {.terminal_values = {{"0", 2}}}), 0), "terminal 2");
}

// Keeps the text that an edit's views refer to.
class Texts {
 public:
  std::string_view operator()(uint32_t number) {
    return texts_.emplace_back(std::to_string(number));
  }

 private:
  std::deque<std::string> texts_;
};

// Makes random edits, and follows them in a plain table.
class TableEditor {
 public:
  TableEditor(Table table, uint32_t seed) : table_(std::move(table)), random_(seed) {}

  ModelEdit Next() {
    ModelEdit edit;
    if (random_() % 4 == 0) {
      rewards_.clear();
      const bool penalties = random_() % 2 == 0;
      for (auto& choices : table_.states) {
        for (auto& [action, outcomes] : choices) rewards_.push_back(Pay(outcomes, penalties));
      }
      edit.all_rewards = rewards_;
    }
    std::set<StateId> states;
    for (int i = 0; i < 3; ++i) states.insert(random_() % table_.states.size());
    for (const StateId state : states) Change(state, edit);
    return edit;
  }

  // A new model cannot have dead ends, so they are terminal in it.
  void ExpectSameAsNew(const Model& edited) const {
    Table table = table_;
    std::vector<StateId> dead_ends;
    for (StateId state = 0; state < table.states.size(); ++state) {
      if (HasAvailable(state)) continue;
      table.states[state].clear();
      if (!table.terminal_values.contains(state)) dead_ends.push_back(state);
    }
    const Model fresh = Must(Upload(table));
    std::vector<std::string> expected = Describe(fresh);
    for (const StateId state : dead_ends) expected[state] = "dead end";
    ASSERT_EQ(Describe(edited), expected);
    EXPECT_EQ(Summarize(edited).transition_count, Summarize(fresh).transition_count);
    EXPECT_EQ(Summarize(edited).terminal_count + dead_ends.size(), Summarize(fresh).terminal_count);
  }

 private:
  double Pay(std::vector<Outcome>& outcomes, bool penalties) {
    const double reward =
        penalties && random_() % 4 == 0 ? -kInfinity : static_cast<double>(random_() % 5) - 3;
    for (Outcome& outcome : outcomes) outcome.reward = reward;
    return reward;
  }

  bool HasAvailable(StateId state) const {
    return std::ranges::any_of(table_.states[state], [](const auto& choice) {
      return std::isfinite(choice.second[0].reward);
    });
  }

  void Change(StateId state, ModelEdit& edit) {
    auto& choices = table_.states[state];
    const uint32_t action = random_() % 4;
    const uint32_t kind = random_() % 3;
    if (choices.empty() && kind == 0) {
      edit.terminal_values[text_(state)] = table_.terminal_values[state] =
          static_cast<double>(random_() % 3);
    } else if (!choices.contains(action) || kind == 0) {
      choices[action] = RandomOutcomes(random_, table_.states.size());
      table_.terminal_values.erase(state);
      for (const auto& [next, chance, reward, ends] : choices[action]) {
        edit.set_choices.push_back(
            {text_(state), text_(action), text_(next), chance, reward, ends});
      }
    } else if (kind == 1) {
      choices.erase(action);
      edit.remove_choices.push_back({text_(state), text_(action)});
    } else {
      edit.set_rewards.push_back({text_(state), text_(action), Pay(choices[action], true)});
    }
  }

  Table table_;
  std::mt19937 random_;
  Texts text_;
  Numbers rewards_;
};

// Solves each revision both from the one before and from nothing.
class Replanner {
 public:
  explicit Replanner(Criterion asked) : asked_(std::move(asked)) {}

  Numbers ExpectWarmEqualsCold(const Model& model) {
    const Criterion criterion = Must(ResolveCriterion(model, asked_));
    Control control;
    const Solution cold = Must(Solve(model, criterion, {}, control));
    Solution warm =
        !last_ ? cold : Must(Solve(model, criterion, {}, control, WarmStart{&*last_, &solution_}));
    EXPECT_TRUE(cold.converged && warm.converged);
    EXPECT_THAT(
        warm.values,
        testing::Pointwise(testing::DoubleNear(cold.error_bound + warm.error_bound), cold.values));
    const Solution earned = Must(Evaluate(model, criterion, {warm.choice}, {}, control));
    EXPECT_THAT(earned.values,
                testing::Pointwise(testing::DoubleNear(warm.policy_loss_bound + cold.error_bound +
                                                       earned.error_bound),
                                   cold.values));
    last_ = model;
    solution_ = std::move(warm);
    return solution_.values;
  }

 private:
  Criterion asked_;
  std::optional<Model> last_;
  Solution solution_;
};

void EditAtRandom(const Table& table, uint32_t seed, int edits, const Criterion& asked) {
  SCOPED_TRACE(seed);
  TableEditor editor(table, seed);
  Replanner replanner(asked);
  Model model = Must(Upload(table));
  for (int i = 0; i < edits && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(i);
    replanner.ExpectWarmEqualsCold(model);
    model = Edited(model, editor.Next());
    editor.ExpectSameAsNew(model);
  }
}

TEST(RandomEdits, GiveTheModelThatABuildWouldAndTheSameValuesWarmOrCold) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const Criterion asked =
        seed % 3 == 0 ? Criterion{.reach = "goal"} : Criterion{.discount = 0.95};
    EditAtRandom(RandomTable(random, seed == 1 ? 2100 : 2 + seed % 9), seed, 25, asked);
  }
}

TEST(RandomEdits, DoSoWhereRowsAreShared) {
  std::mt19937 random(3);
  Table table = RandomTable(random, 1400);
  for (StateId state = 0; state < 1400; ++state) {
    for (auto& [action, outcomes] : table.states[state]) {
      outcomes.clear();
      const double reward = action == table.states[state].begin()->first ? 1 : -kInfinity;
      for (uint32_t i = 0; i < 32; ++i)
        outcomes.push_back({(state + action) % 8 + 33 * i, 1.0 / 32, reward});
    }
  }
  ASSERT_NE(Must(Upload(table)).mdp().shared_rows(), nullptr);
  EditAtRandom(table, 3, 12, {.discount = 0.9});
}

// Makes a random change to a picture. Gives the edit that does the same, and the one that undoes
// it.
std::pair<ModelEdit, ModelEdit> ChangeGrid(Grid& grid, uint32_t& goal, std::mt19937& random,
                                           Texts& text) {
  const size_t width = grid.rows[0].size();
  const auto at = [&](uint32_t cell) -> char& { return grid.rows[cell / width][cell % width]; };
  const uint32_t cell = random() % (width * grid.rows.size());
  const uint32_t kind = random() % 10;
  if (at(cell) == '#') {
    at(cell) = '.';
    return {{.free_cells = {text(cell)}}, {.block_cells = {text(cell)}}};
  }
  if (cell == goal || kind == 0) {
    const double old = std::exchange(grid.slip, static_cast<double>(random() % 4) / 10);
    return {{.slip = grid.slip}, {.slip = old}};
  }
  if (kind == 1) {
    const double old = std::exchange(grid.step_reward, -1 - static_cast<double>(random() % 3));
    return {{.step_reward = grid.step_reward}, {.step_reward = old}};
  }
  if (kind == 2) {
    std::swap(at(cell), at(goal));
    return {{.goal = text(cell)}, {.goal = text(std::exchange(goal, cell))}};
  }
  at(cell) = '#';
  return {{.block_cells = {text(cell)}}, {.free_cells = {text(cell)}}};
}

TEST(RandomEdits, OfAGridAndTheirUndoingGiveTheModelThatItsPictureWould) {
  for (uint32_t seed = 0; seed < 20 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const size_t width = seed < 4 ? 47 : 5;
    Grid grid{.rows = std::vector(width - 1, std::string(width, '.')),
              .legend = {{"G", {.arrival_reward = 2, .terminal_value = 1, .label = "goal"}}},
              .slip = 0.2,
              .step_reward = -1,
              .diagonals = seed % 4 == 3};
    for (std::string& row : grid.rows) {
      for (char& cell : row) cell = random() % 4 == 0 ? '#' : '.';
    }
    uint32_t goal = 2 * width + 2;
    grid.rows[2][2] = 'G';
    const Model first = GridModel(grid, seed % 2 == 0 ? 1 : 0.99);
    Model model = first;
    Replanner replanner({});
    const Numbers values = replanner.ExpectWarmEqualsCold(model);
    Texts text;
    std::deque<ModelEdit> undoing;
    for (int i = 0; i < 12; ++i) {
      const auto [edit, undo] = ChangeGrid(grid, goal, random, text);
      undoing.push_front(undo);
      model = Edited(model, edit);
      ASSERT_EQ(Describe(model), Describe(GridModel(grid, 1)));
      replanner.ExpectWarmEqualsCold(model);
    }
    for (const ModelEdit& undo : undoing)
      replanner.ExpectWarmEqualsCold(model = Edited(model, undo));
    EXPECT_EQ(Describe(model), Describe(first));
    EXPECT_THAT(replanner.ExpectWarmEqualsCold(model),
                testing::Pointwise(testing::DoubleNear(2e-6), values));
  }
}

}  // namespace
}  // namespace bellman::samples

#include "server/rpc/edit_folder.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

#include "server/base/control.h"
#include "server/model/builder.h"
#include "server/model/summary.h"
#include "server/rpc/decode.h"

namespace bellman::rpc {
namespace {

constexpr uint32_t kStates = 6;

// Three by two, with two goals that differ.
Model SmallGrid() {
  const Grid grid{.rows = {"S.G", "H#."},
                  .legend = {{"G", {.terminal_value = 1, .label = "goal"}},
                             {"H", {.terminal_value = 5, .label = "goal"}}},
                  .slip = 0.25};
  return BuildModel({.criterion = {.discount = 0.5}, .grid = grid}).value();
}

// State 1 lists its actions out of their order, and 3, 4 and 5 are terminal.
Model SmallTable() {
  return BuildModel({.criterion = {.discount = 0.5},
                     .transitions = {{"0", "up", "1", 1, 1},
                                     {"0", "down", "2", 1, 2},
                                     {"1", "down", "3", 0.5, 3},
                                     {"1", "down", "4", 0.5, 4},
                                     {"1", "up", "5", 1, 5},
                                     {"2", "right", "0", 1, 6}}})
      .value();
}

// All that a solver, a simulation or a reader of results can see.
std::string Describe(const Model& model) {
  const Mdp& mdp = model.mdp();
  std::string text = fmt::format("discount {}\n", *model.default_criterion().discount);
  for (const StartShare& start : model.start()) text += fmt::format("start {}\n", start.state);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    text += fmt::format("state {}: wall {}, dead end {}, goal {}, worth {}\n", state,
                        model.IsWall(state), model.IsDeadEnd(state), model.HasLabel(state, "goal"),
                        mdp.terminal_value(state));
    const Choices choices = mdp.choices(state);
    for (uint32_t choice = 0; choice < choices.size(); ++choice) {
      const uint32_t action = model.Action(state, choice);
      text += fmt::format("  {} ({}) at {} pays {}:", model.ActionName(action), action,
                          model.Position(state, choice), choices.reward(choice));
      const Row row = choices.row(choice);
      for (uint32_t i = 0; i < row.size; ++i) {
        text += fmt::format(" {} with {}", row.next[i], row.probability[i]);
      }
      for (const double paid : model.OutcomeRewards(state, choice))
        text += fmt::format(" {}", paid);
      text += "\n";
    }
  }
  return text;
}

class RandomEdits {
 public:
  RandomEdits(bool grid, int seed) : grid_(grid), random_(seed) {}

  // Many are not valid.
  v1::ModelEdit Next(const Model& model) {
    v1::ModelEdit edit;
    do {
      grid_&& Below(2) == 0 ? AddGridChange(edit) : AddChange(model, edit);
    } while (Below(4) == 0);
    return edit;
  }

 private:
  uint32_t Below(uint32_t count) { return random_() % count; }
  double Reward() { return Below(3) == 0 ? -kInfinity : Below(100); }

  std::string State() {
    const uint32_t state = Below(kStates);
    return grid_ && Below(2) == 0 ? fmt::format("{},{}", state % 3, state / 3)
                                  : std::to_string(state);
  }

  template <typename Named>
  Named& Name(Named& named) {
    named.set_state(State());
    named.set_action(std::array{"up", "down", "right", "left", "^", ""}[Below(6)]);
    return named;
  }

  void AddGridChange(v1::ModelEdit& edit) {
    const uint32_t kind = Below(7);
    if (kind < 2) edit.add_block_cells(State());
    if (kind == 2 || kind == 3) edit.add_free_cells(State());
    if (kind == 4) edit.set_goal(State());
    if (kind == 5) edit.set_slip(Below(3) / 4.0);
    if (kind == 6) edit.set_step_reward(Below(9));
  }

  void AddChange(const Model& model, v1::ModelEdit& edit) {
    const uint32_t kind = Below(12);
    if (kind < 4) Name(*edit.add_set_rewards()).set_reward(Reward());
    if (kind == 4) Name(*edit.add_remove_choices());
    if (kind == 5) edit.set_discount(Below(8) / 8.0);
    if (kind == 6 || kind == 7) (*edit.mutable_terminal_values())[State()] = Below(9);
    if (kind == 8 || kind == 9) {
      v1::Transition outcome;
      Name(outcome).set_probability(0.5);
      for (int i = 0; i < 2; ++i) {
        outcome.set_next_state(State());
        outcome.set_reward(i == 0 ? Reward() : 1);
        *edit.add_set_choices() = outcome;
      }
    }
    if (kind >= 10 && edit.all_rewards().empty()) {
      const bool finite = Below(2) == 0;
      for (uint64_t i = model.mdp().choice_count() + Summarize(model).unavailable_choice_count;
           i > 0; --i) {
        edit.add_all_rewards(finite ? Below(100) : Reward());
      }
    }
  }

  bool grid_;
  std::mt19937 random_;
};

// Returns how many edits the folding saved.
size_t CheckFolding(const Model& first, bool grid, int seed) {
  RandomEdits random(grid, seed);
  Model model = first;
  std::vector<v1::ModelEdit> edits;
  while (std::ssize(edits) < 2 + (seed % 14)) {
    v1::ModelEdit edit = random.Next(model);
    if (auto edited = ApplyEdit(model, Decode(edit)); edited.ok()) {
      model = *edited;
      edits.push_back(std::move(edit));
    }
  }
  const auto history = [&] {
    std::string text = fmt::format("seed {}\n", seed);
    for (const v1::ModelEdit& edit : edits) text += edit.ShortDebugString() + "\n";
    return text;
  };

  EditFolder folder(model);
  for (const v1::ModelEdit& edit : edits) folder.Add(edit);
  const std::vector<v1::ModelEdit> folded = std::move(folder).Finish();
  Model replayed = first;
  for (const v1::ModelEdit& edit : folded) {
    const absl::StatusOr<Model> edited = ApplyEdit(replayed, Decode(edit));
    EXPECT_EQ(edited.status(), absl::OkStatus()) << history();
    replayed = edited.value_or(replayed);
  }
  // Further edits bring out what is hidden, such as the cell under a goal.
  for (int step = 0; step < 6 && !testing::Test::HasFailure(); ++step) {
    EXPECT_EQ(Describe(replayed), Describe(model)) << history();
    const v1::ModelEdit edit = random.Next(model);
    model = ApplyEdit(model, Decode(edit)).value_or(model);
    replayed = ApplyEdit(replayed, Decode(edit)).value_or(replayed);
  }
  return edits.size() - folded.size();
}

TEST(EditFolderTest, FoldedEditsGiveTheSameModel) {
  constexpr int kSeeds = 2000;
  for (const bool grid : {false, true}) {
    const Model first = grid ? SmallGrid() : SmallTable();
    size_t saved = 0;
    for (int seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
      saved += CheckFolding(first, grid, seed);
    }
    EXPECT_GT(saved, kSeeds);
  }
}

TEST(EditFolderTest, OnlyTheLastOfManyRewardVectorsIsKept) {
  const Model model = SmallTable();
  EditFolder folder(model);
  v1::ModelEdit edit;
  for (int round = 0; round < 50; ++round) {
    edit.clear_all_rewards();
    edit.mutable_all_rewards()->Resize(5, round);
    folder.Add(edit);
  }
  const std::vector<v1::ModelEdit> folded = std::move(folder).Finish();
  ASSERT_EQ(folded.size(), 1);
  EXPECT_EQ(folded[0].DebugString(), edit.DebugString());
}

}  // namespace
}  // namespace bellman::rpc

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>

#include "server/graph/submodels.h"
#include "server/linear/linear_solver.h"
#include "server/linear/multiply.h"
#include "server/linear/renumbering.h"
#include "server/linear/sliced_chain.h"
#include "server/model/mdp_writer.h"
#include "tests/unit/solve/reference/families.h"

namespace bellman {
namespace {

using Stage = LinearSolver::Stage;

// Whole numbers make every order of summing exact. Infinities lie wherever no row points.
TEST(RowProducts, AreExactAtEveryLengthAndReadNothingElse) {
  std::mt19937 random(1);
  Vector x(200, -kInfinity);
  for (size_t i = 1; i <= 100; ++i) x[i] = static_cast<double>(random() % 64);
  for (uint32_t longest = 1; longest <= 40; ++longest) {
    for (const bool runs : {false, true}) {
      for (const bool ragged : {false, true}) {
        Rows rows;
        std::vector<double> expected(50, 0.0);
        for (double& product : expected) {
          const uint32_t size = ragged ? 1 + (random() % longest) : longest;
          for (uint32_t i = 0; i < size; ++i) {
            rows.Add(runs ? 101 - size + i : 1 + (random() % 100), 1.0 + (random() % 8));
            product += rows.probability.back() * x[rows.next.back()];
          }
          rows.EndRow();
        }
        rows.Seal();
        std::vector<double> products(expected.size());
        MultiplyRows(rows, 0, rows.size(), x.data(), products.data());
        ASSERT_EQ(products, expected) << longest << (runs ? " in runs" : "");
      }
    }
  }
}

// Chances in sixteenths, and whole values, make single precision exact. The choices of a state are
// two adjacent pairs, three entries that pair in part, and four scattered ones, one of which ends.
Mdp Interpolated(StateId states) {
  return WriteMdp(states, [&](StateId state, ChoiceWriter& writer) {
    if (state % 7 == 3) return;
    const StateId near = (state * 5) % (states - 40);
    for (const std::vector<StateId>& row :
         {std::vector<StateId>{near, near + 1, near + 30, near + 31},
          {near + 9, states - 1, states},
          {near + 8, near, states, near + 4}}) {
      for (size_t i = 0; i < row.size(); ++i) {
        writer.Add(row[i], i == 0 ? (row.size() == 4 ? 7 : 11) / 16.0 : (i + 1.0) / 16);
      }
      writer.EndChoice(0);
    }
  });
}

// Rows of 1 to 64 entries, mostly short, in runs or scattered.
Mdp Uneven(StateId states, StateId stride) {
  return WriteMdp(states, [&](StateId state, ChoiceWriter& writer) {
    for (uint32_t choice = 0; choice < 3; ++choice) {
      const uint32_t size = 1U << std::countr_zero((state + choice) | 64);
      for (uint32_t i = 0; i < size; ++i)
        writer.Add(((7 * state) + (stride * i)) % (states + 1), 1.0 / size);
      writer.EndChoice(0);
    }
  });
}

TEST(SlicedChain, SweepsAsItsRowsDoAfterEveryChangeOfPolicy) {
  std::mt19937 random(4);
  for (const Mdp& mdp : {Interpolated(45), Interpolated(1024), Interpolated(2501), Uneven(2001, 1),
                         Uneven(2001, 5)}) {
    const StateId states = mdp.state_count();
    SlicedChain chain(mdp, 0.5);
    std::vector<float> paid(chain.vector_size(), 0);
    std::vector<float> before = paid;
    ChoiceVector choice(states, 0);
    for (const uint32_t choices : {1, 2, 2, 3, 1}) {
      std::vector<float> expected(paid.size(), 0);
      for (StateId state = 0; state < states; ++state) {
        paid[state] = static_cast<float>(random() % 64);
        before[state] = static_cast<float>(random() % 64);
        if (random() % 2 == 0) choice[state] = static_cast<int32_t>(random() % choices);
        if (mdp.terminal(state)) choice[state] = kNoChoice;
      }
      SlicedChain::Range range = {0, 0};
      for (StateId state = 0; state < states; ++state) {
        const Row row = mdp.terminal(state) ? Row{} : mdp.choices(state).row(choice[state]);
        double sum = paid[state];
        for (uint32_t i = 0; i < row.size; ++i)
          sum += 0.5 * row.probability[i] * before[row.next[i]];
        expected[state] = static_cast<float>(sum);
        range = {std::min(range.lowest, expected[state] - before[state]),
                 std::max(range.highest, expected[state] - before[state])};
      }
      chain.Follow(choice);
      std::vector<float> after(paid.size(), 0);
      SlicedChain::Range change{};
      chain.Sweep(paid.data(), before.data(), after.data(), &change);
      ASSERT_EQ(after, expected) << states;
      EXPECT_EQ(change.lowest, range.lowest);
      EXPECT_EQ(change.highest, range.highest);
    }
  }
}

TEST(SlicedChain, DeclinesRowsThatWouldBeMostlyPadding) {
  EXPECT_TRUE(SlicedChain::Bytes(Uneven(2001, 5)));
  EXPECT_FALSE(SlicedChain::Bytes(WriteMdp(512, [](StateId state, ChoiceWriter& writer) {
    const StateId size = state == 0 ? 256 : 1;
    for (StateId i = 0; i < size; ++i) writer.Add(2 * i, 1.0 / size);
    writer.EndChoice(0);
  })));
}

// The states take turns at `count` shared rows of 32 scattered entries.
Mdp Sharing(uint32_t count) {
  auto rows = std::make_shared<Rows>();
  for (uint32_t row = 0; row < count; ++row) {
    for (StateId i = 0; i < 32; ++i) rows->Add((row % 32) + (32 * i), 1.0 / 32);
    rows->EndRow();
  }
  rows->Seal();
  auto moves = std::make_shared<BlockMoves>();
  for (StateId state = 0; state < kBlockStates; ++state) {
    moves->shared_row.push_back(state % count);
    moves->choice_begin.push_back(state + 1);
  }
  moves->rows.Seal();
  return {
      {{moves, std::make_shared<BlockRewards>(Buffer<double>(kBlockStates, 0))}}, rows, nullptr};
}

TEST(SlicedChain, DeclinesToCopyARowForEachOfTheManyStatesThatShareIt) {
  EXPECT_TRUE(SlicedChain::Bytes(Sharing(kBlockStates)));
  EXPECT_FALSE(SlicedChain::Bytes(Sharing(32)));
}

LinearSystem FirstPolicySystem(const samples::Table& table, double discount) {
  const Mdp mdp = samples::Must(samples::Upload(table)).mdp();
  ChoiceVector first;
  for (const auto& choices : table.states) first.push_back(choices.empty() ? kNoChoice : 0);
  return ChainSystem(PolicyChain(mdp, first), discount);
}

Vector Times(const LinearSystem& system, const Vector& x) {
  Vector product(x.size());
  for (uint32_t row = 0; row < system.size(); ++row) {
    product[row] = system.Diagonal(row) * x[row];
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      product[row] -= system.weight[at] * x[system.column[at]];
    }
  }
  return product;
}

TEST(LinearSolver, RecoversAKnownSolutionFromEveryStage) {
  std::mt19937 random(2);
  for (const samples::Table& table :
       {reference::Diffusion(random, 8), reference::Diffusion(random, 40),
        reference::Floor(random, 40), reference::Scattered(random, 500)}) {
    const LinearSystem system = FirstPolicySystem(table, 0.999);
    Vector known(system.size());
    for (double& value : known) value = static_cast<double>(random() % 100);
    for (const Stage stage : {Stage::kMultigrid, Stage::kSparseLu}) {
      const Control control;
      LinearSolver solver(control, stage, stage);
      const std::optional<Vector> x = solver.Solve(system, Times(system, known), 1e-10);
      ASSERT_TRUE(x) << solver.method();
      EXPECT_THAT(*x, testing::Pointwise(testing::DoubleNear(1e-6), known)) << solver.method();
    }
  }
}

TEST(LinearSolver, RecoversAKnownSolutionOfALargeSystemInAnyNumbering) {
  std::mt19937 random(5);
  const samples::Table table = reference::Diffusion(random, 190);
  const std::vector<StateId> image = reference::RandomNumbering(random, table.states.size());
  for (const bool shuffled : {false, true}) {
    const LinearSystem system =
        FirstPolicySystem(shuffled ? reference::Renumbered(table, image) : table, 0.999);
    EXPECT_EQ(LocalOrder(system).size(), shuffled ? system.size() : 0);
    Vector known(system.size());
    for (double& value : known) value = static_cast<double>(random() % 100);
    const Control control;
    const std::optional<Vector> x = LinearSolver(control, Stage::kMultigrid, Stage::kMultigrid)
                                        .Solve(system, Times(system, known), 1e-10);
    ASSERT_TRUE(x);
    EXPECT_THAT(*x, testing::Pointwise(testing::DoubleNear(1e-6), known));
  }
  EXPECT_TRUE(LocalOrder(FirstPolicySystem(reference::Scattered(random, 5000), 0.9)).empty());
}

TEST(LinearSolver, GivesNothingForASingularSystemOrWithoutMemory) {
  std::mt19937 random(3);
  samples::Table loop;
  loop.states = {{{0, {{1}}}}, {{0, {{0}}}}};
  Control control;
  for (const Stage stage : {Stage::kMultigrid, Stage::kSparseLu}) {
    EXPECT_FALSE(LinearSolver(control, stage, stage).Solve(FirstPolicySystem(loop, 1), {1, 1}, 0));
  }
  control.try_reserve = [](uint64_t) { return false; };
  const LinearSystem system = FirstPolicySystem(reference::Diffusion(random, 20), 0.9);
  for (const Stage stage : {Stage::kMultigrid, Stage::kSparseLu}) {
    EXPECT_FALSE(LinearSolver(control, stage, stage).Solve(system, Vector(system.size(), 1.0), 0));
  }
}

}  // namespace
}  // namespace bellman

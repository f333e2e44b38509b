#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "server/graph/submodels.h"
#include "server/linear/linear_solver.h"
#include "server/linear/multiply.h"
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
    for (const Stage stage : {Stage::kGaussSeidel, Stage::kMultigrid, Stage::kSparseLu}) {
      const Control control;
      LinearSolver solver(control, stage, std::max(stage, Stage::kMultigrid));
      const std::optional<Vector> x = solver.Solve(system, Times(system, known), 1e-10);
      ASSERT_TRUE(x) << solver.method();
      EXPECT_THAT(*x, testing::Pointwise(testing::DoubleNear(1e-6), known)) << solver.method();
    }
  }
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

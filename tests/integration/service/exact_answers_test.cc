// Models that other solvers get wrong, with answers known by hand or from the literature.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <map>

#include "tests/integration/service/models.h"
#include "tests/integration/service/server.h"

namespace bellman::test {
namespace {

using absl::StatusCode;

std::string Outcome(int state, int action, int next, double probability, double reward,
                    bool terminated = false) {
  return fmt::format(
      "transitions {{ state: '{}' action: '{}' next_state: '{}' probability: {} reward: {} "
      "terminated: {} }} ",
      state, action, next, probability, reward, terminated);
}

std::string Start(int state, double probability) {
  return fmt::format("states {{ name: '{}' start_probability: {} }} ", state, probability);
}

// The cell after a move up, right, down or left.
int Moved(int cell, int direction, int width, int height) {
  const int row = std::clamp((cell / width) + std::array{-1, 0, 1, 0}[direction], 0, height - 1);
  const int column = std::clamp((cell % width) + std::array{0, 1, 0, -1}[direction], 0, width - 1);
  return (row * width) + column;
}

// These three follow the rules of Gymnasium's environments.
std::string FrozenLake() {
  const std::string lake = "SFFFFHFHFFFHHFFG";
  const auto ends = [&](int cell) { return lake[cell] == 'H' || lake[cell] == 'G'; };
  std::string model = Start(0, 1);
  for (int cell = 0; cell < 16; ++cell) {
    for (int action = 0; action < 4; ++action) {
      for (const int turn : {3, 0, 1}) {
        const int next = ends(cell) ? cell : Moved(cell, (action + turn) % 4, 4, 4);
        model += Outcome(cell, action, next, 1.0 / 3, next == 15 && cell != 15 ? 1 : 0, ends(next));
      }
    }
  }
  return model;
}

std::string CliffWalking() {
  std::string model = Start(36, 1);
  for (int cell = 0; cell < 48; ++cell) {
    for (int action = 0; action < 4; ++action) {
      const int next = Moved(cell, action, 12, 4);
      model += next > 36 && next < 47 ? Outcome(cell, action, 36, 1, -100)
                                      : Outcome(cell, action, next, 1, -1, next == 47);
    }
  }
  return model;
}

std::string Taxi(bool terminates) {
  constexpr std::array kStops = {0, 4, 20, 23};
  constexpr std::array kWallOnRight = {1, 6, 15, 17, 20, 22};
  constexpr int kAboard = 4;
  std::string model;
  for (int state = 0; state < 500; ++state) {
    const int cell = state / 20;
    const int passenger = state / 4 % 5;
    const int goal = state % 4;
    const auto to = [&](int new_cell, int place) { return (new_cell * 20) + (place * 4) + goal; };
    if (passenger != kAboard && passenger != goal) model += Start(state, 1.0 / 300);
    for (int move = 0; move < 4; ++move) {
      const int next = Moved(cell, move, 5, 5);
      const bool walled = move % 2 == 1 && std::ranges::count(kWallOnRight, std::min(cell, next));
      model += Outcome(state, move, to(walled ? cell : next, passenger), 1, -1);
    }
    const int stop = static_cast<int>(std::ranges::find(kStops, cell) - kStops.begin());
    model += stop < 4 && stop == passenger ? Outcome(state, 4, to(cell, kAboard), 1, -1)
                                           : Outcome(state, 4, state, 1, -10);
    model += stop < 4 && passenger == kAboard
                 ? Outcome(state, 5, to(cell, stop), 1, stop == goal ? 20 : -1,
                           terminates && stop == goal)
                 : Outcome(state, 5, state, 1, -10);
  }
  return model;
}

// Haddad and Monmege's chain, on which a small change says nothing of the error.
std::string SlowChain(int n) {
  std::string model = "states { name: '0' labels: 'low' } " + Outcome(n, 0, n - 1, 0.7, 0) +
                      Outcome(n, 0, n + 1, 0.3, 0);
  for (int state = 1; state < 2 * n; ++state) {
    if (state == n) continue;
    model += Outcome(state, 0, state < n ? state - 1 : state + 1, 0.5, 0);
    model += Outcome(state, 0, n, 0.5, 0);
  }
  return model;
}

std::string Stock() {
  std::string model = "criterion { minimize: true } ";
  for (int stock = 0; stock <= 3; ++stock) {
    for (int order = 0; stock + order <= 3; ++order) {
      for (int demand = 0; demand <= 2; ++demand) {
        const int left = std::max(stock + order - demand, 0);
        const int lost = std::max(demand - stock - order, 0);
        model += Outcome(stock, order, left, demand == 1 ? 0.5 : 0.25,
                         (order > 0 ? 3 : 0) + order + left + (8 * lost));
      }
    }
  }
  return model;
}

class ExactAnswers : public testing::Test {
 protected:
  // Returns the new session's name.
  std::string Create(const std::string& model) {
    return server_->Last<v1::CreateSessionResponse>("model {" + model + "}").session().name();
  }
  absl::Status TryCreate(const std::string& model) {
    return server_->Try("CreateSession", "model {" + model + "}");
  }
  Answer Solve(const std::string& model, const std::string& criterion) {
    return server_->Solve(Create(model), "criterion {" + criterion + "}");
  }

  Server server_;
};

TEST_F(ExactAnswers, OutcomesWithDifferentRewardsStayApartInSimulation) {
  const v1::Simulation run =
      server_->Simulate(Create(Table("A go A 0.25 0; A go A 0.25 -4; A go T 0.5 6")),
                        "criterion { discount: 1 } start: 'A' episodes: 400000");
  EXPECT_NEAR(run.mean(), 4, 0.03);
  EXPECT_NEAR(run.variance(), 12, 0.3);
}

TEST_F(ExactAnswers, TruncatedEpisodesAreNotOfferedAsTheValue) {
  const v1::Simulation run =
      server_->Simulate(Create(Table("A go B 1 -1; B go A 1 -1")),
                        "criterion { discount: 1 } start: 'A' episodes: 50 max_steps: 100");
  EXPECT_EQ(run.truncated(), 50);
  EXPECT_EQ(run.mean(), -100);
  EXPECT_FALSE(run.mean_estimates_value());
}

TEST_F(ExactAnswers, ATerminalValueIsOneDiscountLaterThanAnArrivalReward) {
  const std::string worth_ten = "states { name: 'G' terminal_value: 10 }" + Table("A go G 1 -1");
  EXPECT_NEAR(Solve(worth_ten, "discount: 0.9").value("A"), 8, 1e-6);
  const std::string pays_ten =
      "grid { rows: '.G' step_reward: -1 "
      "legend { key: 'G' value { arrival_reward: 10 terminal_value: 0 } } }";
  EXPECT_NEAR(Solve(pays_ten, "discount: 0.9").value("0"), 9, 1e-6);
}

TEST_F(ExactAnswers, ARowThatFallsShortIsRefusedUnlessNormalized) {
  const std::string model = Table("A go A 0.5 1; A go A 0.25 1; A go A 0.125 1");
  EXPECT_THAT(TryCreate(model), Fails(StatusCode::kInvalidArgument, "0.875"));
  EXPECT_NEAR(Solve(model + "normalize: true", "discount: 0.95").value("A"), 20, 1e-6);
}

TEST_F(ExactAnswers, AStateWithNoAvailableActionIsRefused) {
  EXPECT_THAT(TryCreate(Table("A safe A 1 1; A safe D 0 1; A risk A 0.5 6; A risk D 0.5 6; "
                              "D stay D 1 -inf")),
              Fails(StatusCode::kInvalidArgument, "\"D\""));
}

TEST_F(ExactAnswers, IdlingIsFreeUnlessTheGoalMustBeReached) {
  const std::string model = Table("A idle A 1 0; A go T 1 3");
  EXPECT_NEAR(Solve(model, "minimize: true discount: 1").value("A"), 0, 1e-6);
  const Answer until = Solve(model, "minimize: true until: 'terminal'");
  EXPECT_NEAR(until.value("A"), 3, 1e-6);
  EXPECT_EQ(until.action("A"), "go");
}

TEST_F(ExactAnswers, EachStageHasItsOwnPolicy) {
  const std::string session =
      Create(Table("A quick W 0.5 1; A quick L 0.5 0; A slow B 1 0; B go W 0.9 1; B go L 0.1 0"));
  const Answer first = server_->Solve(session, "criterion { horizon: 2 }");
  EXPECT_NEAR(first.value("A"), 0.9, 1e-12);
  EXPECT_EQ(first.action("A"), "slow");
  EXPECT_EQ(server_->ReadResult(session, "output { stage: 1 }").action("A"), "quick");
  EXPECT_EQ(server_->Query(session, "states: 'A' stage: 1").states(0).action(), "quick");
}

TEST_F(ExactAnswers, ASlowChainIsSolvedOrSaysThatItIsNot) {
  const Answer near = Solve(SlowChain(20), "reach: 'low'");
  EXPECT_TRUE(near.result.converged());
  EXPECT_NEAR(near.value("20"), 0.7, 1e-6);

  const Answer far = server_->Solve(Create(SlowChain(100)),
                                    "criterion { reach: 'low' } limits { time_limit_seconds: 2 }");
  EXPECT_NEAR(far.value("100"), 0.7, far.result.converged() ? 1e-6 : far.result.error_bound());
}

TEST_F(ExactAnswers, StockControl) {
  const std::string session = Create(Stock());
  const Answer best = server_->Solve(session, "criterion { discount: 0.95 }");
  const std::array costs = {75.5388, 73.5363, 70.6494, 69.5388};
  const std::array shares = {27.0, 28.0, 24.0, 9.0};
  const v1::Analysis analysis = server_->Analyze(session, "criterion { discount: 0.95 }");
  std::map<std::string, double> share;
  for (const v1::StateShare& state : analysis.long_run_shares())
    share[state.state()] = state.share();
  const Answer average = server_->Solve(session, "criterion { average: true }");
  for (int stock = 0; stock <= 3; ++stock) {
    const std::string name = std::to_string(stock);
    EXPECT_NEAR(best.value(name), costs[stock], 5.1e-5);
    EXPECT_EQ(best.action(name), stock == 0 ? "3" : "0");
    EXPECT_NEAR(share[name], shares[stock] / 88, 1e-6);
    EXPECT_NEAR(average.value(name), 321.0 / 88, 1e-6);
  }
}

TEST_F(ExactAnswers, GymnasiumsTables) {
  const auto start_value = [&](const std::string& model, const char* criterion) {
    return Solve(model, criterion).result.start_value();
  };
  EXPECT_NEAR(start_value(Taxi(/*terminates=*/true), "discount: 0.99"), 6.3275, 5.1e-5);
  EXPECT_NEAR(start_value(Taxi(/*terminates=*/false), "discount: 0.99"), 835.04, 5e-3);
  EXPECT_NEAR(start_value(CliffWalking(), "discount: 0.99"), -12.2479, 5.1e-5);
  EXPECT_NEAR(start_value(FrozenLake(), "discount: 0.99"), 0.542026, 1.5e-6);
  EXPECT_NEAR(start_value(FrozenLake(), "discount: 1"), 14.0 / 17, 1e-6);
  EXPECT_NEAR(start_value(FrozenLake(), "horizon: 100"), 0.744190, 5e-7);
}

}  // namespace
}  // namespace bellman::test

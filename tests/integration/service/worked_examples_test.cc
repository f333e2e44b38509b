// The two worked examples. Every figure was computed apart from Bellman.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <sstream>

#include "tests/integration/service/models.h"
#include "tests/integration/service/server.h"

namespace bellman::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using ::testing::UnorderedElementsAre;
using Names = std::vector<std::string>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Matches values to the decimals of `rows`.
auto Are(std::string rows, double half_unit = 0.005) {
  std::ranges::replace(rows, '/', ' ');
  std::istringstream text(rows);
  std::vector<double> values;
  for (double value = 0; text >> value;) values.push_back(value);
  return Pointwise(DoubleNear(half_unit * (1 + 1e-9)), values);
}

// A policy from one character a cell.
std::string Arrows(const std::string& cells) {
  std::string text = " policy { ";
  for (const char cell : cells) {
    if (cell == ' ') continue;
    text += fmt::format("positions: {} ", static_cast<int>(std::string("^>v<").find(cell)));
  }
  return text + "} ";
}

std::string ArrowsOf(const Answer& answer) {
  std::string arrows;
  for (const int position : answer.states.positions()) arrows += ".^>v<"[position + 1];
  return arrows;
}

std::string Slippery(double slip) {
  return fmt::format(R"(criterion {{ discount: 0.9 }}
      grid {{ rows: ['...G', '..P.', '....', '.S..'] slip: {} step_reward: -1
              legend {{ key: 'G' value {{ arrival_reward: 11 terminal_value: 0 }} }}
              legend {{ key: 'P' value {{ arrival_reward: -19 terminal_value: 0 }} }} }})",
                     slip);
}

std::string Discount(double discount) {
  return fmt::format(" criterion {{ discount: {} }} ", discount);
}

std::vector<Names> Components(const v1::Analysis& analysis) {
  std::vector<Names> components;
  for (const v1::StateSample& component : analysis.components()) {
    Names& states = components.emplace_back(component.states().begin(), component.states().end());
    std::ranges::sort(states, {}, [](const std::string& name) { return std::stoi(name); });
  }
  return components;
}

class SlipperyFloor : public testing::Test {
 protected:
  SlipperyFloor() { server_->Create("floor", Slippery(0.2)); }

  std::vector<double> Values(const std::string& request) {
    return server_->Evaluate("floor", request).values();
  }

  Server server_;
  const std::string fixed_ = Arrows(">>>. ^^.^ ^^>^ ^^^^");
  const std::string stuck_ = Arrows(">>>. ^^.^ ^^>^ vvvv");
};

TEST_F(SlipperyFloor, ValuesOfTheFixedPolicy) {
  EXPECT_THAT(Values(fixed_), Are("2.16 4.04 6.48 0 / 0.61 0.06 0 6.48 / -0.72 -1.03 -0.10 4.02 / "
                                  "-1.86 -2.01 -1.08 1.98"));
  EXPECT_THAT(Values(fixed_ + Discount(0)),
              Are("-1 -1 5.90 0 / -1 -2.90 0 5.90 / -1 -1 -2.90 -1 / -1 -1 -1 -1"));
  EXPECT_THAT(Values(fixed_ + Discount(0.5)),
              Are("-0.52 1.44 6.21 0 / -1.40 -2.40 0 6.21 / -1.76 -2.17 -2.43 1.43 / "
                  "-1.90 -2.07 -2.10 -0.56"));
  EXPECT_THAT(Values(fixed_ + Discount(1)),
              Are("3.43 4.85 6.56 0 / 2.07 1.18 0 6.56 / 0.74 0.12 0.96 4.82 / "
                  "-0.56 -0.96 -0.01 3.17"));
}

TEST_F(SlipperyFloor, SweepsGoOnFromCallToCallAndCanBeReset) {
  const auto sweep = [&](const char* more) { return server_->Sweep("floor", fixed_ + more); };
  const auto first = Are("-1 -1 5.90 0 / -1 -2.90 0 5.90 / -1 -1 -2.90 -1 / -1 -1 -1 -1");
  EXPECT_THAT(sweep("").values(), first);
  EXPECT_THAT(sweep("").values(), Are("-1.90 2.90 6.43 0 / -2.07 -3.71 0 6.43 / "
                                      "-1.90 -3.44 -3.71 2.90 / -1.90 -1.90 -3.27 -1.90"));
  EXPECT_THAT(sweep("").values(), Are("0.73 3.56 6.48 0 / -2.89 -1.00 0 6.48 / "
                                      "-2.97 -4.18 -1.11 3.56 / -2.71 -3.94 -4.01 0.62"));
  EXPECT_THAT(sweep("count: 2").values(), Are("1.85 3.96 6.48 0 / -0.14 -0.17 0 6.48 / "
                                              "-2.12 -1.83 -0.29 3.95 / -4.43 -3.03 -1.81 1.72"));
  EXPECT_THAT(sweep("count: 3").values(), Are("2.13 4.03 6.48 0 / 0.55 0.04 0 6.48 / "
                                              "-0.86 -1.10 -0.13 4.02 / -2.19 -2.20 -1.14 1.95"));
  const Answer again = sweep("reset_values: true");
  EXPECT_THAT(again.values(), first);
  ASSERT_EQ(again.result.history_size(), 1);
  EXPECT_NEAR(again.result.history(0).largest_change(), 5.9, 1e-12);
}

TEST_F(SlipperyFloor, ThreeWaysToEvaluateAgree) {
  const auto by = [&](const std::string& method) {
    return Values(fixed_ + "limits { tolerance: 1e-15 } method: EVALUATION_METHOD_" + method);
  };
  const std::vector<double> direct = by("DIRECT");
  EXPECT_NEAR(direct.at(13), -2.005, 5e-4);
  EXPECT_THAT(by("COMPONENTS"), Pointwise(DoubleNear(1e-14), direct));
  EXPECT_THAT(by("SWEEPS"), Pointwise(DoubleNear(1e-14), direct));
}

TEST_F(SlipperyFloor, OneCellIsTheSumOfItsBranches) {
  const v1::StateDetail cell = server_->Analyze("floor", fixed_ + "explain: '5'").explanation();
  EXPECT_NEAR(cell.value(), 0.062, 5e-4);
  EXPECT_EQ(cell.action(), "up");
  ASSERT_EQ(cell.action_values_size(), 4);
  std::map<std::string, v1::Branch> to;
  for (const v1::Branch& branch : cell.action_values(0).branches())
    to[branch.next_state()] = branch;
  EXPECT_EQ(to.size(), 3);
  EXPECT_NEAR(to["1"].contribution(), 2.107, 5e-4);
  EXPECT_NEAR(to["1"].next_value(), 4.037, 5e-4);
  EXPECT_NEAR(to["4"].contribution(), -0.045, 5e-4);
  EXPECT_NEAR(to["4"].next_value(), 0.613, 5e-4);
  EXPECT_NEAR(to["6"].contribution(), -2, 1e-12);
}

TEST_F(SlipperyFloor, ComponentsComeAfterThoseThatTheyEnter) {
  const std::vector<Names> parts = Components(server_->Analyze("floor", fixed_));
  const Names corner = {"0", "1", "4", "5"};
  const Names bottom = {"8", "9", "10", "11", "12", "13", "14", "15"};
  ASSERT_THAT(parts, UnorderedElementsAre(Names{"2"}, Names{"7"}, corner, bottom));
  EXPECT_LT(std::ranges::find(parts, Names{"2"}), std::ranges::find(parts, corner));
  EXPECT_EQ(parts.back(), bottom);

  server_->Create("dry", Slippery(0));
  const v1::Analysis dry = server_->Analyze("dry", fixed_);
  EXPECT_EQ(dry.component_count(), 14);
  EXPECT_EQ(dry.largest_component(), 1);
  const v1::Analysis turned = server_->Analyze("dry", Arrows("><>. ^^.^ ^^>^ ^^^^"));
  EXPECT_EQ(turned.component_count(), 13);
  EXPECT_THAT(Components(turned), testing::Contains(Names{"0", "1"}));
}

TEST_F(SlipperyFloor, SweepsConvergeAtTheSpectralRadius) {
  const auto thirtieth = [&](double discount) {
    const std::string request = "count: 30 true_error: true reset_values: true";
    return server_->Sweep("floor", fixed_ + Discount(discount) + request).result.history().at(29);
  };
  const v1::Analysis analysis = server_->Analyze("floor", fixed_);
  EXPECT_NEAR(analysis.spectral_radius(), 0.4404, 5e-5);
  EXPECT_NEAR(thirtieth(0.9).rate(), 0.4406, 5e-5);
  EXPECT_NEAR(thirtieth(0.9).true_error(), 5.24e-9, 5e-12);
  const double first_error = std::ranges::max(Values(fixed_));
  EXPECT_NEAR(std::pow(analysis.contraction_bound(), 30) * first_error, 0.275, 5e-4);

  EXPECT_NEAR(server_->Analyze("floor", fixed_ + Discount(1)).spectral_radius(), 0.4894, 5e-5);
  EXPECT_NEAR(thirtieth(1).rate(), 0.4895, 5e-5);
  EXPECT_NEAR(thirtieth(1).true_error(), 1.35e-7, 5e-10);
}

TEST_F(SlipperyFloor, TheStuckPolicyNeverEnds) {
  EXPECT_TRUE(server_->Analyze("floor", fixed_).ends());
  const v1::Analysis analysis = server_->Analyze("floor", stuck_ + Discount(1));
  EXPECT_FALSE(analysis.ends());
  EXPECT_EQ(analysis.endless_states().count(), 8);
  EXPECT_NEAR(analysis.spectral_radius(), 1, 1e-9);
  EXPECT_NEAR(Values(stuck_).at(13), -10, 1e-6);
  EXPECT_NEAR(Values(stuck_ + Discount(0.99)).at(13), -100, 1e-6);

  const std::vector<double> total = Values(stuck_ + Discount(1));
  ASSERT_EQ(total.size(), 16);
  EXPECT_THAT(std::vector(total.begin(), total.begin() + 8),
              Are("3.43 4.85 6.56 0 / 2.07 1.18 0 6.56"));
  EXPECT_THAT(std::vector(total.begin() + 8, total.end()), testing::Each(-kInfinity));
  EXPECT_NEAR(server_->Sweep("floor", stuck_ + Discount(1) + "count: 1000").value("13"), -1000,
              1e-9);
}

// Shares are held to four standard errors, and half a unit of the figure.
TEST_F(SlipperyFloor, EpisodesFromTheBottomRow) {
  const v1::Simulation run = server_->Simulate("floor", fixed_ + "start: '13' episodes: 20000");
  EXPECT_EQ(run.episodes(), 20000);
  EXPECT_EQ(run.truncated(), 0);
  EXPECT_NEAR(run.standard_error(), 0.053, 0.002);
  EXPECT_NEAR(run.mean(), -2.005, 4 * 0.053);
  ASSERT_EQ(run.endings_size(), 2);
  EXPECT_EQ(run.endings(1).state(), "6");
  EXPECT_NEAR(run.endings(1).share(), 0.20, 0.017);
  EXPECT_NEAR(run.quantiles().rbegin()->value(), 3.12, 0.005);

  const v1::Histogram& histogram = run.histogram();
  std::map<std::string, double> share;
  for (int bin = 0; bin < histogram.counts_size(); ++bin) {
    const double middle = (histogram.edges(bin) + histogram.edges(bin + 1)) / 2;
    const char* part = middle < -12 ? "pit" : "goal";
    if (middle >= -12 && middle < -8) part = "valley";
    share[part] += static_cast<double>(histogram.counts(bin)) / 20000;
  }
  EXPECT_NEAR(share["pit"], 0.20, 0.017);
  EXPECT_LT(share["valley"], 0.01);
}

TEST_F(SlipperyFloor, TrajectoriesCarryRunningReturns) {
  int best = 0;
  std::vector<double> returns;
  for (const v1::SimulateResponse& response : server_->All<v1::SimulateResponse>(
           On("floor", fixed_ + "start: '13' episodes: 20000 trajectories: 20000"))) {
    if (!response.has_trajectory()) continue;
    const v1::Trajectory& path = response.trajectory();
    if (std::abs(*path.running_returns().rbegin() - 3.12) < 0.005) {
      ++best;
      ASSERT_EQ(path.states_size(), 5);
    }
    if (std::ranges::equal(path.states(), Names{"9", "5", "4", "0", "1", "2", "3"})) {
      returns.assign(path.running_returns().begin(), path.running_returns().end());
    }
  }
  EXPECT_NEAR(best / 20000.0, 0.42, 0.019);
  EXPECT_THAT(returns, Are("-1 -1.9 -2.71 -3.44 -4.10 -4.69 0.63"));
}

// The book's cell (x, y), from (1, 1) at the bottom left.
std::string Cell(int x, int y) { return std::to_string((4 * (3 - y)) + x - 1); }

class RobotWorld : public testing::Test {
 protected:
  RobotWorld() { server_->Create("robot", Robot()); }

  Server server_;
};

TEST_F(RobotWorld, EveryMethodFindsTheBestPolicy) {
  const std::string tight = "limits { tolerance: 1e-10 }";
  for (const Answer& answer :
       {server_->Solve("robot", tight), server_->ValueIterate("robot", tight),
        server_->PolicyIterate("robot", tight)}) {
    SCOPED_TRACE(answer.result.method());
    EXPECT_TRUE(answer.result.converged());
    EXPECT_LE(answer.result.error_bound(), 1e-10);
    EXPECT_THAT(answer.values(), Are("0.8115582 0.8678082 0.9178082 1 / 0.7615582 0.6602740 -1 / "
                                     "0.7053082 0.6553082 0.6114155 0.3879249",
                                     5e-8));
    EXPECT_EQ(ArrowsOf(answer), ">>>.^^.^<<<");
  }
}

TEST_F(RobotWorld, OneUpdateShowsItsQValues) {
  const auto update = [&](const std::string& cell) {
    std::vector<double> figures;
    for (const v1::SweepResponse& response : server_->All<v1::SweepResponse>(
             On("robot", "reset_values: true states: '" + cell + "'"))) {
      if (!response.has_update()) continue;
      for (const auto& action : response.update().action_values()) {
        figures.push_back(action.q_value());
      }
      figures.push_back(response.update().value());
    }
    return figures;
  };
  EXPECT_THAT(update(Cell(3, 3)), Are("0.06 0.76 0.06 -0.04 / 0.76", 1e-12));
  EXPECT_THAT(update(Cell(3, 2)), Are("-0.14 -0.84 -0.14 -0.04 / -0.04", 1e-12));
}

TEST_F(RobotWorld, PolicyIterationFromAllRightTakesFourRounds) {
  const Answer answer = server_->PolicyIterate("robot", Arrows(">>>. >#>. >>>>"));
  std::vector<uint64_t> changes;
  for (const v1::Progress& round : answer.result.history()) {
    changes.push_back(round.changed_actions());
  }
  EXPECT_EQ(answer.result.iterations(), 4);
  EXPECT_THAT(changes, ElementsAre(5, 2, 1, 0));
  EXPECT_EQ(ArrowsOf(answer), ">>>.^^.^<<<");
}

TEST_F(RobotWorld, TextbookValueIteration) {
  int count = 0;
  const auto check = [&](const std::string& model, double discount, uint64_t sweeps,
                         const char* beside_pit, const char* below_pit) {
    const std::string session = std::to_string(++count);
    SCOPED_TRACE("setting " + session);
    server_->Create(session, model);
    const Answer answer =
        server_->ValueIterate(session, Discount(discount) + "stop_on_change: 0.001");
    EXPECT_EQ(answer.result.stop_reason(), v1::STOP_REASON_SMALL_CHANGE);
    EXPECT_EQ(answer.result.iterations(), sweeps);
    EXPECT_EQ(answer.action(Cell(3, 2)), beside_pit);
    EXPECT_EQ(answer.action(Cell(4, 1)), below_pit);
    return answer;
  };
  const Answer usual = check(Robot(), 1, 19, "up", "left");
  EXPECT_NEAR(usual.value(Cell(1, 1)), 0.705, 5e-4);
  EXPECT_NEAR(usual.value(Cell(3, 3)), 0.918, 5e-4);
  EXPECT_NEAR(usual.value(Cell(4, 1)), 0.387, 5e-4);
  EXPECT_NEAR(check(Robot(0), 1, 6, "up", "left").value(Cell(1, 1)), 0.80, 1e-12);
  check(Robot(0.2, -2), 1, 15, "right", "up");
  check(Robot(0.2, -0.4), 1, 12, "up", "left");
  EXPECT_NEAR(check(Robot(), 0.5, 7, "up", "down").value(Cell(1, 1)), -0.062, 5e-4);

  // A small change is not a small error, and the bound says so.
  const Answer slow = check(Robot(0.2, -0.01), 1, 45, "left", "down");
  const double error =
      server_->Solve(std::to_string(count)).value(Cell(4, 1)) - slow.value(Cell(4, 1));
  EXPECT_NEAR(error, 0.01, 0.005);
  EXPECT_GE(slow.result.error_bound(), error - 1e-6);
}

TEST_F(RobotWorld, APositiveStepRewardIsWorthInfinityAtOnce) {
  server_->Create("paid", Robot(0.2, 0.1));
  const Answer swept = server_->Sweep("paid", "count: 1000");
  EXPECT_NEAR(swept.result.history().rbegin()->largest_change(), 0.1, 1e-9);
  EXPECT_EQ(swept.action(Cell(3, 2)), "left");
  EXPECT_EQ(swept.action(Cell(4, 1)), "down");

  for (const Answer& answer :
       {server_->Solve("paid"), server_->ValueIterate("paid", "stop_on_change: 0.001")}) {
    EXPECT_EQ(std::ranges::count(answer.values(), kInfinity), 9);
    EXPECT_EQ(answer.result.infinite_state_count(), 9);
    EXPECT_GE(answer.result.infinite_loops_size(), 1);
    EXPECT_EQ(answer.action(Cell(3, 2)), "left");
    EXPECT_EQ(answer.action(Cell(4, 1)), "down");
  }
}

}  // namespace
}  // namespace bellman::test

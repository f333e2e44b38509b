// The commands that take a model file, each in process and against a server.

#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/integration/cli/shell.h"

namespace bellman::test {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

auto Near(const std::vector<double>& expected, double error) {
  return Pointwise(DoubleNear(error), expected);
}

const std::string kRobot = " examples/robot-4x3.grid";
const std::string kFixed =
    " examples/slippery-4x4.grid --policy examples/slippery-4x4-fixed.policy";
const std::string kStock = " examples/stock-control.csv --discount 0.95";

// From Russell and Norvig.
const std::vector kRobotValues = {0.8115582, 0.8678082, 0.9178082, 1.0,       0.7615582, 0.6602740,
                                  -1.0,      0.7053082, 0.6553082, 0.6114155, 0.3879249};
// By policy iteration with NumPy's dense solver.
const std::vector kLeastStockCosts = {185.6660442, 183.6660442, 180.6789699,
                                      175.7756062, 172.2585286, 169.4296518,
                                      166.5235074, 163.8799355, 161.6660442};

class Models : public Shell, public ::testing::WithParamInterface<bool> {
 protected:
  Models() {
    if (GetParam()) {
      Serve();
    }
    Write("wait.csv",
          "state,action,next_state,probability,reward\nA,slow,B,1,0\nA,quick,T,1,0.5\n"
          "B,go,T,0.9,1\nB,go,U,0.1,0\n");
  }

  void TearDown() override {
    if (server_) {
      EXPECT_EQ(Out("bellman session list"), "No sessions.\n");
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Cli, Models, ::testing::Bool(),
                         [](const auto& place) { return place.param ? "OnServer" : "InProcess"; });

TEST_P(Models, EveryMethodPrintsTheFixedJson) {
  for (const std::string command : {"solve", "value-iterate", "policy-iterate"}) {
    const json answer = Json("bellman " + command + kRobot);
    EXPECT_EQ(answer["converged"], true);
    EXPECT_LE(Number(answer["error_bound"]), 1e-6);
    EXPECT_TRUE(answer["iterations"].is_number_unsigned());
    EXPECT_GT(Number(answer["seconds"]["load"]), 0);
    EXPECT_GT(Number(answer["seconds"]["solve"]), 0);
    EXPECT_THAT(Numbers(answer["states"], "value"), Near(kRobotValues, 2e-6)) << command;
    EXPECT_EQ(Initials(answer["states"]), "rrr.uu.ulll");
    EXPECT_EQ(answer["states"][5]["state"], "6");
  }
}

TEST_P(Models, FlagsOverrideTheFile) {
  const std::string textbook = "bellman value-iterate" + kRobot + " --stop-on-change 0.001";
  for (const auto& [flags, sweeps] : {std::pair{"", 19},
                                      {" --slip 0", 6},
                                      {" --step-reward -2", 15},
                                      {" --step-reward=-0.4", 12},
                                      {" --discount 1/2", 7}}) {
    const json answer = Json(textbook + flags);
    EXPECT_EQ(answer["iterations"], sweeps) << flags;
    EXPECT_EQ(answer["converged"], true);
  }
}

TEST_P(Models, EachCriterionHasItsFlag) {
  const auto first = [&](const std::string& flags) {
    return Json("bellman solve wait.csv " + flags)["states"][0];
  };
  EXPECT_NEAR(Number(first("--discount 0.9")["value"]), 0.81, 1e-6);
  EXPECT_NEAR(Number(first("--discount 1 --minimize")["value"]), 0.5, 1e-6);
  EXPECT_NEAR(Number(first("--until terminal --minimize")["value"]), 0.5, 1e-6);
  EXPECT_NEAR(Number(first("--reach terminal")["value"]), 1, 1e-6);
  EXPECT_NEAR(Number(first("--average")["value"]), 0, 1e-6);
  EXPECT_EQ(first("--horizon 2")["action"], "slow");
  EXPECT_EQ(first("--horizon 2 --stage 1")["action"], "quick");
  Write("end.csv", "state,value\nB,7\n");
  EXPECT_NEAR(Number(first("--horizon 1 --final-values end.csv")["value"]), 7, 1e-6);
  EXPECT_THAT(Refusal("bellman solve wait.csv", 1), HasSubstr("--discount"));
}

TEST_P(Models, AChanceIsMaximisedEvenInATableOfCosts) {
  Write("costs.csv",
        "state,action,next_state,probability,cost\nA,stay,A,1,1\nA,go,T,1,1\n"
        "A,fly,T,1,inf\n");
  const std::string reach = "bellman solve costs.csv --reach terminal";
  EXPECT_NEAR(Number(Json(reach)["states"][0]["value"]), 1, 1e-6);
  EXPECT_NEAR(Number(Json(reach + " --minimize")["states"][0]["value"]), 0, 1e-6);
}

TEST_P(Models, InfinitiesAreStringsAndTheirLoopIsNamed) {
  const std::string stuck =
      "bellman evaluate examples/slippery-4x4.grid --discount 1 "
      "--policy examples/slippery-4x4-stuck.policy";
  const json states = Json(stuck)["states"];
  EXPECT_EQ(states[13]["value"], "-Infinity");
  EXPECT_NEAR(Number(states[0]["value"]), 3.43, 0.005);
  EXPECT_THAT(Out(stuck), HasSubstr("never leaving (0,3), (1,3), (2,3), (3,3)."));
  EXPECT_EQ(Json("bellman solve" + kRobot + " --step-reward 0.1")["states"][0]["value"],
            "Infinity");
}

TEST_P(Models, StoppingEarlyExitsThreeWithTheResult) {
  const std::string command = "bellman value-iterate" + kStock + " --max-iterations 2";
  const json answer = Json(command, 3);
  EXPECT_EQ(answer["converged"], false);
  EXPECT_EQ(answer["stop_reason"], "iteration_limit");
  EXPECT_THAT(Numbers(answer["states"], "value"),
              Near(kLeastStockCosts, Number(answer["error_bound"])));
  EXPECT_THAT(Run(command).out, HasSubstr("NOT CONVERGED"));
  EXPECT_EQ(Json("bellman solve" + kStock + " --tolerance 1e-30", 3)["stop_reason"], "rounding");
}

TEST_P(Models, EvaluatesByEachMethod) {
  for (const std::string method : {"direct", "components", "sweeps"}) {
    EXPECT_THAT(
        Numbers(Json("bellman evaluate" + kFixed + " --method " + method)["states"], "value"),
        Near({2.16, 4.04, 6.48, 0, 0.61, 0.06, 0, 6.48, -0.72, -1.03, -0.10, 4.02, -1.86, -2.01,
              -1.08, 1.98},
             0.005));
  }
  EXPECT_THAT(Refusal("bellman evaluate" + kRobot, 2), HasSubstr("--policy"));
}

TEST_P(Models, ComparesAPolicyWithTheBest) {
  const json answer =
      Json("bellman evaluate" + kStock + " --policy examples/stock-control-today.csv --compare");
  EXPECT_THAT(Numbers(answer["states"], "best_value"), Near(kLeastStockCosts, 2e-6));
  EXPECT_NEAR(Number(answer["states"][0]["value"]), 253, 1e-6);
  EXPECT_NEAR(Number(answer["states"][0]["loss"]), 67.3339558, 3e-6);
  EXPECT_NEAR(Number(answer["largest_loss"]), 71.2243938, 3e-6);
  EXPECT_EQ(answer["states"][0]["best_action"], "order 8");
}

TEST_P(Models, AResultFileReadsBackAsAPolicy) {
  EXPECT_FALSE(Json("bellman solve" + kStock + " -o best.csv -o best.NPZ").contains("states"));
  for (const std::string file : {"best.csv", "best.NPZ"}) {
    const json states = Json("bellman evaluate" + kStock + " --policy " + file)["states"];
    EXPECT_THAT(Numbers(states, "value"), Near(kLeastStockCosts, 2e-6));
  }
}

TEST_P(Models, SweepsPrintTheRawIterate) {
  EXPECT_THAT(Numbers(Json("bellman sweep" + kFixed + " --count 2")["states"], "value"),
              Near({-1.90, 2.90, 6.43, 0, -2.07, -3.71, 0, 6.43, -1.90, -3.44, -3.71, 2.90, -1.90,
                    -1.90, -3.27, -1.90},
                   0.005));
  const json update = Json("bellman sweep" + kRobot + " --state 2,0")["updates"][0];
  EXPECT_THAT(Numbers(update["action_values"], "q_value"), Near({0.06, 0.76, 0.06, -0.04}, 1e-12));
  const json last = Json("bellman sweep" + kFixed + " --count 30 --true-error")["history"].back();
  EXPECT_NEAR(Number(last["rate"]), 0.4406, 1e-4);
  // In place, (2, 1) already sees the 0.76 of the cell above it: -0.04 + 0.8 * 0.76 - 0.1.
  EXPECT_NEAR(Number(Json("bellman sweep" + kRobot + " --in-place")["states"][5]["value"]), 0.468,
              1e-12);
}

TEST_P(Models, SimulatesTheSameEpisodesForASeed) {
  const std::string command = "bellman simulate" + kFixed + " --start 13 --episodes 20000";
  const json answer = Json(command + " --seed 7");
  EXPECT_EQ(answer["episodes"], 20000);
  EXPECT_EQ(answer["truncated"], 0);
  EXPECT_NEAR(Number(answer["standard_error"]), 0.053, 0.003);
  EXPECT_NEAR(Number(answer["mean"]), -2.005, 4 * 0.053);
  EXPECT_EQ(Json(command + " --seed 7 --threads 1")["mean"], answer["mean"]);
  EXPECT_NE(Json(command + " --seed 8")["mean"], answer["mean"]);
  EXPECT_THAT(Out(command), AllOf(HasSubstr("◂ exact value"), HasSubstr("Exact value: -2.005")));

  const json best = Json("bellman simulate" + kRobot);
  EXPECT_NEAR(Number(best["mean"]), 0.7053082, 4 * Number(best["standard_error"]));
  EXPECT_THAT(Refusal("bellman simulate" + kStock, 1), HasSubstr("--start"));
}

TEST_P(Models, AStartOverBothInfinitiesIsGivenNoExactValue) {
  Write("split.json", R"({"criterion": {"discount": 1},
      "states": [{"name": "W", "start_probability": 0.5}, {"name": "L", "start_probability": 0.5}],
      "transitions": [{"state": "W", "next_state": "W", "probability": 1, "reward": 3},
                      {"state": "L", "next_state": "L", "probability": 1, "reward": -1}]})");
  EXPECT_FALSE(Json("bellman simulate split.json --max-steps 5").contains("value"));
}

TEST_P(Models, SavesTrajectories) {
  Out("bellman simulate wait.csv --discount 0.5 --start A -o moves.csv 2>warnings");
  EXPECT_EQ(Out("tr -d '\"' <moves.csv"),
            "episode,move,state,action,next_state,reward,return\n0,1,A,quick,T,0.5,0.5\n");
}

TEST_P(Models, Analyzes) {
  const json analysis = Json("bellman analyze" + kFixed + " --explain 5");
  EXPECT_THAT(Numbers(analysis["components"], "count"), ElementsAre(1, 1, 4, 8));
  EXPECT_NEAR(Number(analysis["spectral_radius"]), 0.4404, 1e-4);
  EXPECT_EQ(analysis["ends"], true);
  EXPECT_NEAR(Number(analysis["explanation"]["value"]), 0.062, 1e-3);

  Write("swap.csv", "state,next_state,probability,reward\nA,B,1,0\nB,A,1/3,0\nB,B,2/3,0\n");
  Out("bellman analyze swap.csv --average -o shares.csv");
  EXPECT_THAT(Out("tr -d '\"' <shares.csv"),
              ::testing::ContainsRegex("^state,share\nA,0.2(5|4999)"));
}

TEST_P(Models, ScanFindsWhereTheRobotsPolicyChanges) {
  const json scan = Json("bellman scan" + kRobot + " --vary step-reward --from -2 --to -0.01");
  const auto action_at = [&](double reward, const std::string& state, size_t row) {
    json action = scan["states"][row]["action"];
    for (const json& change : scan["changes"]) {
      action =
          change["state"] == state && Number(change["to"]) <= reward ? change["after"] : action;
    }
    return action;
  };
  for (const auto& [reward, beside_pit, below_pit] : {std::tuple{-2.0, "right", "up"},
                                                      {-0.4, "up", "left"},
                                                      {-0.04, "up", "left"},
                                                      {-0.01, "left", "down"}}) {
    EXPECT_EQ(action_at(reward, "6", 5), beside_pit) << reward;
    EXPECT_EQ(action_at(reward, "11", 10), below_pit) << reward;
  }
}

TEST_P(Models, ScanFindsTheRobotsPolicyAtOtherSettings) {
  // The actions beside the pit and below it, at the far end of a scan that starts from the file's.
  const auto at_end = [&](const std::string& range) {
    const json scan = Json("bellman scan" + kRobot + " --vary " + range);
    json states = scan["states"];
    for (const json& change : scan["changes"]) {
      for (json& state : states) {
        if (state["state"] == change["state"]) {
          state["action"] = change["after"];
        }
      }
    }
    return Initials({states[5], states[10]});
  };
  EXPECT_EQ(at_end("slip --from 0.2 --to 0"), "ul");
  EXPECT_EQ(at_end("discount --from 1 --to 0.5"), "ud");
  EXPECT_EQ(at_end("step-reward --from -0.04 --to 0.1"), "ld");
}

TEST_P(Models, AMapsStepRewardIsARewardInAScanToo) {
  Write("lane.map", "type octile\nheight 1\nwidth 3\nmap\n...\n");
  const json scan = Json("bellman scan lane.map --goal 2,0 --vary step-reward --from -2 --to -1");
  EXPECT_THAT(Numbers(scan["states"], "value"), Near({-4, -2, 0}, 1e-6));
}

TEST_P(Models, WarnsOfANextStateThatMayBeMisspelt) {
  Write("typo.csv",
        "state,action,next_state,probability,cost,terminated\ngood,sell,sold,1,9,TRUE\n"
        "good,run,good,0.9,0,\ngood,run,wron,0.1,0,\nworn,fix,good,1,20,\n");
  for (const std::string command : {"solve", "solve --json", "solve -o best.csv",
                                    "simulate --start good", "convert -o m.npz"}) {
    const Finished run = Run("bellman " + command + " typo.csv --discount 0.9");
    EXPECT_EQ(run.status, 0) << command;
    EXPECT_THAT(run.err,
                AllOf(HasSubstr("typo.csv:4: the next state \"wron\""), Not(HasSubstr("sold"))));
  }
  Out("sed -i s/wron/worn/ typo.csv && bellman solve typo.csv --discount 0.9");
}

TEST_P(Models, WarnsOfAMisspeltNextStateInJson) {
  Write("typo.json", R"({"states": [{"name": "sold"}], "transitions": [
      {"state": "good", "action": "sell", "next_state": "sold", "probability": 1},
      {"state": "good", "action": "drop", "next_state": "gone", "probability": 1, "terminated": true},
      {"state": "good", "action": "run", "next_state": "wron", "probability": 1},
      {"state": "worn", "action": "fix", "next_state": "good", "probability": 1}]})");
  EXPECT_THAT(Run("bellman solve typo.json --discount 0.9").err,
              AllOf(HasSubstr("in 1 state"), HasSubstr("typo.json: the next state \"wron\"")));
  Out("sed -i s/wron/worn/ typo.json && bellman solve typo.json --discount 0.9");
  Write("gym.json", R"({"0": {"0": [[0.5, 1, 0, false], [0.5, 7, 0, false]]}, "1": {}})");
  EXPECT_THAT(Run("bellman solve gym.json --discount 0.9").err,
              AllOf(HasSubstr("in 1 state"), HasSubstr("the next state \"7\"")));
}

TEST_P(Models, AColumnThatMayHoldCostsIsNotMaximisedUnasked) {
  Write("two.csv", "state,action,next_state,probability,Total cost\nA,dear,A,1,5\nA,cheap,A,1,2\n");
  const std::string solve = "bellman solve two.csv --discount 0.5 --reward 'Total cost'";
  EXPECT_THAT(Refusal(solve, 1), HasSubstr("--minimize"));
  EXPECT_EQ(Json(solve + " --minimize")["states"][0]["action"], "cheap");
  EXPECT_EQ(Json(solve + " --maximize")["states"][0]["action"], "dear");
}

TEST_P(Models, SaysThatAStochasticPolicyShowsItsLikeliestActions) {
  Write("coin.csv", "state,action,next_state,probability,reward\nA,one,A,1,1\nA,five,A,1,5\n");
  Write("mixed.csv", "state,action,probability\nA,one,0.25\nA,five,0.75\n");
  const std::string evaluate = "bellman evaluate coin.csv --discount 0.5 --policy mixed.csv";
  EXPECT_THAT(Out(evaluate), AllOf(HasSubstr("8.000000  five"), HasSubstr("likeliest")));
  EXPECT_EQ(Json(evaluate)["stochastic"], true);
  EXPECT_EQ(Json("bellman evaluate" + kFixed)["stochastic"], false);
}

TEST_P(Models, AResultIsAPolicyOnlyIfItHoldsAllOfIt) {
  Write("coin.csv", "state,action,next_state,probability,reward\nA,one,A,1,1\nA,five,A,1,5\n");
  Write("mixed.csv", "state,action,probability\nA,one,0.0001\nA,five,0.9999\n");
  const std::string coin = "bellman evaluate coin.csv --horizon 3 --policy ";
  for (const std::string file : {"r.csv", "r.npz"}) {
    for (const char* output : {"mixed.csv -o ", "mixed.csv --compare -o "}) {
      Out(coin + output + file);
      EXPECT_THAT(Refusal(coin + file, 1), AllOf(HasSubstr(file), HasSubstr("is stochastic")));
    }
    EXPECT_EQ(Run("bellman solve wait.csv --horizon 2 --stage 1 -o " + file).status, 0);
    EXPECT_THAT(Refusal("bellman evaluate wait.csv --horizon 2 --policy " + file, 1),
                AllOf(HasSubstr("\"stage 1\""), HasSubstr("change from stage to stage")));
    // Here the best action is the same at every stage.
    Out("bellman solve coin.csv --horizon 3 -o " + file);
    Out(coin + file + " -o again-" + file);
    EXPECT_NEAR(Number(Json(coin + "again-" + file)["states"][0]["value"]), 15, 1e-6);
  }
}

TEST_P(Models, ScanNarrowsAChangeOfDiscount) {
  // Waiting is worth 0.9 times the discount, which passes 0.5 at 5/9.
  const json changes =
      Json("bellman scan wait.csv --vary discount --from 0 --to 1 --precision 1e-4")["changes"];
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_LE(Number(changes[0]["from"]), 5.0 / 9);
  EXPECT_GE(Number(changes[0]["to"]), 5.0 / 9);
  EXPECT_LE(Number(changes[0]["to"]) - Number(changes[0]["from"]), 1.001e-4);
  EXPECT_EQ(changes[0]["after"], "slow");
}

TEST_P(Models, ListsEveryMistakeAndWritesNothing) {
  Write("bad.csv",
        "state,action,next_state,probability,cost\nA,go,B,0.5,1\nA,go,A,0.3,1\n"
        "B,go,A,1,1\nB,stop,B,1.5,2\n");
  Write("old.csv", "kept");
  EXPECT_THAT(Refusal("bellman solve bad.csv --discount 0.9 -o old.csv -o new.svg --json", 1),
              AllOf(HasSubstr("bad.csv:2"), HasSubstr("0.8"), HasSubstr("bad.csv:5"),
                    HasSubstr("\"stop\""), HasSubstr("--normalize")));
  EXPECT_EQ(Read("old.csv"), "kept");
  EXPECT_FALSE(std::filesystem::exists(folder_.Path("new.svg")));
  EXPECT_THAT(Numbers(Json("bellman solve bad.csv --discount 0.9 --normalize")["states"], "value"),
              Each(DoubleNear(10, 1e-5)));
}

TEST_P(Models, AMisspeltNextStateIsNamedInTheSameRunAsTheFaults) {
  Write("typo.csv",
        "state,action,next_state,probability,cost\nfull,go,empty,0.5,1\nfull,go,ful,0.4,1\n"
        "empty,go,full,1,1\nempty,stay,,1,1\n");
  const auto warned =
      AllOf(HasSubstr("end for free in 1 state "), HasSubstr("typo.csv:3: the next state \"ful\""));
  EXPECT_THAT(Refusal("bellman solve typo.csv --discount 0.9", 1),
              AllOf(warned, HasSubstr("sum to 0.9"), HasSubstr("typo.csv:5")));
  const Finished solved =
      Run("sed -i 5d typo.csv && bellman solve typo.csv --discount 0.9 --normalize");
  EXPECT_EQ(solved.status, 0);
  EXPECT_THAT(solved.err, warned);

  Write("numbers.csv", "state,next_state,probability,cost\n0,1,1,1\n1,2,0.5,1\n");
  EXPECT_THAT(Refusal("bellman solve numbers.csv --discount 0.9", 1),
              HasSubstr("numbers.csv:3: the next state \"2\""));
}

TEST_P(Models, AFileInPlaceOfTheCommandGetsAnExample) {
  EXPECT_THAT(Refusal("bellman wait.csv", 2), HasSubstr("bellman solve wait.csv"));
}

TEST_P(Models, ConvertsWithoutChangingTheAnswer) {
  Out("bellman convert" + kStock + " stock.npz");
  EXPECT_THAT(Numbers(Json("bellman solve stock.npz")["states"], "value"),
              Near(kLeastStockCosts, 2e-6));
}

TEST_P(Models, NamesStayText) {
  Write("names.csv",
        "state,action,next_state,probability,reward\n"
        "\x1b[2J,<b>&,=1+1,1,1\n=1+1,\x1b]0;x\x07,\x1b[2J,1,2\n");
  const std::string model = " names.csv --discount 0.5";
  for (const std::string& command :
       {"solve" + model + " --ties --runner-up", "solve" + model + " --json",
        "sweep" + model + " --state =1+1", "analyze" + model + " --explain =1+1",
        "simulate" + model + " --start =1+1 --trajectories 1", "evaluate" + model + " --compare"}) {
    EXPECT_THAT(Out("bellman " + command), AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b"))));
  }
  EXPECT_EQ(Json("bellman solve" + model)["states"][0]["state"], "\x1b[2J");
  EXPECT_THAT(Refusal("bellman sweep" + model + " --state $'\\e[1m'", 1), Not(HasSubstr("\x1b")));
  Out("bellman solve" + model + " -o names.svg");
  EXPECT_THAT(Read("names.svg"), AllOf(HasSubstr("&lt;b&gt;&amp;"), Not(HasSubstr("\x1b"))));
  Out("bellman evaluate" + model + " --compare -o loss.csv");
  EXPECT_THAT(Read("loss.csv"),
              AllOf(HasSubstr("=1+1"), Not(HasSubstr("\n=")), Not(HasSubstr("\n\"="))));
}

}  // namespace
}  // namespace bellman::test

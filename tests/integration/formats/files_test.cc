// Files through the real `bellman`, where the readers meet the server's validation.
#include "tests/support/files.h"

#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/process.h"

namespace bellman {
namespace {

using testing::ContainsRegex;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Files : public testing::Test {
 protected:
  static test::Finished Run(std::vector<std::string> words) {
    words.insert(words.begin(), test::ProgramPath("bellman"));
    return test::RunProgram(words);
  }

  static std::map<std::string, double> Values(std::vector<std::string> words) {
    words.emplace_back("--json");
    const test::Finished run = Run(words);
    EXPECT_EQ(run.status, 0) << run.err;
    const nlohmann::json output = nlohmann::json::parse(run.out);
    std::map<std::string, double> values;
    for (const auto& state : output.at("states")) values[state.at("state")] = state.at("value");
    return values;
  }

  std::string Refusal(const std::string& table) {
    const test::Finished run = Run({"solve", folder_.Write("m.csv", table), "--discount", "0.5"});
    EXPECT_EQ(run.status, 1);
    return run.err;
  }

  test::TempDir folder_;
};

// At a discount of 1/2, replacing is best: worn = 4 + new/2 and new = 1 + new/4 + worn/4.
constexpr const char* kMachine =
    "\uFEFFMaschine;;;;\r\nState;Action;Next State;Probability;Cost\r\n"
    "=neu;run;=neu;0,5;0,5\r\n=neu;run;müde, alt;50%;1,5\r\n"
    "müde, alt;run;müde, alt;1;3\r\nmüde, alt;@swap;=neu;1;4\r\n";
const auto kMachineValues =
    ElementsAre(Pair("=neu", DoubleNear(3.2, 1e-6)), Pair("müde, alt", DoubleNear(5.6, 1e-6)));

TEST_F(Files, AResultReadsBackAsAPolicy) {
  const std::string model = folder_.Write("m.csv", kMachine);
  for (const char* name : {"r.csv", "r.npz"}) {
    const std::string result = folder_.Path(name);
    ASSERT_EQ(Run({"solve", model, "--discount", "0.5", "-o", result}).status, 0);
    EXPECT_THAT(Values({"evaluate", model, "--discount", "0.5", "--policy", result}),
                kMachineValues);
  }
}

TEST_F(Files, APolicyMaySpellANameInAnotherUnicodeForm) {
  const std::string policy = folder_.Write("p.csv", "state;action\nmu\u0308de, alt;@swap\n");
  EXPECT_THAT(Values({"evaluate", folder_.Write("m.csv", kMachine), "--discount", "0.5", "--policy",
                      policy}),
              kMachineValues);
}

TEST_F(Files, AResultReadsBackAfterPandasHasMadeItsActionsFloats) {
  const std::string model =
      folder_.Write("m.csv", "state,action,to,p,reward\n0,0,1,1,1\n0,1,1,1,2\n");
  const std::string policy = folder_.Write("p.csv", ",state,value,action\n0,0,2,1.0\n1,1,0,\n");
  EXPECT_NEAR(Values({"evaluate", model, "--discount", "0.5", "--policy", policy})["0"], 2, 1e-6);
}

TEST_F(Files, ConvertingKeepsValuesAndNames) {
  std::string from = folder_.Write("m.csv", kMachine);
  for (const char* name : {"a.csv", "b.npz", "c.npz", "d.csv"}) {
    ASSERT_EQ(Run({"convert", from, folder_.Path(name)}).status, 0);
    from = folder_.Path(name);
    EXPECT_THAT(Values({"solve", from, "--discount", "0.5"}), kMachineValues) << name;
  }
}

TEST_F(Files, OneRunListsTheFaultsOfReaderAndServerInOrder) {
  EXPECT_THAT(
      Refusal("state,action,next_state,probability,reward\n"
              "a,go,b,0.5,1\na,go,a,0.4,1\nb,go,a,1,2O\nb,stay,b,-1,0\nc,go,,1,0\nc,stay,B,1,0\n"),
      ContainsRegex("5 faults:\n"
                    ".*m.csv:2: state \"a\", action \"go\": the probabilities sum to 0.9.*\n"
                    ".*m.csv:4: state \"b\", action \"go\": the reward \"2O\" is not a number\n"
                    ".*m.csv:5: state \"b\", action \"stay\": .*negative.*\n"
                    ".*m.csv:6: state \"c\", action \"go\": the next state is empty\n"
                    ".*m.csv:7: state \"B\": .* only in letter case"));
}

TEST_F(Files, FaultsPastTheTwentiethAreCounted) {
  std::string table = "state,next_state,probability,reward\n";
  for (int i = 0; i < 50; ++i)
    table += std::to_string(i) + (i % 2 == 0 ? ",0,x,0\n" : ",0,0.5,0\n");
  EXPECT_THAT(Refusal(table), ContainsRegex("50 faults:.*m.csv:20: state \"18\": the probability "
                                            "\"x\".*m.csv:21: [^\n]*\n *and 30 more"));
}

TEST_F(Files, AMisnamedActionColumnIsSuggested) {
  EXPECT_THAT(Refusal("state,choice,next_state,probability,reward\na,x,a,1,0\na,y,a,1,1\n"),
              HasSubstr("if one of \"choice\" is the action, rename it"));
}

TEST_F(Files, CellsCutOffFromTheGoalSpoilNothing) {
  const std::string map =
      folder_.Write("m.map", "type octile\nheight 2\nwidth 4\nmap\n..@.\n..@@\n");
  ASSERT_EQ(Run({"solve", map, "--goal", "0,0", "-o", folder_.Path("r.csv")}).status, 0);
  EXPECT_THAT(test::ReadFile(folder_.Path("r.csv")),
              ContainsRegex("\"3\",inf,.*\"5\",1\\.414213[0-9]*,\"up-left\""));
}

}  // namespace
}  // namespace bellman

// PRISM's explicit files, DRN and UMB, each holding the same small model.
#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

// State 0 can try or wait; state 1 has a choice with no name; state 2 is a deadlock, and the goal.
// "time" pays 1 in state 0 and 2 more for trying. "fuel" pays 5 for the choice of state 1.
const Lines kTime = {"0 try 0 0.25 3", "0 try 1 0.75 3", "0 wait 0 1 1", "1 0 2 1 0", "2 0 2 1 0"};
const Lines kFuel = {"0 try 0 0.25 0", "0 try 1 0.75 0", "0 wait 0 1 0", "1 0 2 1 5", "2 0 2 1 0"};

void ExpectTheModel(const Files& files) {
  const Reading reading = Read(files);
  EXPECT_EQ(reading.outcomes, kTime) << reading.fault;
  EXPECT_THAT(reading.start, ElementsAre("1 1"));
  EXPECT_THAT(reading.labels, Contains(Pair("the goal", ElementsAre("2"))));
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("\"time\", the first of \"time\", \"fuel\"")));
  EXPECT_EQ(Read(files, {.reward = "fuel"}).outcomes, kFuel);
  EXPECT_EQ(Read(files, {.reward = "2"}).outcomes, kFuel);
  EXPECT_THAT(Read(files, {.reward = "cash"}).fault, HasSubstr("no reward structure \"cash\""));
}

const std::string kTra =
    "# Transitions (MDP)\n3 3 4\n0 0 0 1/4 try\n0 0 1 .75 try \n0 1 0 1 wait\n1 0 2 1\n";
const std::string kLab = "# Labels\n0=\"the goal\" 1=\"init\"\n1: 1\n2: 0\n";
const std::string kTimeOfStates = "# Reward structure \"time\"\n# State rewards\n3 1\n0 1\n";
const std::string kTimeOfBranches =
    "# Reward structure: \"time\"\n# Transition rewards\n3 3 2\n0 0 1 2\n0 0 0 2\n";
const std::string kFuelOfBranches =
    "# Reward structure \"fuel\"\n# Transition rewards\n3 3 1\n1 0 2 10/2\n";

TEST(Prism, FindsTheCompanionsOfATra) {
  ExpectTheModel({{"m.tra.gz", Pack({{"m", kTra}}, "raw", "gzip")},
                  {"m.lab.xz", Pack({{"m", kLab}}, "raw", "xz")},
                  {"m1.srew", kTimeOfStates},
                  {"m1.trew", kTimeOfBranches},
                  {"m2.trew", kFuelOfBranches}});
}

TEST(Prism, LeavesAnotherModelsRewardsAlone) {
  EXPECT_THAT(Read({{"m.tra", kTra}, {"m1.tra", kTra}, {"m1.srew", kTimeOfStates}}).notes,
              ElementsAre(HasSubstr("no reward structure")));
}

TEST(Prism, ReadsEverythingFromOneFile) {
  ExpectTheModel({{"m.pexp", kTra + "\n# States\n(x)\n0:(0)\n1:(1)\n2:(2)\n\n" + kLab +
                                 kTimeOfStates + kFuelOfBranches + kTimeOfBranches}});
}

TEST(Prism, ReadsChainsPomdpsAndTransitionSystems) {
  const Reading chain =
      Read({{"m.tra", "2 2\n0 0 0.5 a\n0 1 5e-1 b\n"}, {"m.trew", "2 1\n0 1 4\n"}});
  EXPECT_THAT(chain.outcomes, ElementsAre("0 0 0 0.5 0", "0 0 1 0.5 4", "1 0 1 1 0"));
  EXPECT_THAT(chain.start, ElementsAre("0 1"));
  const Reading pomdp = Read("m.tra", "2 2 2 1\n- - 1 - 0\n0 0 1 1 0 go\n1 0 0 1 0 go\n");
  EXPECT_THAT(pomdp.outcomes, ElementsAre("0 go 1 1 0", "1 go 0 1 0"));
  EXPECT_THAT(pomdp.start, ElementsAre("1 1"));
  EXPECT_THAT(pomdp.notes, Contains(HasSubstr("POMDP")));
  EXPECT_THAT(Read("m.tra", "# Transitions (LTS)\n1 2 2\n0 0 0 go\n0 1 0 go\n").outcomes,
              ElementsAre("0 go 0 1 0", "0 go#1 0 1 0"));
}

TEST(Prism, NamesTheCauseOfARefusal) {
  ExpectRefusals(
      "m.pexp",
      {{"mdp\n0 0 1 1\n", "Storm's older .tra dialect"},
       {Replaced(kTra, "MDP", "CTMC"), "continuous-time"},
       {"2 1\n0 1 3.5\n", "looks like a rate"},
       {Replaced(kTra, "1/4", "[0.2,0.3]"), "interval models"},
       {Replaced(kTra, "MDP", "SMG"), "games"},
       {Replaced(kTra, "1/4", "p"), "m.pexp:3: state \"0\", action \"try\": the probability \"p\""},
       {Replaced(kTra, "3 3 4", "3 3 5"), "m.pexp:2: this line declares 5 entries, but 4 follow"},
       {Replaced(kTra, "3 3 4", "3 4 4"), "declares 4 choices, but 3 follow"},
       {Replaced(kTra, "1 0 2 1", "1 0 3 1"), "m.pexp:6: expected one of the 3 states"},
       {Replaced(kTra, "1 0 2 1", "0 0 2 1"), "m.pexp:6: the lines must be sorted"},
       {kTra + Replaced(kFuelOfBranches, "1 0 2", "1 0 1"), "m.pexp:10: the model has no such"},
       {kTra + Replaced(kTimeOfStates, "3 1", "4 1"), "do not fit a model of 3 states"},
       {Replaced(kTra, "3 3 4\n", "3 3 4\n- - 0\n") + kLab, "name different states"},
       {"1000000000 1 1\n0 0 0 1\n", "more than the limit"},
       {"5000000000 5000000000 5000000000\n", "more than the limit"}});
}

const std::string kDrn = R"(
// A comment
@type: MDP
@value_type: rational
@parameters

@placeholders
$q : 1/4
@reward_models
time fuel 
@nr_states
3
@nr_choices
3
@model
state 0 [1, 0]
//[x=0]
	action try [2, 0]
		0 : $q
		1 : 3/4
	action wait [0, 0]
		0 : 1
state 1 init [0, 0]
	action __NOLABEL__ [0, 5]
		2 : 1.0
state 2 [0, 0] "the goal"
)";

TEST(Drn, ReadsRewardsLabelsAndPlaceholders) {
  ExpectTheModel({{"m.drn", kDrn}});
  ExpectTheModel({{"m.drn.gz", Pack({{"m.drn", kDrn}}, "ustar", "gzip")}});
}

TEST(Drn, ReadsAPomdpWithAnUnnamedReward) {
  const Reading reading = Read("m.drn",
                               "@type: POMDP\n@parameters\n\n@reward_models\n \n@nr_states\n1\n"
                               "@model\nstate 0 {3} [2] init\naction 0 [1]\n0 : 1\n");
  EXPECT_THAT(reading.outcomes, ElementsAre("0 0 0 1 3"));
  EXPECT_THAT(reading.labels, ElementsAre(Pair("init", ElementsAre("0"))));
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("POMDP")));
}

TEST(Drn, NamesTheCauseOfARefusal) {
  ExpectRefusals(
      "m.drn",
      {{Replaced(kDrn, "MDP", "Markov Automaton"), "continuous-time"},
       {Replaced(kDrn, "rational", "double-interval"), "interval models"},
       {Replaced(kDrn, "3/4", "[0.7, 0.8]"), "interval models"},
       {Replaced(kDrn, "@parameters\n", "@parameters\np"), "parametric models"},
       {Replaced(kDrn, "@value_type", "@colour"), "m.drn:4: \"colour\" is not a header"},
       {Replaced(kDrn, "state 1", "state 2"), "m.drn:23: expected state 1"},
       {Replaced(kDrn, "2 : 1.0", "3 : 1"), "m.drn:25: there is no state 3"},
       {Replaced(kDrn, "3/4", "most"), "m.drn:20: state \"0\", action \"try\": the prob"},
       {kDrn.substr(0, kDrn.find("state 2")), "ends after 2 states"},
       {Replaced(kDrn, "@nr_states\n3", "@nr_states\n5000000000"), "more than the limit"}});
}

const std::string kIndex = R"({"format-version": 1, "transition-system": {
  "time": "discrete", "#players": 1, "#states": 3, "#choices": 3, "#branches": 4,
  "#choice-actions": 3, "branch-probability-type": {"type": "double", "size": 64}},
 "annotations": {
  "aps": {"g": {"alias": "the goal", "applies-to": ["states"], "type": {"type": "bool"}}},
  "rewards": {"t": {"alias": "time", "type": {"type": "int", "size": 16}},
              "fuel": {"type": {"type": "rational"}}}}})";

// The model, with `changes` laid over its members.
std::string Umb(std::map<std::string, std::string> changes = {}, const char* filter = nullptr) {
  changes.insert({{"index.json", kIndex},
                  {"state-to-choices.bin", Bytes<uint64_t>({0, 2, 3, 3})},
                  {"choice-to-branches.bin", Bytes<uint64_t>({0, 2, 3, 4})},
                  {"branch-to-target.bin", Bytes<uint64_t>({0, 1, 0, 2})},
                  {"branch-to-probability.bin", Bytes<double>({0.25, 0.75, 1, 1})},
                  {"state-is-initial.bin", Bytes<uint64_t>({0b010})},
                  {"actions/choices/values.bin", Bytes<uint32_t>({1, 2, 0})},
                  {"actions/choices/string-mapping.bin", Bytes<uint64_t>({0, 0, 3, 7})},
                  {"actions/choices/strings.bin", "trywait"},
                  {"annotations/aps/g/states/values.bin", Bytes<uint64_t>({0b100})},
                  {"annotations/rewards/t/states/values.bin", Bytes<int16_t>({4, 0, 0})},
                  {"annotations/rewards/t/choices/values.bin", Bytes<int16_t>({-1, -3, 0})},
                  {"annotations/rewards/fuel/branches/values.bin",
                   Bytes<int64_t>({0, 1, 0, 1, 0, 1, 10, 2})}});
  return Pack({changes.begin(), changes.end()}, "ustar", filter);
}

TEST(Umb, ReadsPlainAndCompressedArchives) {
  for (const char* filter : {static_cast<const char*>(nullptr), "gzip", "xz"}) {
    ExpectTheModel({{"m.umb", Umb({}, filter)}});
  }
}

TEST(Umb, FillsInAbsentMembers) {
  const std::string index = R"({"format-version": 1, "transition-system":
      {"time": "discrete", "#players": 0, "#states": 2, "#choices": 2, "#branches": 2}})";
  EXPECT_THAT(Read("m.umb", Pack({{"./index.json", index}}, "ustar")).outcomes,
              ElementsAre("0 0 0 1 0", "1 0 0 1 0"));
}

TEST(Umb, NamesTheCauseOfARefusal) {
  const auto index_with = [](std::string_view from, std::string_view to) {
    return Umb({{"index.json", Replaced(kIndex, from, to)}});
  };
  ExpectRefusals(
      "m.umb",
      {{"text", "not a tar archive with an index.json"},
       {index_with("{", "["), "this is not JSON"},
       {index_with("version\": 1", "version\": 2"), "only version 1"},
       {index_with("discrete", "stochastic"), "continuous-time"},
       {index_with("players\": 1", "players\": 2"), "games"},
       {index_with("double", "double-interval"), "interval models"},
       {index_with("states\": 3", "states\": 5000000000"), "more than the limit"},
       {index_with("branches\": 4", "branches\": 5000000000"), "more than the limit"},
       {index_with("branches\": 4", "branches\": 1000000000"), "has 32 bytes, but the counts"},
       {Umb({{"state-to-choices.bin", Bytes<uint64_t>({0, 3, 2, 3})}}), "must rise from 0 to 3"},
       {Umb({{"branch-to-target.bin", std::string(40, 0)}}), "more than the 32 bytes"},
       {Umb({{"actions/choices/values.bin", Bytes<uint32_t>({1, 3, 0})}}), "has action 3 of 3"}});
}

}  // namespace
}  // namespace bellman::formats

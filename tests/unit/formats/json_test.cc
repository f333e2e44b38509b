#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::ElementsAre;
using testing::Pair;

const std::string kModel = R"({
  "criterion": {"discount": 0.9, "minimize": true},
  "states": [{"name": "end", "terminalValue": 4, "labels": ["goal"]},
             {"name": "a", "reward": 1, "start_probability": 1}],
  "transitions": [
    {"state": "a", "action": "go", "nextState": "b", "probability": 1, "reward": 2},
    {"state": "b", "action": "go", "next_state": "end", "probability": 1, "terminated": true},
    {"state": "b", "action": "no", "next_state": "b", "probability": 1, "reward": "Infinity"}]})";

TEST(Json, ReadsTheModelMessage) {
  const Reading reading = Read("m.json", "\uFEFF" + kModel);
  EXPECT_THAT(reading.states, ElementsAre("end", "a", "b"));
  EXPECT_THAT(reading.outcomes, ElementsAre("a go b 1 3", "b go end 1 0 end", "b no b 1 inf"));
  EXPECT_THAT(reading.terminal_values, ElementsAre("end 4", "a 0"));
  EXPECT_THAT(reading.start, ElementsAre("a 1"));
  EXPECT_THAT(reading.labels, ElementsAre(Pair("goal", ElementsAre("end"))));
  EXPECT_EQ(reading.header.criterion().discount(), 0.9);
}

TEST(Json, ReadsEveryFormThatProtobufDoes) {
  const auto outcomes = [](const std::string& text) { return Read("m.json", text).outcomes; };
  const Lines expected = {"a go b 1 3", "b go end 1 0 end", "b no b 1 inf"};
  EXPECT_EQ(outcomes(Replaced(kModel, "\"reward\": 2", "\"reward\": \"2\"")), expected);
  EXPECT_EQ(outcomes(Replaced(kModel, "\"terminated", "\"reward\": null, \"terminated")), expected);
  EXPECT_EQ(outcomes(Replaced(kModel, "\"b\", \"prob", "\"\\u0062\", \"prob")), expected);
  EXPECT_EQ(outcomes(Replaced(kModel, "}]}", "},]}")), expected);
}

TEST(Json, LetsFlagsOverrideTheCriterion) {
  ReadOptions options;
  options.criterion.set_average(true);
  const v1::Criterion criterion =
      Read("m.json", Replaced(kModel, "\"discount\": 0.9", "\"horizon\": 3"), options)
          .header.criterion();
  EXPECT_TRUE(criterion.average() && criterion.minimize());
  EXPECT_FALSE(criterion.has_horizon());
}

TEST(Json, ReadsAGrid) {
  const v1::Grid grid =
      Read("m.json", R"({"grid": {"rows": ["S."], "slip": 0.5}})", {.goal = "1,0"}).header.grid();
  EXPECT_EQ(grid.slip(), 0.5);
  EXPECT_EQ(grid.cells().at(1).label(), "goal");
}

TEST(Gymnasium, ReadsDictionariesAndLists) {
  const Reading keyed = Read("m.json", R"({"10": {"0": [[1.0, "2", 0, "True"]]},
      "2": {"0": [[0.5, 2, -1, false], [0.5, 2, -100, false]], "1": [[1, 10.0, 20, true]]}})");
  EXPECT_THAT(keyed.states, ElementsAre("2", "10"));
  EXPECT_THAT(keyed.outcomes, testing::UnorderedElementsAre("2 0 2 0.5 -1", "2 0 2 0.5 -100",
                                                            "2 1 10 1 20 end", "10 0 2 1 0 end"));
  const Reading listed = Read("m.json", "[[[[1, 1, 5, 0]], [[1, 0, 6, 1]]], []]");
  EXPECT_THAT(listed.outcomes, ElementsAre("0 0 1 1 5", "0 1 0 1 6 end"));
}

TEST(Json, NamesTheCauseOfARefusal) {
  ExpectRefusals("m.json",
                 {{Replaced(kModel, "true},", "true}"), "line 3"},
                  {Replaced(kModel, "nextState", "nxt"), "nxt"},
                  {Replaced(kModel, "\"name\": \"a\"", "\"name\": \"end\""), "twice"},
                  {Replaced(kModel, "\"state\": \"a\",", ""), "has no name"},
                  {Replaced(kModel, "\"reward\": 2", "\"reward\": true"), "reward"},
                  {"{\"states\":" + std::string(99'999, '[') + std::string(99'999, ']') + "}",
                   "no transitions"},
                  {"{}", "no transitions and no grid"},
                  {"[]", "no outcomes"},
                  {R"({"0": {"1": [[1, 0, 0]]}})", "state \"0\", action \"1\": expected"},
                  {R"({"0": {"1": [[1, -1, 0, 0]]}})", "state \"0\", action \"1\""},
                  {R"({"0": {"1": []}})", "state \"0\", action \"1\""},
                  {R"({"0": {"1": [[1, 0, 0, 0]]})", "this is not JSON"}});
}

}  // namespace
}  // namespace bellman::formats

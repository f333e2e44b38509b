#include "tests/unit/formats/reading.h"

namespace bellman::formats {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kPreamble = "discount: 0.5 values: reward\nstates: a b\nactions: go\n";

Lines Outcomes(const std::string& entries) {
  const Reading reading = Read("m.mdp", kPreamble + entries);
  EXPECT_EQ(reading.fault, "");
  return reading.outcomes;
}

TEST(Cassandra, ReadsThePreambleInAnyOrder) {
  const Reading costs =
      Read("m.MDP", "actions:2 # two\nvalues : cost states\n:\n1 discount: .9\nT:* identity");
  EXPECT_THAT(costs.outcomes, ElementsAre("0 0 0 1 0", "0 1 0 1 0"));
  EXPECT_EQ(costs.header.criterion().discount(), 0.9);
  EXPECT_TRUE(costs.header.criterion().minimize());
}

TEST(Cassandra, ReadsEachFormOfTransition) {
  const Lines expected = {"a go a 0.5 0", "a go b 0.5 0", "b go b 1 0"};
  EXPECT_EQ(Outcomes("T: go 0.5\n0.5 0\n1"), expected);
  EXPECT_EQ(Outcomes("T: go : a uniform T: 0 : 1 0 1"), expected);
  EXPECT_EQ(Outcomes("T: * : a : * 0.5\nT: go : b : b 1"), expected);
  EXPECT_EQ(Outcomes("start: b\nT: go uniform\nT: go : b reset"), expected);
}

TEST(Cassandra, LetsLaterEntriesOverwrite) {
  EXPECT_THAT(Outcomes("T: go identity T: go : a : a 0 T: * : a : b 0.3 T: go : a : b 1"),
              ElementsAre("a go b 1 0", "b go b 1 0"));
  EXPECT_THAT(Outcomes("T: go : a : b 1 T: * : * : * 0 T: * : * : a 1\n"
                       "R: go : a : a 7 R: * : * : * 1 R: go : b : * 2"),
              ElementsAre("a go a 1 1", "b go a 1 2"));
}

TEST(Cassandra, ReadsRewardRowsByTarget) {
  EXPECT_THAT(Outcomes("T: go uniform R: go 1 2 3 4 R: go : b -5 +6"),
              ElementsAre("a go a 0.5 1", "a go b 0.5 2", "b go a 0.5 -5", "b go b 0.5 6"));
}

TEST(Cassandra, AveragesRewardsOverObservations) {
  const Reading reading = Read("m.pomdp", kPreamble +
                                              "observations: x y\nT: go 0 1 1 0\n"
                                              "O: go : b 0.25 0.75 O: go : a uniform\n"
                                              "R: go : a : * 4 8  R: go : b 2 4 100 100");
  EXPECT_THAT(reading.outcomes, ElementsAre("a go b 1 7", "b go a 1 3"));
  EXPECT_THAT(reading.start, ElementsAre("a 0.5", "b 0.5"));
  EXPECT_THAT(reading.notes, ElementsAre(HasSubstr("POMDP")));
}

TEST(Cassandra, ReadsEachFormOfStart) {
  const auto start = [](const std::string& line) {
    return Read("m.mdp", kPreamble + line + "\nT: go identity").start;
  };
  EXPECT_THAT(start(""), ElementsAre());
  EXPECT_THAT(start("start: 0.25 0.75"), ElementsAre("a 0.25", "b 0.75"));
  for (const char* line : {"start: b", "start: 1", "start include: b", "start exclude: a"}) {
    EXPECT_THAT(start(line), ElementsAre("b 1")) << line;
  }
  for (const char* line : {"start: uniform", "start: a b"}) {
    EXPECT_THAT(start(line), ElementsAre("a 0.5", "b 0.5")) << line;
  }
}

TEST(Cassandra, DoesNotExpandZeroWildcards) {
  const Reading reading =
      Read("m.mdp", "states: 50000 actions: 1 T: * : * : * 0 T: * : * : 7 1 R: * : * : * : * 2");
  ASSERT_EQ(reading.outcomes.size(), 50000) << reading.fault;
  EXPECT_EQ(reading.outcomes.back(), "49999 0 7 1 2");
}

TEST(Cassandra, NamesTheCauseOfARefusal) {
  ExpectRefusals(
      "m.mdp",
      {{"T: 0 identity", "\"states:\" and \"actions:\" must come first"},
       {kPreamble + "T: go : c : a 1", "m.mdp:4: there is no state \"c\""},
       {kPreamble + "T: go : a 1\nR: go : a 1 1", "m.mdp:4: the entry has too few numbers"},
       {kPreamble + "T: go : a 1 0\n0", "m.mdp:5: the number \"0\" is one too many"},
       {kPreamble + "O: go uniform", "needs a line \"observations:\""},
       {Replaced(kPreamble, "a b", "a a"), "the state \"a\" is listed twice"},
       {kPreamble + "observations: 2 T: go identity O: go : * 0.5 0 R: * : * : * : 0 1",
        "chances sum to 0.5"},
       {"states: 5000000000", "there must be from 1 to"},
       {"states: 1000000 actions: 1 T: * uniform", "more than the limit"}});
}

}  // namespace
}  // namespace bellman::formats

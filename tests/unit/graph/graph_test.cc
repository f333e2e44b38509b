// The graph algorithms against their definitions, on seeded models.

#include <gtest/gtest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <random>
#include <utility>

#include "server/graph/components.h"
#include "server/graph/descent.h"
#include "server/graph/end_components.h"
#include "server/graph/for_each_choice.h"
#include "server/graph/numbered_blocks.h"
#include "server/graph/quotient.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/graph/sure_ways.h"
#include "server/model/mdp_writer.h"
#include "tests/unit/solve/reference/families.h"

namespace bellman {
namespace {

Mdp Numbers(const samples::Table& table) { return samples::Must(samples::Upload(table)).mdp(); }

Mdp Seeded(uint32_t seed) {
  std::mt19937 random(seed);
  return Numbers(reference::Tiny(random, 14));
}

// reach[a][b]: whether `allowed` choices lead from a to b in any number of moves, 0 included.
std::vector<StateSet> Closure(const Mdp& mdp, const ChoiceSet& allowed) {
  std::vector<StateSet> reach(mdp.end() + 1, StateSet(mdp.end() + 1, 0));
  for (StateId state = 0; state <= mdp.end(); ++state) reach[state][state] = 1;
  ForEachChoice(mdp, [&](const Move& move) {
    for (const StateId next : move.next()) reach[move.state][next] |= allowed[move.number];
  });
  for (StateId via = 0; via <= mdp.end(); ++via) {
    for (StateSet& from : reach) {
      for (StateId to = 0; to <= mdp.end(); ++to) from[to] |= from[via] & reach[via][to];
    }
  }
  return reach;
}

void ExpectSolvingOrder(const Mdp& mdp, const Components& components) {
  uint32_t live = 0;
  for (StateId state = 0; state < mdp.end(); ++state) live += mdp.terminal(state) ? 0 : 1;
  EXPECT_EQ(components.states.size(), live);
  ForEachChoice(mdp, [&](const Move& move) {
    for (const StateId next : move.next()) {
      EXPECT_TRUE(mdp.terminal(next) || components.of[next] <= components.of[move.state]);
    }
  });
}

TEST(StrongComponents, AreTheMutuallyReachableStatesInSolvingOrder) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    const Mdp mdp = Seeded(seed);
    const Components components = StrongComponents(mdp);
    const auto reach = Closure(mdp, ChoiceSet(mdp.choice_count(), 1));
    ExpectSolvingOrder(mdp, components);
    for (const StateId a : components.states) {
      for (const StateId b : components.states) {
        ASSERT_EQ(components.of[a] == components.of[b], reach[a][b] && reach[b][a]) << seed;
      }
    }
  }
}

TEST(NumberedBlocks, FollowTheNumberingEitherWayOrGiveUp) {
  std::mt19937 random(1);
  const samples::Table table = reference::Stages(random, 400);
  std::vector<StateId> backwards(table.states.size());
  for (StateId state = 0; state < backwards.size(); ++state)
    backwards[state] = backwards.size() - 1 - state;
  for (const Mdp& mdp : {Numbers(table), Numbers(reference::Renumbered(table, backwards))}) {
    const std::optional<Components> blocks = NumberedBlocks(mdp);
    ASSERT_TRUE(blocks);
    EXPECT_GE(blocks->size(), 399U);
    ExpectSolvingOrder(mdp, *blocks);
  }
  const auto shuffled = reference::RandomNumbering(random, backwards.size());
  EXPECT_FALSE(NumberedBlocks(Numbers(reference::Renumbered(table, shuffled))));
  EXPECT_FALSE(NumberedBlocks(Numbers(reference::Floor(random, 70))));
}

TEST(EndComponents, AreWhatIsLeftOnceChoicesWithNoWayBackAreDropped) {
  for (uint32_t seed = 0; seed < 500; ++seed) {
    const Mdp mdp = Seeded(seed);
    ChoiceSet inside(mdp.choice_count(), 1);
    for (ChoiceSet before; before != inside;) {
      before = inside;
      const auto reach = Closure(mdp, before);
      inside = ChoicesWhere(mdp, [&](const Move& move) {
        return before[move.number] != 0 && std::ranges::all_of(move.next(), [&](StateId next) {
                 return reach[next][move.state] != 0;
               });
      });
    }
    const EndComponents loops = MaximalEndComponents(mdp);
    ASSERT_EQ(loops.inside, inside) << seed;
    const auto reach = Closure(mdp, inside);
    for (const StateId a : loops.sets.states) {
      for (const StateId b : loops.sets.states) {
        ASSERT_EQ(loops.sets.of[a] == loops.sets.of[b], reach[a][b] != 0) << seed;
      }
    }
  }
}

// Splitting into components alone would take one round for each rung.
TEST(EndComponents, OfALongLadderAreItsRungs) {
  constexpr StateId kRungs = 200'000;
  const Mdp ladder = WriteMdp(kRungs, [](StateId state, ChoiceWriter& writer) {
    writer.Add(state, 1);
    writer.EndChoice(0);
    writer.Add(state == 0 ? 0 : state - 1, 0.5);
    writer.Add(state + 1, 0.5);
    writer.EndChoice(0);
  });
  EXPECT_EQ(MaximalEndComponents(ladder).sets.size(), kRungs);
}

TEST(SureReachability, KeepsTheStatesThatNeedTakeNoRiskAndGivesTheWay) {
  for (uint32_t seed = 0; seed < 500; ++seed) {
    const Mdp mdp = Seeded(seed);
    StateSet target(mdp.end() + 1, 0);
    target[seed % mdp.end()] = 1;
    const auto hopeful = [&](const ChoiceSet& allowed) {
      StateSet states;
      for (const StateSet& from : Closure(mdp, allowed)) states.push_back(from[seed % mdp.end()]);
      return states;
    };
    StateSet sure(target.size(), 1);
    for (StateSet before; before != sure;) {
      before = sure;
      sure = hopeful(ChoicesWithin(mdp, before));
    }
    const Attractor found = CanSurelyReach(mdp, target);
    ASSERT_EQ(found.states, sure) << seed;
    ASSERT_EQ(hopeful(ChoicesWhere(mdp,
                                   [&](const Move& move) {
                                     return std::cmp_equal(found.choice[move.state], move.choice) &&
                                            move.StaysIn(sure);
                                   })),
              sure)
        << seed;
  }
}

std::vector<uint32_t> MovesByRelaxing(const Mdp& mdp, const ChoiceSet& allowed,
                                      const StateSet& target) {
  std::vector<uint32_t> fewest;
  for (const uint8_t member : target) fewest.push_back(member != 0 ? 0 : kUnreached);
  for (std::vector<uint32_t> before; before != fewest;) {
    before = fewest;
    ForEachChoice(mdp, [&](const Move& move) {
      for (const StateId next : move.next()) {
        if (allowed[move.number] != 0 && fewest[next] < fewest[move.state]) {
          fewest[move.state] = fewest[next] + 1;
        }
      }
    });
  }
  return fewest;
}

ChoiceSet MostChoices(const Mdp& mdp, std::mt19937& random, uint32_t one_missing_in) {
  ChoiceSet allowed(mdp.choice_count());
  for (uint8_t& choice : allowed) choice = random() % one_missing_in == 0 ? 0 : 1;
  return allowed;
}

TEST(MovesTo, AreTheFewestByTheAllowedChoices) {
  std::mt19937 random(2);
  const Mdp stock = Numbers(reference::Stock(random, 300));
  ASSERT_TRUE(stock.shared_rows());
  for (const Mdp& mdp : {stock, Numbers(reference::Floor(random, 40)), Seeded(1), Seeded(2)}) {
    const ChoiceSet allowed = MostChoices(mdp, random, 4);
    StateSet target(mdp.end() + 1, 0);
    target[0] = target[mdp.end()] = 1;
    EXPECT_EQ(MovesTo(mdp, target, &allowed), MovesByRelaxing(mdp, allowed, target));
  }
}

void ExpectSureWays(const Mdp& mdp, const ChoiceSet& allowed, const StateSet& target) {
  ChoiceSet safe = allowed;
  std::vector<uint32_t> moves;
  for (ChoiceSet before; before != safe;) {
    before = safe;
    moves = MovesByRelaxing(mdp, before, target);
    safe = ChoicesWhere(mdp, [&](const Move& move) {
      return before[move.number] != 0 && target[move.state] == 0 &&
             std::ranges::none_of(move.next(), [&](StateId to) { return moves[to] == kUnreached; });
    });
  }
  const SureWays ways(mdp, allowed, target);
  EXPECT_EQ(ways.choices, safe);
  EXPECT_EQ(ways.moves, moves);
}

TEST(SureWays, AreWhatIsLeftOnceChoicesThatMayBeCutOffAreDropped) {
  for (uint32_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const Mdp mdp = Numbers(seed % 3 == 0 ? reference::Lake(random, 24)
                                          : reference::Patchwork(random, 10 + seed));
    StateSet target(mdp.end() + 1, 0);
    for (int i = 0; i < 4; ++i) target[random() % target.size()] = 1;
    ExpectSureWays(mdp, MostChoices(mdp, random, 8), target);
  }
}

// Each rung may wait, or try for the target at the risk of the rung below. The lowest only waits.
Mdp RiskyLadder(StateId rungs) {
  return WriteMdp(rungs + 1, [&](StateId state, ChoiceWriter& writer) {
    writer.Add(state, 1);
    writer.EndChoice(0);
    if (state == 0) return;
    writer.Add(rungs + 1, 0.5);
    writer.Add(state == rungs ? state : state - 1, 0.5);
    writer.EndChoice(0);
  });
}

// Losing one rung a round would take quadratic time.
TEST(SureWays, LeadOnlyFromTheSafeTopOfALongLadder) {
  const Mdp small = RiskyLadder(30);
  ExpectSureWays(small, ChoiceSet(small.choice_count(), 1), TerminalStates(small));
  constexpr StateId kRungs = 200'000;
  const Mdp ladder = RiskyLadder(kRungs);
  const SureWays ways(ladder, ChoiceSet(ladder.choice_count(), 1), TerminalStates(ladder));
  EXPECT_EQ(ways.CountTravellers(), 1);
  EXPECT_TRUE(ways.Travels(kRungs));
}

TEST(Reversed, HasEachEdgeBackwardsInOneOrderAtAnyThreadCount) {
  std::mt19937 random(4);
  const Digraph graph = Successors(Numbers(reference::Scattered(random, 5000)));
  std::vector<std::vector<uint32_t>> sources(graph.size());
  for (uint32_t node = graph.size(); node-- > 0;) {
    for (const uint32_t target : graph[node]) sources[target].push_back(node);
  }
  const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, 5);
  for (const int threads : {1, 2, 5}) {
    const Digraph reversed = tbb::task_arena(threads).execute([&] { return Reversed(graph); });
    for (uint32_t node = 0; node < graph.size(); ++node) {
      ASSERT_TRUE(std::ranges::equal(reversed[node], sources[node])) << threads;
    }
  }
}

TEST(Quotient, KeepsTheLikeliestFreeWayToEachPlaceAndEveryOtherChoice) {
  samples::Table table;
  table.states = {{{0, {{1}}},
                   {1, {{0, 0.5}, {2, 0.5}}},
                   {2, {{1, 0.5}, {4, 0.5}}},
                   {3, {{1, 0.5}, {4, 0.5, -1}}},
                   {4, {{2, 0.5}, {4, 0.5}}}},
                  {{0, {{0}}}, {1, {{0, 0.25}, {3, 0.75}}}, {2, {{0, 0.75}, {4, 0.25}}}},
                  {},
                  {},
                  {}};
  table.terminal_values = {{4, 1}};
  const Mdp mdp = Numbers(table);
  std::vector<std::pair<StateId, int32_t>> kept;
  for (const auto [state, choice] : Collapse(mdp, MaximalEndComponents(mdp), {}, true).origin) {
    kept.emplace_back(state, choice);
  }
  const decltype(kept) expected = {{1, 1}, {0, 2}, {0, 3}, {0, 4}};
  EXPECT_EQ(kept, expected);
}

// A corridor with its exit at state 0. Choice 0 is the only one that can jump ahead, but it drifts
// away, and takes exponentially long. Choice 1 gains `drift` a move.
Mdp Corridor(StateId length, double drift) {
  return WriteMdp(length, [&](StateId state, ChoiceWriter& writer) {
    if (state == 0) return;
    const StateId back = std::min(state + 1, length - 1);
    writer.Add(state - std::min(state, 2U), 0.1);
    writer.Add(back, 0.9);
    writer.EndChoice(0);
    writer.Add(state - 1, (1 + drift) / 2);
    writer.Add(back, (1 - drift) / 2);
    writer.EndChoice(0);
  });
}

TEST(Descent, FollowsTheDriftOrGivesUpWhereThereIsNone) {
  constexpr StateId kLength = 2000;
  for (const double drift : {0.8, 0.0}) {
    const Mdp mdp = Corridor(kLength, drift);
    const std::optional<ChoiceVector> choice =
        Descend(mdp, SureWays(mdp, ChoiceSet(mdp.choice_count(), 1), TerminalStates(mdp)));
    ASSERT_EQ(choice.has_value(), drift > 0);
    if (choice) {
      EXPECT_EQ(std::ranges::count(*choice, 1), kLength - 1);
    }
  }
}

}  // namespace
}  // namespace bellman

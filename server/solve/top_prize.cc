#include "server/solve/top_prize.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "server/graph/for_each_choice.h"
#include "server/graph/sure_ways.h"
#include "server/solve/collapsed.h"
#include "server/solve/steering.h"

namespace bellman {
namespace {

// A choice that can end the episode. Its prize is what it pays, over its chance of ending.
struct Ending {
  uint32_t number;
  double prize = 0;
  double size = 0;  // the same for the sizes of the terms, and for underflow
};

Ending Weigh(const Problem& problem, const Move& move, const StateSet& terminal) {
  double chance = 0;
  double paid = move.reward;
  double size = std::abs(paid) + std::numeric_limits<double>::min();
  for (uint32_t i = 0; i < move.row.size; ++i) {
    if (terminal[move.row.next[i]] == 0) continue;
    const double term = move.row.probability[i] * problem.mdp.terminal_value(move.row.next[i]);
    chance += move.row.probability[i];
    paid += term;
    size += std::abs(term);
  }
  return {move.number, problem.sign * paid / chance, size / chance};
}

// Any policy's total is a mean of prizes, and of 0 if it may never end.
struct TopPrize {
  double value = 0;
  double error = 0;    // how far from it the best total is, for a policy of `flawless` choices
  ChoiceSet flawless;  // those that cannot end, and those with the top prize
};

std::optional<TopPrize> FindTopPrize(const Problem& problem, const StateSet& terminal) {
  const Mdp& mdp = problem.mdp;
  TopPrize top{.flawless = ChoiceSet(mdp.choice_count(), 1)};
  std::vector<std::vector<Ending>> endings(mdp.blocks().size());
  std::atomic<bool> pays_on_the_way = false;
  ParallelRanges(mdp.state_count(), kBlockStates, [&](size_t first, size_t last) {
    if (pays_on_the_way) return;
    std::vector<Ending> found;
    ForEachChoice(mdp, first, last, [&](const Move& move) {
      if (move.Touches(terminal)) {
        found.push_back(Weigh(problem, move, terminal));
      } else if (move.reward != 0) {
        pays_on_the_way.store(true, std::memory_order_relaxed);
      }
    });
    endings[first / kBlockStates] = std::move(found);
  });
  double size = 0;
  for (const Ending& ending : std::views::join(endings)) {
    top.value = std::max(top.value, ending.prize);
    size = std::max(size, ending.size);
  }
  const double rounding = 2 * BackupRounding(problem, size);  // of one prize
  if (pays_on_the_way || !(top.value > 2 * rounding)) return std::nullopt;
  for (const Ending& ending : std::views::join(endings)) {
    if (ending.prize < top.value - (2 * rounding)) top.flawless[ending.number] = 0;
  }
  top.error = 4 * rounding;
  return top;
}

// The travellers as one set, with none of its own choices left.
EndComponents AsOneSet(const Mdp& mdp, const SureWays& ways) {
  EndComponents one{{}, ChoiceSet(mdp.choice_count(), 1)};
  one.sets.of.assign(ways.moves.size(), Components::kNone);
  std::vector<StateId> members;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (ways.Travels(state)) members.push_back(state);
  }
  one.sets.Add(members);
  return one;
}

// The `start` policy wherever it is sure of the prize, and a way to those states from the rest.
ChoiceVector SteerWithin(const Mdp& mdp, const SureWays& ways, const StateSet& terminal,
                         const ChoiceVector& start, const Run& run,
                         absl::FunctionRef<void()> meanwhile) {
  if (start.empty()) return Steer(mdp, ways, run, meanwhile);
  const auto in_use = [&](const Move& move) {
    return ways.choices[move.number] != 0 && std::cmp_equal(start[move.state], move.choice);
  };
  const SureWays kept(mdp, ChoicesWhere(mdp, in_use), terminal);
  StateSet arrived = terminal;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (kept.Travels(state)) arrived[state] = 1;
  }
  ChoiceVector choice = Steer(mdp, SureWays(mdp, ways.choices, arrived), run, meanwhile);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (kept.Travels(state)) choice[state] = start[state];
  }
  return choice;
}

}  // namespace

std::optional<Answer> SolveForTopPrize(
    const Problem& problem, const Request& request, Run& run,
    absl::FunctionRef<Answer(const Problem&, const Request&)> solve_rest) {
  const Mdp& mdp = problem.mdp;
  run.RequireMemory(mdp, 1);
  const StateSet terminal = TerminalStates(mdp);
  std::optional<TopPrize> top = FindTopPrize(problem, terminal);
  if (!top || top->error > request.tolerance / 8) return std::nullopt;
  const SureWays ways(mdp, std::move(top->flawless), terminal);
  if (ways.CountTravellers() <= mdp.state_count() / 4) return std::nullopt;

  run.Uses("sure ways to the best ending");
  std::optional<Collapsed> rest;
  Answer answer;
  const ChoiceVector sure = SteerWithin(mdp, ways, terminal, request.choice, run, [&] {
    rest.emplace(problem, AsOneSet(mdp, ways), top->value, ChoiceVector(), run);
    Request own = rest->Lower(request);
    own.tolerance -= 2 * top->error;
    answer = solve_rest(rest->problem(), own);
  });
  answer.bounds.error = (answer.bounds.error + top->error) * (1 + (4 * kUnitRoundoff));
  answer.bounds.policy_loss =
      (answer.bounds.policy_loss + (2 * top->error)) * (1 + (4 * kUnitRoundoff));
  return rest->Lift(std::move(answer), sure, run);
}

}  // namespace bellman

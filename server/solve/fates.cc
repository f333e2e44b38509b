#include "server/solve/fates.h"

#include <algorithm>
#include <utility>

#include "server/graph/end_components.h"
#include "server/graph/for_each_choice.h"
#include "server/graph/reachability.h"
#include "server/graph/submodels.h"
#include "server/graph/sure_ways.h"
#include "server/solve/gain.h"

namespace bellman {
namespace {

// The end components whose best gain is positive, and a way to earn it.
struct WinningLoops {
  StateSet states;
  ChoiceVector choice;
  std::vector<StateId> undecided;
  bool any = false;
};

// In the loops that never pay less than 0, heads for a choice that pays more.
void SeekRewards(const Problem& problem, const EndComponents& loops, WinningLoops& winning) {
  StateSet target(winning.states.size(), 0);
  ForEachChoice(problem.mdp, [&](const Move& move) {
    if (winning.states[move.state] == 0 || winning.choice[move.state] != kNoChoice) return;
    if (loops.inside[move.number] == 0 || problem.sign * move.reward <= 0) return;
    target[move.state] = 1;
    winning.choice[move.state] = static_cast<int32_t>(move.choice);
  });
  const Attractor seeking = CanReach(problem.mdp, target, &loops.inside);
  for (StateId state = 0; state < problem.mdp.state_count(); ++state) {
    if (seeking.choice[state] != kNoChoice) winning.choice[state] = seeking.choice[state];
  }
}

WinningLoops FindWinningLoops(const Problem& problem, const StateSet& terminal, Run& run) {
  WinningLoops winning{
      StateSet(terminal.size(), 0), ChoiceVector(terminal.size() - 1, kNoChoice), {}};
  if (!HasRepeatableGain(problem, terminal)) return winning;
  run.RequireMemory(problem.mdp, 2);
  const EndComponents loops = MaximalEndComponents(problem.mdp);
  LoopGains gains(problem, loops);
  Run aside = run.Aside();
  for (uint32_t loop = 0; loop < loops.sets.size(); ++loop) {
    const GainRange rewards = gains.Rewards(loop);
    const int sign = rewards.high <= 0 ? -1 : rewards.low >= 0 ? 1 : gains.Sign(loop, aside);
    if (sign < 0) continue;
    for (const StateId state : loops.sets[loop]) {
      if (sign == 0) winning.undecided.push_back(state);
      winning.states[state] = static_cast<uint8_t>(sign);
      winning.choice[state] = gains.choice()[state];
    }
    winning.any = winning.any || sign > 0;
  }
  if (winning.any) SeekRewards(problem, loops, winning);
  return winning;
}

// Where a state or a choice can reach both winning and losing loops, the numbers must show that
// it loses.
void FindCloseCalls(const Mdp& mdp, const WinningLoops& loops, const Gains& gains, Fates& fates) {
  const StateSet hopeful = CanReach(mdp, loops.states).states;
  const auto at_most = [&](StateId state) {
    const double high = gains.values[state] + gains.error;
    return fates.finite[state] != 0 ? 0 : hopeful[state] != 0 ? high : std::min(high, 0.0);
  };
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (hopeful[state] == 0 || fates.winning[state] != 0) continue;
    bool loses = fates.finite[state] != 0 || at_most(state) < 0;
    ForEachChoice(mdp, state, [&](const Move& move) {
      double gain = 0;
      double size = 0;
      bool may_win = false;
      for (uint32_t i = 0; i < move.row.size; ++i) {
        const StateId next = move.row.next[i];
        gain += move.row.probability[i] * at_most(next);
        size += move.row.probability[i] * std::abs(at_most(next));
        may_win = may_win || (hopeful[next] != 0 && fates.finite[next] == 0);
      }
      const double rounding = (move.row.size + 8.0) * kUnitRoundoff * size;
      if (fates.finite[state] != 0 && may_win && !(gain + rounding < 0)) loses = false;
    });
    if (!loses) fates.undecided.push_back(state);
  }
}

// A state wins if its gain is clearly positive, or if it can reach such a state at no risk.
Fates WithWinners(const Mdp& mdp, StateSet havens, const WinningLoops& loops, const Gains& gains) {
  StateSet clear(havens.size(), 0);
  StateSet sure = loops.states;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    clear[state] = gains.values[state] > 6 * gains.error ? 1 : 0;
    sure[state] |= clear[state];
    havens[state] |= sure[state];
  }
  StateSet safe = CanSurelyReach(mdp, havens).states;
  const ChoiceSet riskless = ChoicesWithin(mdp, safe);
  Attractor winning = CanReach(mdp, sure, &riskless);
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    safe[state] -= winning.states[state];
    if (loops.states[state] != 0 && clear[state] == 0) winning.choice[state] = loops.choice[state];
  }
  Fates fates{std::move(safe), std::move(winning.states), std::move(winning.choice),
              loops.undecided};
  std::erase_if(fates.undecided, [&](StateId state) { return fates.winning[state] != 0; });
  if (fates.undecided.empty()) FindCloseCalls(mdp, loops, gains, fates);
  return fates;
}

}  // namespace

Fates FindFates(const Problem& problem, bool all_can_end,
                absl::FunctionRef<Gains(bool tight)> find_gains, Run& run) {
  const StateSet terminal = TerminalStates(problem.mdp);
  WinningLoops loops = FindWinningLoops(problem, terminal, run);
  if (!loops.any) {
    return {
        all_can_end ? StateSet(terminal.size(), 1) : CanSurelyReach(problem.mdp, terminal).states,
        std::move(loops.states), std::move(loops.choice), std::move(loops.undecided)};
  }
  Fates fates = WithWinners(problem.mdp, terminal, loops, find_gains(false));
  return fates.undecided.empty() ? fates
                                 : WithWinners(problem.mdp, terminal, loops, find_gains(true));
}

}  // namespace bellman

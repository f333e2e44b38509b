#include "server/graph/end_components.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "server/graph/for_each_choice.h"
#include "server/graph/predecessors.h"

namespace bellman {
namespace {

// Splits candidate sets into strongly connected components and drops the choices that cross
// between them, until a set loses nothing. Splitting alone would peel a long ladder one rung a
// round, in quadratic time, so sets that keep splitting are also searched from the states that
// just lost a choice, for small closed parts (after Chatterjee and Henzinger).
class EndComponentSearch {
 public:
  EndComponentSearch(const Mdp& mdp, ChoiceSet allowed)
      : mdp_(mdp),
        predecessors_(mdp, allowed),
        alive_(std::move(allowed)),
        choices_left_(size_t{mdp.end()} + 1, 0),
        part_(size_t{mdp.end()} + 1, 0),
        local_(mdp.state_count()),
        seen_(mdp.state_count(), 0) {}

  EndComponents Run() && {
    Candidate all{.states = {}, .round = 0};
    ForEachChoice(mdp_,
                  [&](const Move& move) { choices_left_[move.state] += alive_[move.number]; });
    for (StateId state = 0; state <= mdp_.end(); ++state) {
      (choices_left_[state] == 0 ? dead_ : all.states).push_back(state);
    }
    BuryDead();
    found_.of.assign(size_t{mdp_.end()} + 1, Components::kNone);
    candidates_.push_back(std::move(all));
    while (!candidates_.empty()) {
      Candidate candidate = std::move(candidates_.back());
      candidates_.pop_back();
      Split(std::move(candidate));
    }
    std::vector<uint32_t> place = found_.begin;
    for (StateId state = 0; state < mdp_.end(); ++state) {
      if (found_.of[state] != Components::kNone) found_.states[place[found_.of[state]]++] = state;
    }
    return {std::move(found_), std::move(alive_)};
  }

 private:
  // No live choice leaves a candidate, or enters it.
  struct Candidate {
    std::vector<StateId> states;
    uint32_t round;
  };

  static constexpr uint32_t kPlainRounds = 3;

  template <typename Visit>
  void ForEachLiveChoice(StateId state, const Visit& visit) const {
    ForEachChoice(mdp_, state, [&](const Move& move) {
      if (alive_[move.number] != 0) visit(move);
    });
  }

  void Drop(uint32_t choice) {
    if (std::exchange(alive_[choice], 0) == 0) return;
    const StateId state = predecessors_.owner(choice);
    (--choices_left_[state] == 0 ? dead_ : touched_).push_back(state);
  }

  // Drops every choice that can lead to a state with none left.
  void BuryDead() {
    while (!dead_.empty()) {
      const StateId state = dead_.back();
      dead_.pop_back();
      PollCancellation(state);
      for (const uint32_t choice : predecessors_[state]) Drop(choice);
    }
  }

  Components SplitStates(const std::vector<StateId>& states) {
    for (uint32_t i = 0; i < states.size(); ++i) local_[states[i]] = i;
    Digraph graph;
    std::vector<uint32_t> last_source(states.size(), Components::kNone);
    for (const StateId state : states) {
      ForEachLiveChoice(state, [&](const Move& move) {
        for (const StateId next : move.next()) {
          if (std::exchange(last_source[local_[next]], state) != state)
            graph.target.push_back(local_[next]);
        }
      });
      graph.EndNode();
    }
    Components parts = StrongComponents(graph);
    for (uint32_t i = 0; i < states.size(); ++i) part_[states[i]] = part_count_ + parts.of[i];
    for (StateId& state : parts.states) state = states[state];
    part_count_ += parts.size();
    return parts;
  }

  void Split(Candidate candidate) {
    std::erase_if(candidate.states, [&](StateId state) { return choices_left_[state] == 0; });
    const uint64_t first_part = part_count_;
    const Components parts = SplitStates(candidate.states);
    touched_.clear();
    DropCrossingChoices(parts);
    std::vector<uint8_t> changed(parts.size(), 0);
    for (const StateId state : touched_) changed[part_[state] - first_part] = 1;
    if (candidate.round >= kPlainRounds) PeelClosedSets(size_t{4} * candidate.round);
    for (uint32_t part = 0; part < parts.size(); ++part) {
      std::vector<StateId> states;
      for (const StateId state : parts[part]) {
        if (choices_left_[state] > 0 && part_[state] == first_part + part) states.push_back(state);
      }
      if (states.empty()) continue;
      if (changed[part] == 0) {
        found_.Add(states);
      } else {
        candidates_.push_back({std::move(states), candidate.round + 1});
      }
    }
  }

  // Drops the choices that enter the set, whose states share a part, from another part.
  void DropEntering(std::span<const StateId> states) {
    for (const StateId state : states) {
      for (const uint32_t choice : predecessors_[state]) {
        if (part_[predecessors_.owner(choice)] != part_[state]) Drop(choice);
      }
    }
  }

  // Every crossing choice leaves or enters one of the smaller parts.
  void DropCrossingChoices(const Components& parts) {
    uint32_t largest = 0;
    for (uint32_t part = 0; part < parts.size(); ++part) {
      if (parts[part].size() > parts[largest].size()) largest = part;
    }
    for (uint32_t part = 0; part < parts.size(); ++part) {
      if (part == largest) continue;
      DropEntering(parts[part]);
      for (const StateId state : parts[part]) {
        ForEachLiveChoice(state, [&](const Move& move) {
          const auto elsewhere = [&](StateId next) { return part_[next] != part_[state]; };
          if (std::ranges::any_of(move.next(), elsewhere)) Drop(move.number);
        });
      }
    }
    BuryDead();
  }

  // The states that live choices reach from `start`, or none if there are over `limit`.
  std::vector<StateId> Closure(StateId start, size_t limit) {
    std::vector<StateId> reached = {start};
    seen_[start] = 1;
    for (size_t i = 0; i < reached.size() && reached.size() <= limit; ++i) {
      ForEachLiveChoice(reached[i], [&](const Move& move) {
        for (const StateId next : move.next()) {
          if (std::exchange(seen_[next], 1) == 0) reached.push_back(next);
        }
      });
    }
    for (const StateId state : reached) seen_[state] = 0;
    if (reached.size() > limit) reached.clear();
    return reached;
  }

  // Nothing that enters a closed set comes back, so the set becomes a candidate of its own.
  void PeelClosedSets(size_t limit) {
    const uint64_t first_peeled = part_count_;
    while (!touched_.empty()) {
      const StateId start = touched_.back();
      touched_.pop_back();
      if (choices_left_[start] == 0 || part_[start] >= first_peeled) continue;
      std::vector<StateId> closed = Closure(start, limit);
      if (closed.empty()) continue;
      for (const StateId state : closed) part_[state] = part_count_;
      DropEntering(closed);
      ++part_count_;
      BuryDead();
      candidates_.push_back({std::move(closed), 0});
    }
  }

  const Mdp& mdp_;
  const Predecessors predecessors_;
  ChoiceSet alive_;
  std::vector<uint32_t> choices_left_;
  std::vector<uint64_t> part_;
  uint64_t part_count_ = 0;
  Buffer<uint32_t> local_;
  StateSet seen_;
  std::vector<StateId> dead_;
  std::vector<StateId> touched_;  // lost a choice, but not their last
  std::vector<Candidate> candidates_;
  Components found_;
};

}  // namespace

EndComponents MaximalEndComponents(const Mdp& mdp, ChoiceSet allowed) {
  return EndComponentSearch(mdp, std::move(allowed)).Run();
}

EndComponents MaximalEndComponents(const Mdp& mdp) {
  return MaximalEndComponents(mdp, ChoiceSet(mdp.choice_count(), 1));
}

}  // namespace bellman

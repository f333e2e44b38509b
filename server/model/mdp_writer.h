// Building models that are derived from a valid one, and so need no validation.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "server/model/mdp.h"

namespace bellman {

using TerminalValues = std::shared_ptr<const std::vector<double>>;

// Takes one state's choices: for each, its outcomes and then EndChoice.
class ChoiceWriter {
 public:
  void Add(StateId next, double probability) { moves_.rows.Add(next, probability); }
  void Add(Row row) { moves_.rows.Add(row); }
  void EndChoice(double reward) {
    moves_.rows.EndRow();
    rewards_.push_back(reward);
  }

 private:
  friend Mdp WriteMdp(StateId, absl::FunctionRef<void(StateId, ChoiceWriter&)>, TerminalValues);

  BlockMoves moves_;
  Buffer<double> rewards_;
};

// Calls `write` once for each state, from several threads. Next state `state_count` is the end.
Mdp WriteMdp(StateId state_count, absl::FunctionRef<void(StateId, ChoiceWriter&)> write,
             TerminalValues terminal_values = nullptr);

// The same moves, shared, with other rewards. `write(state, rewards)` fills in those of a state
// that has choices, and is called from several threads.
Mdp WithRewards(const Mdp& mdp, absl::FunctionRef<void(StateId, double*)> write,
                TerminalValues terminal_values = nullptr);

}  // namespace bellman

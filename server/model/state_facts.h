#pragma once

#include <absl/status/status.h>

#include <string_view>
#include <vector>

#include "server/model/allowance.h"
#include "server/model/faults.h"
#include "server/model/input.h"
#include "server/model/parts.h"

namespace bellman {

// What StateChunks say, held until the states and their choices are known.
class StateFacts {
 public:
  StateFacts(Faults& faults, Allowance& allowance) : faults_(faults), allowance_(allowance) {}

  absl::Status Add(const StateChunk& chunk);

  // Marks the states that were given a terminal value.
  void MarkDeclaredTerminal(std::vector<bool>& marks) const;

  // Checks the facts and adds them to `parts`, which has its blocks. `slack` is ChoiceStream's.
  absl::Status Apply(StateId state_count, const std::vector<Buffer<double>>& slack,
                     ModelParts& parts);

 private:
  struct Numbers {
    std::vector<StateId> states;
    std::vector<double> values;
  };

  absl::Status Append(Numbers& numbers, const StateNumbers& more, std::string_view field);
  bool InRange(StateId state, std::string_view field);
  absl::Status ApplyRewards(const std::vector<Buffer<double>>& slack, ModelParts& parts);
  absl::Status ApplyTerminalValues(ModelParts& parts);
  void ApplyStart(ModelParts& parts);
  void ApplyLabels(ModelParts& parts);

  Faults& faults_;
  Allowance& allowance_;
  StateId state_count_ = 0;
  Numbers rewards_;
  Numbers terminal_values_;
  Numbers start_;
  Labels labels_;
};

}  // namespace bellman

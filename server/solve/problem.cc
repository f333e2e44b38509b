#include "server/solve/problem.h"

#include <algorithm>

#include "server/graph/numbered_blocks.h"
#include "server/linear/multiply.h"
#include "server/linear/system.h"

namespace bellman {

Values ConstantValues(const Problem& problem, double value) {
  const Mdp& mdp = problem.mdp;
  Values values(size_t{mdp.end()} + 1 + kVectorPadding, 0.0);
  if (value == 0 && !mdp.terminal_values()) return values;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    values[state] = mdp.terminal(state) ? problem.sign * mdp.terminal_value(state) : value;
  }
  return values;
}

double RewardScale(const Mdp& mdp) {
  return std::max({-mdp.lowest_reward(), mdp.highest_reward(),
                   mdp.terminal_values() ? LargestMagnitude(*mdp.terminal_values()) : 0.0});
}

uint64_t PolicyBytes(const Mdp& mdp) {
  const uint64_t rows = mdp.shared_rows() ? mdp.shared_rows()->size() : mdp.choice_count();
  const uint64_t row_bytes = 12 * mdp.entry_count() / std::max<uint64_t>(rows, 1);
  return (row_bytes + 36) * mdp.state_count();
}

uint64_t OrderBytes(const Mdp& mdp) {
  return static_cast<uint64_t>(((16 * EntriesPerState(mdp)) + 48) * mdp.state_count());
}

double BackupCost(const Mdp& mdp) {
  return static_cast<double>(mdp.entry_count() + mdp.choice_count() +
                             (uint64_t{2} * mdp.state_count()));
}

double PolicySweepCost(const Mdp& mdp) {
  const double rows = mdp.shared_rows() ? mdp.shared_rows()->size() : 0;
  double own_rows = 0;
  for (const Block& block : mdp.blocks()) own_rows += block.moves->rows.size();
  const double row_length = static_cast<double>(mdp.entry_count()) / std::max(rows + own_rows, 1.0);
  return std::clamp(mdp.state_count() * (row_length + 3), 1.0, std::max(BackupCost(mdp), 1.0));
}

}  // namespace bellman

#include "server/model/summary.h"

#include <algorithm>

#include "server/model/grid_world.h"
#include "server/model/parts.h"

namespace bellman {
namespace {

constexpr size_t kTerminalStatesShown = 20;
constexpr size_t kLabelsShown = 100;

void NameTerminalStates(const Model& model, uint32_t block, std::vector<std::string>& names) {
  const StateId first = block * kBlockStates;
  const StateId last = first + model.parts().blocks[block].state_count();
  for (StateId state = first; state < last && names.size() < kTerminalStatesShown; ++state) {
    if (model.mdp().terminal(state) && !model.IsWall(state) && !model.IsDeadEnd(state)) {
      names.push_back(model.StateName(state));
    }
  }
}

}  // namespace

ModelSummary Summarize(const Model& model) {
  const ModelParts& parts = model.parts();
  ModelSummary summary;
  summary.state_count = parts.mdp.state_count();
  summary.choice_count = parts.mdp.choice_count();
  for (uint32_t number = 0; number < parts.blocks.size(); ++number) {
    const ModelBlock& block = parts.blocks[number];
    summary.transition_count += block.transition_count;
    summary.terminal_count += block.terminal_count;
    if (block.terminal_count > 0) NameTerminalStates(model, number, summary.terminal_states);
  }
  summary.rescaled_row_count = parts.rescaled_row_count;
  summary.unavailable_choice_count = parts.unavailable_count;
  summary.dead_end_count = static_cast<uint32_t>(parts.dead_ends.size());
  std::vector<std::string_view> labels = LabelNames(parts);
  labels.resize(std::min(labels.size(), kLabelsShown));
  summary.labels.assign(labels.begin(), labels.end());
  summary.has_start = !model.start().empty();
  summary.memory_bytes = model.MemoryBytes();
  summary.grid_width = parts.grid ? parts.grid->width() : 0;
  summary.wall_count = model.wall_count();
  return summary;
}

}  // namespace bellman

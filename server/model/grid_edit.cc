#include "server/model/grid_edit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "server/base/status.h"
#include "server/model/action_finder.h"
#include "server/model/block_editor.h"
#include "server/model/grid_blocks.h"

namespace bellman {
namespace {

bool HasMoves(const CellKind& kind) { return !kind.wall && !kind.terminal_value; }

// The cells whose kind changed.
std::set<StateId> ChangeCells(const Model& model, const ModelEdit& edit, GridWorld& grid,
                              Faults& faults) {
  std::set<StateId> changed;
  for (const bool wall : {true, false}) {
    for (const std::string_view name : wall ? edit.block_cells : edit.free_cells) {
      const std::optional<StateId> cell = RequireState(model, name, 0, faults);
      if (!cell) continue;
      CellKind kind = grid.KindAt(*cell);
      if (!changed.insert(*cell).second && kind.wall != wall) {
        faults.Add({.state = cell}, "the cell is both blocked and freed");
      }
      kind.wall = wall;
      grid.SetKind(*cell, std::move(kind));
    }
  }
  if (grid.wall_count() == grid.cell_count()) faults.Add({}, "the grid would be nothing but walls");
  if (const auto goal = edit.goal ? RequireState(model, *edit.goal, 0, faults) : std::nullopt) {
    if (grid.KindAt(*goal).wall) faults.Add({.state = goal}, "a wall cannot be the goal");
    for (const StateId cell : grid.MoveGoal(*goal)) changed.insert(cell);
  }
  return changed;
}

void KeepChoiceEdits(const ChoiceEdits& choices, GridWorld& grid, Faults& faults) {
  for (const auto& [choice, edit] : choices) {
    const auto& [cell, action] = choice;
    if (edit.outcomes.size() > 0 && !HasMoves(grid.KindAt(cell))) {
      faults.Add({0, cell, action}, "a wall or a terminal cell has no moves");
    }
    ChoiceEdit& kept = grid.choice_edits[choice];
    if (edit.remove || edit.outcomes.size() > 0) kept = edit;
    kept.reward = edit.reward;
  }
}

// A cell that has lost every move may become terminal.
void SetTerminalValue(StateId cell, double value, GridWorld& grid, Faults& faults) {
  CellKind kind = grid.KindAt(cell);
  const auto first = grid.choice_edits.lower_bound({cell, 0});
  const auto last = grid.choice_edits.lower_bound({cell + 1, 0});
  const auto lost = std::count_if(first, last, [](const auto& edit) {
    return edit.second.remove || std::isinf(edit.second.reward.value_or(0));
  });
  if (kind.wall) {
    faults.Add({.state = cell}, "a wall cannot have a terminal value");
  } else if (!kind.terminal_value && lost < grid.action_count()) {
    faults.Add({.state = cell}, "it has actions, so it cannot have a terminal value");
  }
  kind.terminal_value = value;
  grid.SetKind(cell, std::move(kind));
}

// The blocks with a move that these changes may alter, ascending.
std::vector<uint32_t> TouchedBlocks(const GridWorld& grid, const std::set<StateId>& cells,
                                    const ChoiceEdits& choices) {
  std::set<uint32_t> numbers;
  const int64_t width = grid.width();
  for (const StateId cell : cells) {
    for (const int64_t middle : {cell - width, int64_t{cell}, cell + width}) {
      for (const int64_t near : {middle - 1, middle, middle + 1}) {
        if (near >= 0 && near < grid.cell_count())
          numbers.insert(BlockOf(static_cast<StateId>(near)));
      }
    }
  }
  for (const auto& [choice, edit] : choices) numbers.insert(BlockOf(choice.first));
  for (const auto& [choice, edit] : grid.choice_edits) {
    const Outcomes outcomes = edit.outcomes.view();
    const auto changed = [&](StateId next) { return cells.contains(next); };
    if (std::any_of(outcomes.next, outcomes.next + outcomes.size, changed)) {
      numbers.insert(BlockOf(choice.first));
    }
  }
  return {numbers.begin(), numbers.end()};
}

// The kept edits that apply to these blocks as the cells now stand. An outcome that leads into a
// wall stays put, as any move does.
ChoiceEdits EditsInForce(const GridWorld& grid, const std::vector<uint32_t>& numbers) {
  ChoiceEdits edits;
  for (const auto& [choice, edit] : grid.choice_edits) {
    const StateId cell = choice.first;
    if (!HasMoves(grid.KindAt(cell)) || !std::ranges::binary_search(numbers, BlockOf(cell)))
      continue;
    ChoiceEdit& applied = edits[choice];
    applied.remove = edit.remove;
    applied.reward = edit.reward;
    for (uint32_t i = 0; i < edit.outcomes.size(); ++i) {
      Outcomes outcome = edit.outcomes.view().Part(i, 1);
      if (grid.KindAt(*outcome.next).wall) outcome.next = &cell;
      applied.outcomes.Append(outcome);
    }
  }
  return edits;
}

}  // namespace

absl::Status EditGrid(const Model& model, const ModelEdit& edit, const ChoiceEdits& choices,
                      std::map<StateId, double>& terminal_values, ModelParts& parts, Faults& faults,
                      Allowance& allowance) {
  if (!edit.all_rewards.empty()) {
    return Invalid("a grid's rewards follow from its cells: change step_reward, or set_rewards");
  }
  BELLMAN_RETURN_IF_ERROR(allowance.Take(parts.grid->MemoryBytes()));
  const auto grid = std::make_shared<GridWorld>(*parts.grid);
  grid->slip = edit.slip.value_or(grid->slip);
  grid->step_reward = edit.step_reward.value_or(grid->step_reward);
  CheckGridSettings(grid->slip, grid->step_reward, faults);
  std::set<StateId> cells = ChangeCells(model, edit, *grid, faults);
  KeepChoiceEdits(choices, *grid, faults);
  for (const auto& [cell, value] : terminal_values) {
    SetTerminalValue(cell, value, *grid, faults);
    cells.insert(cell);
  }
  if (faults.count() > 0) return absl::OkStatus();

  std::vector<uint32_t> numbers = TouchedBlocks(*grid, cells, choices);
  if (grid->slip != parts.grid->slip || grid->step_reward != parts.grid->step_reward) {
    numbers.resize(parts.blocks.size());
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  BELLMAN_ASSIGN_OR_RETURN(std::vector<ModelBlock> blocks, GridBlocks(*grid, numbers, allowance));
  for (size_t i = 0; i < numbers.size(); ++i) parts.blocks[numbers[i]] = std::move(blocks[i]);
  for (const StateId cell : cells) {
    const CellKind& kind = grid->KindAt(cell);
    terminal_values[cell] = kind.wall ? 0 : kind.terminal_value.value_or(0);
  }
  if (std::ranges::any_of(cells, [&](StateId cell) { return grid->KindAt(cell).start; })) {
    parts.start = GridStart(*grid);
  }
  parts.grid = grid;
  return ChangeChoices(EditsInForce(*grid, numbers), parts, faults, allowance);
}

}  // namespace bellman

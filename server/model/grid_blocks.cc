#include "server/model/grid_blocks.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>
#include <utility>

#include "server/base/parallel.h"
#include "server/base/status.h"
#include "server/model/block_writer.h"

namespace bellman {
namespace {

// The eight directions, clockwise from up.
constexpr uint32_t kDirections = 8;
constexpr std::array<int, kDirections> kStepX = {0, 1, 1, 1, 0, -1, -1, -1};
constexpr std::array<int, kDirections> kStepY = {-1, -1, 0, 1, 1, 1, 0, -1};
constexpr std::array<uint32_t, kDirections> kDirectionOfAction = {0, 2, 4, 6, 1, 3, 5, 7};

// Where a move in each direction ends, and what arriving there pays.
struct Landings {
  std::array<StateId, kDirections> cell;
  std::array<double, kDirections> reward;
  bool any_pays = false;
};

// `turn` is 2 for four directions, or 1 for eight.
Landings LandingsFrom(const GridWorld& grid, StateId cell, uint32_t turn) {
  const CellKind& here = grid.KindAt(cell);
  const uint32_t column = cell % grid.width();
  Landings landings;
  const auto land = [&](uint32_t direction, bool way_is_clear) {
    // Unsigned numbers wrap, so a step over the top or the left edge is out of range too.
    const StateId target = cell + kStepY[direction] * grid.width() + kStepX[direction];
    const bool inside = column + kStepX[direction] < grid.width() && target < grid.cell_count();
    const CellKind& there = inside ? grid.KindAt(target) : here;
    const bool moves = way_is_clear && inside && !there.wall && (!there.water || here.water);
    landings.cell[direction] = moves ? target : cell;
    landings.reward[direction] = (moves ? there : here).arrival_reward;
    landings.any_pays |= landings.reward[direction] != 0;
  };
  for (uint32_t direction = 0; direction < kDirections; direction += 2) land(direction, true);
  for (uint32_t direction = 1; turn == 1 && direction < kDirections; direction += 2) {
    land(direction, landings.cell[direction - 1] != cell &&
                        landings.cell[(direction + 1) % kDirections] != cell);
  }
  return landings;
}

void WriteMoves(const GridWorld& grid, StateId cell, BlockWriter& writer) {
  const uint32_t turn = kDirections / grid.action_count();
  const Landings landings = LandingsFrom(grid, cell, turn);
  for (uint32_t action = 0; action < grid.action_count(); ++action) {
    std::array<StateId, 3> next;
    std::array<double, 3> probability;
    std::array<double, 3> reward;
    uint32_t size = 0;
    const auto add = [&](uint32_t direction, double chance) {
      if (chance == 0) return;
      uint32_t entry = 0;
      while (entry < size && next[entry] != landings.cell[direction]) ++entry;
      probability[entry] = entry < size ? probability[entry] + chance : chance;
      next[entry] = landings.cell[direction];
      reward[entry] = landings.reward[direction];
      size = std::max(size, entry + 1);
    };
    const uint32_t ahead = kDirectionOfAction[action];
    add(ahead, 1 - grid.slip);
    add((ahead + turn) % kDirections, grid.slip / 2);
    add((ahead + kDirections - turn) % kDirections, grid.slip / 2);
    writer.Add({.action = action,
                .reward = grid.step_reward * (ahead % 2 == 0 ? 1 : std::numbers::sqrt2),
                .outcomes = {size, next.data(), probability.data(),
                             landings.any_pays ? reward.data() : nullptr}});
  }
}

ModelBlock WriteBlock(const GridWorld& grid, uint32_t number, BlockWriter& writer) {
  const StateId first = number * kBlockStates;
  const StateId last = std::min(first + kBlockStates, grid.cell_count());
  const uint32_t choices = (last - first) * grid.action_count();
  writer.Open(first, nullptr);
  writer.Expect(choices, grid.slip == 0 ? choices : 3 * choices);
  for (StateId cell = first; cell < last; ++cell) {
    const CellKind& kind = grid.KindAt(cell);
    if (!kind.wall && !kind.terminal_value) WriteMoves(grid, cell, writer);
    writer.EndState(!kind.wall && kind.terminal_value);
  }
  return writer.Close();
}

std::shared_ptr<const std::vector<double>> GridTerminalValues(const GridWorld& grid) {
  std::vector<double> values;
  for (StateId cell = 0; cell < grid.cell_count(); ++cell) {
    const CellKind& kind = grid.KindAt(cell);
    if (kind.wall || kind.terminal_value.value_or(0) == 0) continue;
    values.resize(grid.cell_count());
    values[cell] = *kind.terminal_value;
  }
  return values.empty() ? nullptr : std::make_shared<const std::vector<double>>(std::move(values));
}

}  // namespace

absl::Status ExpandGrid(const Grid& grid, std::string_view source, Allowance& allowance,
                        ModelParts& parts) {
  BELLMAN_ASSIGN_OR_RETURN(GridWorld world, GridWorld::Create(grid, source));
  BELLMAN_RETURN_IF_ERROR(
      allowance.Take(world.MemoryBytes() + sizeof(double) * world.cell_count()));
  std::vector<uint32_t> numbers(BlockCount(world.cell_count()));
  std::iota(numbers.begin(), numbers.end(), 0);
  BELLMAN_ASSIGN_OR_RETURN(parts.blocks, GridBlocks(world, numbers, allowance));
  parts.terminal_values = GridTerminalValues(world);
  parts.start = GridStart(world);
  parts.names.actions = world.ActionNames();
  parts.grid = std::make_shared<const GridWorld>(std::move(world));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<ModelBlock>> GridBlocks(const GridWorld& grid,
                                                   std::span<const uint32_t> numbers,
                                                   Allowance& allowance) {
  constexpr size_t kBlocksInTask = 8;
  const uint64_t choice_bytes = grid.slip == 0 ? 28 : 76;
  const uint64_t cells = std::min<uint64_t>(numbers.size() * kBlockStates, grid.cell_count());
  const uint64_t open_cells = std::min<uint64_t>(cells, grid.cell_count() - grid.wall_count());
  const uint64_t bytes = sizeof(uint32_t) * cells + choice_bytes * grid.action_count() * open_cells;
  BELLMAN_RETURN_IF_ERROR(allowance.Take(bytes));
  std::vector<ModelBlock> blocks(numbers.size());
  ParallelRanges(numbers.size(), kBlocksInTask, [&](size_t first, size_t last) {
    Faults none;  // a checked grid gives valid choices
    BlockWriter writer({.state_count = grid.cell_count(), .penalty = -kInfinity}, none);
    for (size_t i = first; i < last; ++i) blocks[i] = WriteBlock(grid, numbers[i], writer);
  });
  return blocks;
}

std::shared_ptr<const std::vector<StartShare>> GridStart(const GridWorld& grid) {
  std::vector<StartShare> start;
  for (StateId cell = 0; cell < grid.cell_count(); ++cell) {
    const CellKind& kind = grid.KindAt(cell);
    if (kind.start && !kind.wall) start.push_back({cell, 0});
  }
  if (start.empty()) return nullptr;
  for (StartShare& share : start) share.probability = 1 / static_cast<double>(start.size());
  return std::make_shared<const std::vector<StartShare>>(std::move(start));
}

}  // namespace bellman

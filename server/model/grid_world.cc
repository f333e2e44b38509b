#include "server/model/grid_world.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <set>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/limits.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

struct GridAction {
  std::string_view name;
  std::string_view arrow;
  std::string_view typed_arrow;
};

constexpr std::array<GridAction, 8> kGridActions = {{{"up", "↑", "^"},
                                                     {"right", "→", ">"},
                                                     {"down", "↓", "v"},
                                                     {"left", "←", "<"},
                                                     {"up-right", "↗", "^>"},
                                                     {"down-right", "↘", "v>"},
                                                     {"down-left", "↙", "v<"},
                                                     {"up-left", "↖", "^<"}}};

void CheckKind(const CellKind& kind, const std::string& where, Faults& faults) {
  faults.CheckNumber({}, "the arrival reward of " + where, kind.arrival_reward);
  faults.CheckNumber({}, "the terminal value of " + where, kind.terminal_value.value_or(0));
  if (kind.label.size() > kMaxNameBytes) {
    faults.Add({}, "the label of {} is longer than the limit of {} bytes", where, kMaxNameBytes);
  }
}

using Kinds = std::array<std::optional<CellKind>, 128>;

Kinds ReadLegend(const Grid& grid, Faults& faults) {
  Kinds kinds;
  kinds['.'] = CellKind{};
  kinds['#'] = CellKind{.wall = true};
  kinds['S'] = CellKind{.start = true};
  for (const auto& [key, kind] : grid.legend) {
    if (key.size() == 1 && absl::ascii_isascii(key[0])) {
      CheckKind(kind, Quote(key), faults);
      kinds[static_cast<unsigned char>(key[0])] = kind;
    } else {
      faults.Add({}, "the legend's key {} is not one ASCII character", Quote(key));
    }
  }
  return kinds;
}

void CheckPicture(const Grid& grid, const Kinds& kinds, Faults& faults) {
  const size_t width = grid.rows.front().size();
  for (size_t y = 0; y < grid.rows.size(); ++y) {
    const std::string& row = grid.rows[y];
    const auto unknown = std::ranges::find_if(
        row, [&](unsigned char symbol) { return symbol >= kinds.size() || !kinds[symbol]; });
    if (unknown == row.end()) {
      if (row.size() == width) continue;
      faults.Add({}, "row {} of the grid has {} cells, but row 0 has {}", y, row.size(), width);
    } else if (absl::ascii_isascii(*unknown)) {
      faults.Add({}, "the cell {},{} is {}, which is not in the legend", unknown - row.begin(), y,
                 Quote({&*unknown, 1}));
    } else {
      faults.Add({}, "the cell {},{} is not an ASCII character", unknown - row.begin(), y);
    }
  }
}

// `cell` with the role of `other`. Whether it is a wall, a start or water stays with the cell.
CellKind InRoleOf(CellKind cell, const CellKind& other) {
  cell.arrival_reward = other.arrival_reward;
  cell.terminal_value = other.terminal_value;
  cell.label = other.label;
  return cell;
}

}  // namespace

void CheckGridSettings(double slip, double step_reward, Faults& faults) {
  if (!(slip >= 0 && slip <= 1)) faults.Add({}, "the slip is {}, but must be from 0 to 1", slip);
  // A diagonal move pays more, and must stay within the limit too.
  if (faults.CheckNumber({}, "the step reward", step_reward)) {
    faults.CheckNumber({}, "twice the step reward", 2 * step_reward);
  }
}

absl::StatusOr<GridWorld> GridWorld::Create(const Grid& grid, std::string_view source) {
  if (grid.rows.empty() || grid.rows.front().empty()) return Invalid("the grid has no cells");
  const uint64_t cell_count = grid.rows.size() * grid.rows.front().size();
  BELLMAN_RETURN_IF_ERROR(CheckLimit(cell_count, kMaxStates, "cells"));
  Faults faults;
  CheckGridSettings(grid.slip, grid.step_reward, faults);
  auto picture = std::make_shared<Picture>(Picture{{}, grid.legend, ReadLegend(grid, faults)});
  CheckPicture(grid, picture->kinds, faults);
  for (const auto& [cell, kind] : grid.cells) {
    CheckKind(kind, fmt::format("cell {}", cell), faults);
    if (cell < cell_count) continue;
    faults.Add({}, "there is no cell {}: they are numbered from 0 to {}", cell, cell_count - 1);
  }
  BELLMAN_RETURN_IF_ERROR(faults.ToStatus("the grid", source, {}));

  picture->cells.reserve(cell_count);
  for (const std::string& row : grid.rows) picture->cells += row;
  GridWorld world;
  world.picture_ = std::move(picture);
  world.width_ = static_cast<uint32_t>(grid.rows.front().size());
  world.diagonals_ = grid.diagonals;
  world.slip = grid.slip;
  world.step_reward = grid.step_reward;
  world.differs_.resize(cell_count);
  for (StateId cell = 0; cell < cell_count; ++cell) {
    if (world.Pictured(cell).wall) ++world.wall_count_;
  }
  for (const auto& [cell, kind] : grid.cells) world.SetKind(cell, kind);
  if (world.wall_count_ == cell_count) return Invalid("the grid has nothing but walls");
  return world;
}

void GridWorld::SetKind(StateId cell, CellKind kind) {
  if (KindAt(cell).wall) --wall_count_;
  if (kind.wall) ++wall_count_;
  differs_[cell] = kind != Pictured(cell);
  if (differs_[cell]) {
    cells_[cell] = std::move(kind);
  } else {
    cells_.erase(cell);
  }
}

std::vector<StateId> GridWorld::MoveGoal(StateId cell) {
  std::vector<StateId> changed;
  for (StateId old = 0; old < cell_count(); ++old) {
    if (KindAt(old).label == kGoalLabel) changed.push_back(old);
  }
  CellKind goal{.terminal_value = 0, .label = std::string(kGoalLabel)};
  if (!changed.empty()) goal = KindAt(KindAt(cell).label == kGoalLabel ? cell : changed.front());
  for (const StateId old : changed) {
    CellKind former = Pictured(old).label == kGoalLabel ? CellKind{} : Pictured(old);
    if (under_goal_ && under_goal_->first == old) former = under_goal_->second;
    SetKind(old, InRoleOf(KindAt(old), former));
  }
  under_goal_ = {cell, KindAt(cell)};
  SetKind(cell, InRoleOf(KindAt(cell), goal));
  changed.push_back(cell);
  return changed;
}

absl::StatusOr<StateId> GridWorld::FindCell(std::string_view name) const {
  if (name.starts_with('(') && name.ends_with(')')) name = name.substr(1, name.size() - 2);
  const size_t comma = name.find(',');
  uint32_t column = 0;
  uint32_t row = 0;
  if (comma != std::string_view::npos &&
      absl::SimpleAtoi(std::string(name.substr(0, comma)), &column) &&
      absl::SimpleAtoi(std::string(name.substr(comma + 1)), &row) && column < width_ &&
      row < height()) {
    return row * width_ + column;
  }
  return Invalid("the grid has no cell {}; its cells are 0 to {}, or COLUMN,ROW from 0,0 to {},{}",
                 Quote(name), cell_count() - 1, width_ - 1, height() - 1);
}

std::optional<uint32_t> GridWorld::FindArrow(std::string_view arrow) const {
  for (uint32_t action = 0; action < action_count(); ++action) {
    const GridAction& known = kGridActions[action];
    if (arrow == known.arrow || arrow == known.typed_arrow) return action;
  }
  return std::nullopt;
}

Names GridWorld::ActionNames() const {
  auto table = std::make_shared<NameTable>();
  for (uint32_t action = 0; action < action_count(); ++action) {
    table->Intern(kGridActions[action].name);
  }
  return {table};
}

std::vector<std::string_view> GridWorld::Labels() const {
  std::set<std::string_view> labels;
  for (const auto& [key, kind] : picture_->legend) labels.insert(kind.label);
  for (const auto& [cell, kind] : cells_) labels.insert(kind.label);
  labels.erase("");
  return {labels.begin(), labels.end()};
}

Grid GridWorld::ToGrid() const {
  Grid grid{.legend = picture_->legend,
            .cells = cells_,
            .slip = slip,
            .step_reward = step_reward,
            .diagonals = diagonals_};
  for (size_t first = 0; first < cell_count(); first += width_) {
    grid.rows.push_back(picture_->cells.substr(first, width_));
  }
  return grid;
}

uint64_t GridWorld::MemoryBytes() const {
  constexpr uint64_t kNodeBytes = 48;
  uint64_t bytes = sizeof(Picture) + cell_count() + cell_count() / 8 +
                   (kNodeBytes + sizeof(CellKind)) * cells_.size();
  for (const auto& [choice, edit] : choice_edits) {
    bytes += kNodeBytes + sizeof(edit) + uint64_t{24} * edit.outcomes.size();
  }
  return bytes;
}

}  // namespace bellman

#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/model/choice_edit.h"
#include "server/model/grid.h"
#include "server/model/names.h"
#include "server/model/rows.h"

namespace bellman {

// The label of the cells that edits move.
inline constexpr std::string_view kGoalLabel = "goal";

// A checked grid. Copies share the picture.
class GridWorld {
 public:
  static absl::StatusOr<GridWorld> Create(const Grid& grid, std::string_view source);

  uint32_t width() const { return width_; }
  uint32_t height() const { return cell_count() / width_; }
  uint32_t cell_count() const { return static_cast<uint32_t>(picture_->cells.size()); }
  uint32_t wall_count() const { return wall_count_; }
  uint32_t action_count() const { return diagonals_ ? 8 : 4; }

  const CellKind& KindAt(StateId cell) const {
    return differs_[cell] ? cells_.find(cell)->second : Pictured(cell);
  }
  void SetKind(StateId cell, CellKind kind);

  // Makes `cell` the only goal, and gives the cells that this changes.
  std::vector<StateId> MoveGoal(StateId cell);

  // The cell named "COLUMN,ROW".
  absl::StatusOr<StateId> FindCell(std::string_view name) const;
  std::optional<uint32_t> FindArrow(std::string_view arrow) const;
  Names ActionNames() const;
  // In order, and valid until the next change.
  std::vector<std::string_view> Labels() const;

  Grid ToGrid() const;
  uint64_t MemoryBytes() const;

  double slip = 0;
  double step_reward = 0;
  // Changes to single choices, laid over those that the cells give.
  ChoiceEdits choice_edits;

 private:
  struct Picture {
    std::string cells;
    std::map<std::string, CellKind> legend;
    std::array<std::optional<CellKind>, 128> kinds;
  };

  GridWorld() = default;
  const CellKind& Pictured(StateId cell) const {
    return *picture_->kinds[static_cast<unsigned char>(picture_->cells[cell])];
  }

  std::shared_ptr<const Picture> picture_;
  uint32_t width_ = 0;
  bool diagonals_ = false;
  std::map<StateId, CellKind> cells_;  // those that differ from the picture
  std::vector<bool> differs_;
  uint32_t wall_count_ = 0;
  // The cell that the goal was last moved to, as it was before.
  std::optional<std::pair<StateId, CellKind>> under_goal_;
};

// Reports a slip or a step reward that is out of range.
void CheckGridSettings(double slip, double step_reward, Faults& faults);

}  // namespace bellman

#include "client/formats/arrows.h"

#include <algorithm>
#include <array>

#include "client/formats/grid_cells.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

// The ways to write each action, in the order of the Grid message.
constexpr std::array<std::string_view, 8> kSpellings = {
    "^ ↑ u up",   "> → r right",  "v ↓ d down",  "< ← l left",
    "↗ up-right", "↘ down-right", "↙ down-left", "↖ up-left"};

std::optional<uint32_t> ActionOf(std::string_view cell) {
  const std::string lower = Lower(cell);
  for (uint32_t action = 0; action < kSpellings.size(); ++action) {
    std::string_view spellings = kSpellings[action];
    for (auto word = TakeWord(spellings); !word.empty(); word = TakeWord(spellings)) {
      if (word == lower) return action;
    }
  }
  return std::nullopt;
}

std::vector<std::string> Characters(std::string_view word) {
  std::vector<std::string> characters;
  for (const char byte : word) {
    if (characters.empty() || (byte & 0xC0) != 0x80) characters.emplace_back();
    characters.back() += byte;
  }
  return characters;
}

absl::Status AddRow(const std::vector<std::string>& cells, uint32_t row, const v1::Grid& grid,
                    const TextReader& text, v1::Policy& policy) {
  const uint32_t width = GridWidth(grid);
  if (cells.size() != width) {
    return text.Fault("this row has {} cells, but the grid has {} columns", cells.size(), width);
  }
  for (uint32_t column = 0; column < width; ++column) {
    const uint32_t cell = row * width + column;
    const v1::CellKind& kind = KindOf(grid, cell);
    if (kind.wall() || kind.has_terminal_value()) continue;
    const std::optional<uint32_t> action = ActionOf(cells[column]);
    if (!action) {
      return text.Fault("cell {},{} needs one of the arrows ^ > v <, but has {}", column, row,
                        Quote(cells[column]));
    }
    policy.add_states(cell);
    policy.add_actions(*action);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Policy> ReadArrows(TextReader& text, const v1::Grid& grid) {
  v1::Policy policy;
  int rows = 0;
  for (std::string_view line; text.Next(line);) {
    line = Trim(line);
    if (IsPictureComment(line) || (line == "#" && GridWidth(grid) > 1)) continue;
    for (std::vector<std::string>& cells : PictureRows(line)) {
      if (rows == grid.rows_size()) return text.Fault("the grid has only {} rows", rows);
      if (cells.size() == 1 && GridWidth(grid) > 1) cells = Characters(cells[0]);
      BELLMAN_RETURN_IF_ERROR(AddRow(cells, rows++, grid, text, policy));
    }
  }
  BELLMAN_RETURN_IF_ERROR(text.status());
  if (rows == grid.rows_size()) return policy;
  return FaultIn(text.path(), "there are {} rows of arrows, but the grid has {}", rows,
                 grid.rows_size());
}

}  // namespace bellman::formats

#include "client/formats/grid_cells.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "client/formats/messages.h"
#include "client/formats/numbers.h"
#include "client/formats/text.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

const v1::CellKind& KindOfSymbol(const v1::Grid& grid, char symbol) {
  static const auto* const kDefaults = [] {
    auto* kinds = new std::array<v1::CellKind, 3>();
    (*kinds)[1].set_wall(true);
    (*kinds)[2].set_start(true);
    return kinds;
  }();
  const auto listed = grid.legend().find(std::string(1, symbol));
  if (listed != grid.legend().end()) return listed->second;
  return (*kDefaults)[symbol == '#' ? 1 : (symbol == 'S' ? 2 : 0)];
}

// The open cell that a flag names.
absl::StatusOr<uint32_t> FindCell(const v1::Grid& grid, std::string_view flag,
                                  std::string_view name, const std::string& path) {
  const uint64_t width = GridWidth(grid);
  const uint64_t height = grid.rows_size();
  std::string_view text = Trim(name);
  if (TakePrefix(text, "(")) TakeSuffix(text, ")");
  std::optional<uint64_t> cell = ParseCount(text);
  if (const size_t comma = text.find(','); comma != std::string_view::npos) {
    const uint64_t column = ParseCount(Trim(text.substr(0, comma))).value_or(width);
    const uint64_t row = ParseCount(Trim(text.substr(comma + 1))).value_or(height);
    if (column < width && row < height) cell = row * width + column;
  }
  if (!cell || *cell >= width * height) {
    return FaultIn(path, "{} {} is not a cell; give COLUMN,ROW from 0,0 (top left) to {},{}", flag,
                   Quote(name), width - 1, height - 1);
  }
  if (KindOf(grid, *cell).wall()) return FaultIn(path, "{} {} is a wall", flag, Quote(name));
  return *cell;
}

// Changes the cell's kind alone, and returns it to be changed.
v1::CellKind& OwnKind(v1::Grid& grid, uint32_t cell) {
  v1::CellKind kind = KindOf(grid, cell);
  return (*grid.mutable_cells())[cell] = std::move(kind);
}

// The cells whose kind passes `test`, from the last to the first.
std::vector<uint32_t> CellsWhere(const v1::Grid& grid, bool (*test)(const v1::CellKind&)) {
  std::array<bool, 256> passes;
  for (size_t symbol = 0; symbol < passes.size(); ++symbol) {
    passes[symbol] = test(KindOfSymbol(grid, static_cast<char>(symbol)));
  }
  std::vector<uint32_t> cells;
  uint32_t cell = 0;
  for (const std::string& row : grid.rows()) {
    for (const unsigned char symbol : row) {
      if (passes[symbol] && !grid.cells().contains(cell)) cells.push_back(cell);
      ++cell;
    }
  }
  for (const auto& [own, kind] : grid.cells()) {
    if (own < cell && test(kind)) cells.push_back(own);
  }
  std::ranges::sort(cells, std::greater());
  return cells;
}

// The goal takes its reward and value with it, and leaves an open cell behind.
void MoveGoal(v1::Grid& grid, uint32_t target) {
  v1::CellKind goal;
  goal.set_label(kGoalLabel);
  goal.set_terminal_value(0);
  const auto is_goal = [](const v1::CellKind& kind) { return kind.label() == kGoalLabel; };
  for (const uint32_t cell : CellsWhere(grid, is_goal)) {
    goal = KindOf(grid, cell);
    OwnKind(grid, cell).Clear();
  }
  goal.set_water(KindOf(grid, target).water());
  goal.set_start(KindOf(grid, target).start());
  OwnKind(grid, target) = goal;
}

void MoveStart(v1::Grid& grid, uint32_t target) {
  const auto is_start = [](const v1::CellKind& kind) { return kind.start(); };
  for (const uint32_t cell : CellsWhere(grid, is_start)) OwnKind(grid, cell).set_start(false);
  OwnKind(grid, target).set_start(true);
}

bool IsRunOfCells(const std::string& word) { return word.size() > 1 && !ParseDecimal(word); }

}  // namespace

uint32_t GridWidth(const v1::Grid& grid) { return grid.rows().empty() ? 0 : grid.rows(0).size(); }

const v1::CellKind& KindOf(const v1::Grid& grid, uint32_t cell) {
  if (const auto own = grid.cells().find(cell); own != grid.cells().end()) return own->second;
  const uint32_t width = GridWidth(grid);
  return KindOfSymbol(grid, grid.rows(static_cast<int>(cell / width))[cell % width]);
}

absl::Status SendGrid(v1::UploadHeader header, Upload& upload) {
  const ReadOptions& options = upload.options();
  v1::Grid& grid = *header.mutable_grid();
  const auto is_ragged = [&](const std::string& row) { return row.size() != GridWidth(grid); };
  if (GridWidth(grid) == 0 || std::ranges::any_of(grid.rows(), is_ragged)) {
    return FaultIn(upload.path(), "a grid needs one or more rows of cells, all of one length");
  }
  if (options.slip) grid.set_slip(*options.slip);
  if (options.step_reward) grid.set_step_reward(*options.step_reward);
  if (options.moves) {
    if (*options.moves != 4 && *options.moves != 8) {
      return FaultIn(upload.path(), "--moves is {}, but must be 4 or 8", *options.moves);
    }
    grid.set_diagonals(*options.moves == 8);
  }
  if (options.goal) {
    BELLMAN_ASSIGN_OR_RETURN(const auto cell,
                             FindCell(grid, "--goal", *options.goal, upload.path()));
    MoveGoal(grid, cell);
  }
  if (options.start) {
    BELLMAN_ASSIGN_OR_RETURN(const auto cell,
                             FindCell(grid, "--start", *options.start, upload.path()));
    MoveStart(grid, cell);
  }
  return upload.Start(std::move(header));
}

bool IsPictureComment(std::string_view line) {
  const auto is_word = [](char a, char b) {
    return absl::ascii_isalpha(a) && absl::ascii_islower(b);
  };
  return line.starts_with('#') && !line.starts_with("#:") &&
         (line.find_first_of(" \t") != std::string_view::npos || line.starts_with("#\u00A0")) &&
         std::ranges::adjacent_find(line, is_word) != line.end();
}

std::vector<std::vector<std::string>> PictureRows(std::string_view line) {
  // A quoted space is an open cell in Berkeley's lists.
  const std::string plain = absl::StrReplaceAll(
      std::string(line), {{"' ',", "_,"}, {"' ']", "_/"}, {"]", "/"}, {"\u00A0", " "}, {"−", "-"}});
  std::vector<std::vector<std::string>> rows;
  for (const absl::string_view row : absl::StrSplit(plain, '/')) {
    const std::vector<std::string> words =
        absl::StrSplit(row, absl::ByAnyChar(" \t,\"'["), absl::SkipEmpty());
    const bool quoted = row.find_first_of("\"'") != absl::string_view::npos;
    if (quoted && std::ranges::all_of(words, IsRunOfCells)) {
      for (const std::string& word : words) rows.push_back({word});  // As in "SFFF", "FHFH".
    } else if (!words.empty()) {
      rows.push_back(words);
    }
  }
  return rows;
}

}  // namespace bellman::formats

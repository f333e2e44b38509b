// Moving AI maps. The model is the least cost of reaching the goal, at 1 a straight move.
#include "client/formats/grid_cells.h"
#include "client/formats/limits.h"
#include "client/formats/numbers.h"
#include "client/formats/readers.h"
#include "client/formats/text.h"
#include "client/formats/text_reader.h"
#include "server/base/status.h"

namespace bellman::formats {
namespace {

struct Size {
  uint64_t width = 0;
  uint64_t height = 0;
};

absl::StatusOr<Size> ReadHeader(TextReader& text) {
  Size size;
  for (std::string_view line; text.Next(line);) {
    std::string_view rest = line;
    const std::string key = Lower(TakeWord(rest));
    if (key.empty() || key == "type") continue;
    if (key == "map" && size.width > 0 && size.height > 0) {
      if (size.width <= kMaxGridCells / size.height) return size;
      return text.Fault("{} by {} cells are more than the limit of {}", size.width, size.height,
                        kMaxGridCells);
    }
    const uint64_t count = ParseCount(Trim(rest)).value_or(0);
    if (count == 0 || (key != "width" && key != "height")) break;
    (key == "width" ? size.width : size.height) = count;
  }
  return text.Fault(
      "a map starts with the lines \"type octile\", \"height H\", \"width W\", \"map\"");
}

// In the symbols of the Grid message; 0 if it is not a terrain. G is ground and S is swamp.
char Terrain(char symbol) {
  if (symbol == '.' || symbol == 'G' || symbol == 'S') return '.';
  if (symbol == '@' || symbol == 'O' || symbol == 'T') return '#';
  return symbol == 'W' ? 'W' : 0;
}

absl::Status ReadRows(TextReader& text, Size size, v1::Grid& grid) {
  for (std::string_view line; text.Next(line);) {
    line = Trim(line);
    if (line.empty()) continue;
    if (line.size() != size.width) {
      return text.Fault("this row has {} cells, but the width is {}", line.size(), size.width);
    }
    if (std::cmp_equal(grid.rows_size(), size.height)) {
      return text.Fault("there are more rows than the height of {}", size.height);
    }
    std::string& row = *grid.add_rows();
    for (const char symbol : line) {
      row += Terrain(symbol);
      if (row.back() != 0) continue;
      return text.Fault("column {} has {}, which is not one of . G S W T O @", row.size() - 1,
                        Quote({&symbol, 1}));
    }
  }
  if (std::cmp_equal(grid.rows_size(), size.height)) return text.status();
  return text.Fault("there are {} rows, but the height is {}", grid.rows_size(), size.height);
}

}  // namespace

absl::Status ReadMapModel(Upload& upload) {
  BELLMAN_ASSIGN_OR_RETURN(TextReader text, TextReader::Open(upload.path()));
  BELLMAN_ASSIGN_OR_RETURN(const Size size, ReadHeader(text));
  v1::UploadHeader header;
  v1::Grid& grid = *header.mutable_grid();
  BELLMAN_RETURN_IF_ERROR(ReadRows(text, size, grid));
  if (!upload.options().goal) {
    return FaultIn(upload.path(), "a map has no goal of its own; give one with --goal COLUMN,ROW");
  }
  (*grid.mutable_legend())["W"].set_water(true);
  grid.set_diagonals(true);
  grid.set_step_reward(1);
  header.mutable_criterion()->set_discount(1);
  // A step reward from the user is a reward, as it is in a .grid file.
  header.mutable_criterion()->set_minimize(!upload.options().step_reward);
  return SendGrid(std::move(header), upload);
}

}  // namespace bellman::formats

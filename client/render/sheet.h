#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "client/render/json_writer.h"

namespace bellman::render {

using Names = std::vector<std::string_view>;
// A blank, text, a number, a count or a list. The text belongs to the sheet's source, and need
// last only until the column's next cell is asked for.
using Cell = std::variant<std::monostate, std::string_view, double, uint64_t, Names>;

struct Column {
  std::string name;  // as in JSON; a table shows "_" as a space
  std::function<Cell(int row)> cell;
  // For numbers in a table. Unset for numbers that carry no bound.
  std::optional<int> decimals = std::nullopt;
  int digits = 6;  // significant, for those
};

// Named columns over data that is held elsewhere: described once, shown in any form.
struct Sheet {
  // The given rows as a table for a terminal.
  std::string Draw(const std::vector<int>& shown, size_t width) const;
  // At most the first `limit` rows, likewise.
  std::string Draw(int limit, size_t width) const;

  // A row as a JSON object, without its blanks.
  void WriteRow(int row, JsonWriter& json) const;

  int rows = 0;
  std::vector<Column> columns;
};

}  // namespace bellman::render

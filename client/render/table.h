#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace bellman::render {

// Columns of text for a terminal. Cells may hold any bytes.
class Table {
 public:
  enum class Align : uint8_t { kLeft, kRight };

  void AddColumn(const std::string& heading, Align align = Align::kLeft);
  // The next cell, row by row.
  void Add(const std::string& cell);

  // The headings and rows. Left-aligned cells are cut so that lines fit in `width` where they can.
  std::string Draw(size_t width) const;

 private:
  std::vector<size_t> FittedWidths(size_t width) const;

  std::vector<Align> aligns_;
  std::vector<std::string> cells_;
};

}  // namespace bellman::render

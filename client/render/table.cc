#include "client/render/table.h"

#include <algorithm>
#include <numeric>

#include "client/render/text.h"

namespace bellman::render {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestCut = 16;

}  // namespace

void Table::AddColumn(const std::string& heading, Align align) {
  aligns_.push_back(align);
  Add(heading);
}

void Table::Add(const std::string& cell) { cells_.push_back(Printable(cell)); }

std::vector<size_t> Table::FittedWidths(size_t width) const {
  std::vector<size_t> widths(aligns_.size());
  for (size_t i = 0; i < cells_.size(); ++i) {
    size_t& widest = widths[i % widths.size()];
    widest = std::max(widest, DisplayWidth(cells_[i]));
  }
  for (size_t total = std::accumulate(widths.begin(), widths.end(), kGap * (widths.size() - 1));
       total > width; --total) {
    size_t* widest = nullptr;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (aligns_[column] == Align::kLeft &&
          widths[column] > (widest == nullptr ? kNarrowestCut : *widest)) {
        widest = &widths[column];
      }
    }
    if (widest == nullptr) {
      break;
    }
    --*widest;
  }
  return widths;
}

std::string Table::Draw(size_t width) const {
  const std::vector<size_t> widths = FittedWidths(width);
  std::string out;
  size_t pending = 0;  // spaces, written only if something follows them
  for (size_t i = 0; i < cells_.size(); ++i) {
    const size_t column = i % widths.size();
    const std::string cell = Clipped(cells_[i], widths[column]);
    const size_t padding = widths[column] - DisplayWidth(cell);
    const bool right = aligns_[column] == Align::kRight;
    pending += right ? padding : 0;
    if (!cell.empty()) {
      out.append(pending, ' ').append(cell);
      pending = 0;
    }
    pending += (right ? 0 : padding) + kGap;
    if (column + 1 == widths.size()) {
      out += '\n';
      pending = 0;
    }
  }
  return out;
}

}  // namespace bellman::render

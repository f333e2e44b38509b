#include "client/formats/cassandra_rules.h"

#include <algorithm>

namespace bellman::formats {

void RowRules::SetRow(uint32_t action, uint32_t state, Fill fill, uint32_t line) {
  entries_[{action, state}] = {fill, ++order_, {}, line};
}

void RowRules::SetCell(uint32_t action, uint32_t state, uint32_t column, double value,
                       uint32_t line) {
  Entries& entries = entries_[{action, state}];
  entries.cells.push_back({column, ++order_, value});
  entries.last_line = line;
}

std::array<const RowRules::Entries*, 4> RowRules::Matching(uint32_t action, uint32_t state) const {
  static const Entries* const kNone = new Entries();
  const auto find = [&](uint32_t a, uint32_t s) {
    const auto found = entries_.find({a, s});
    return found == entries_.end() ? kNone : &found->second;
  };
  std::array matching = {find(action, state), find(action, kAny), find(kAny, state),
                         find(kAny, kAny)};
  std::swap(matching[0], *std::ranges::max_element(matching, {}, &Entries::fill_order));
  return matching;
}

uint64_t RowRules::Work(uint32_t action, uint32_t state, uint32_t columns) const {
  const auto matching = Matching(action, state);
  const Fill& fill = matching[0]->fill;
  uint64_t work = fill.value != 0 ? columns : (fill.cells != nullptr ? fill.cells->size() : 1);
  for (const Entries* entries : matching) work += entries->cells.size();
  return work;
}

uint32_t RowRules::Expand(uint32_t action, uint32_t state, uint32_t columns,
                          SparseCells& row) const {
  const auto matching = Matching(action, state);
  const Fill& fill = matching[0]->fill;
  std::vector<Cell> cells;
  if (fill.identity) cells.push_back({state, 0, 1});
  for (uint32_t column = 0; fill.value != 0 && column < columns; ++column) {
    cells.push_back({column, 0, fill.value});
  }
  if (fill.cells != nullptr) {
    for (const auto& [column, value] : *fill.cells) cells.push_back({column, 0, value});
  }
  uint32_t line = 0;
  for (const Entries* entries : matching) {
    line = std::max(line, entries->last_line);
    for (const Cell& cell : entries->cells) {
      if (cell.order > matching[0]->fill_order) cells.push_back(cell);
    }
  }
  const auto place = [](const Cell& cell) { return std::pair(cell.column, cell.order); };
  if (!std::ranges::is_sorted(cells, {}, place)) std::ranges::sort(cells, {}, place);
  row.clear();
  for (size_t i = 0; i < cells.size(); ++i) {
    const bool last = i + 1 == cells.size() || cells[i + 1].column != cells[i].column;
    if (last && cells[i].value != 0) row.emplace_back(cells[i].column, cells[i].value);
  }
  return line;
}

void RewardRules::Set(const Key& pattern, double reward) {
  entries_[pattern] = {++order_, reward};
  Key shape = pattern;
  std::ranges::replace_if(shape, [](uint32_t index) { return index != kAny; }, 0);
  if (std::ranges::find(shapes_, shape) == shapes_.end()) shapes_.push_back(shape);
  if (pattern.back() != kAny) depends_on_observation_ = true;
}

double RewardRules::At(const Key& key) const {
  std::pair<uint64_t, double> latest = {0, 0};
  for (Key pattern : shapes_) {
    for (size_t i = 0; i < key.size(); ++i) pattern[i] |= key[i];
    const auto found = entries_.find(pattern);
    if (found != entries_.end()) latest = std::max(latest, found->second);
  }
  return latest.second;
}

}  // namespace bellman::formats

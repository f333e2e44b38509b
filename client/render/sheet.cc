#include "client/render/sheet.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "client/render/numbers.h"
#include "client/render/table.h"

namespace bellman::render {
namespace {

std::string Shown(const Column& column, int row) {
  const Cell cell = column.cell(row);
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    return std::string(*text);
  }
  if (const auto* number = std::get_if<double>(&cell)) {
    return column.decimals ? FormatValue(*number, *column.decimals)
                           : FormatNumber(*number, column.digits);
  }
  if (const auto* count = std::get_if<uint64_t>(&cell)) {
    return FormatCount(*count);
  }
  const auto* names = std::get_if<Names>(&cell);
  return names == nullptr ? "" : fmt::format("{}", fmt::join(*names, ", "));
}

}  // namespace

std::string Sheet::Draw(const std::vector<int>& shown, size_t width) const {
  Table table;
  for (const Column& column : columns) {
    const bool numeric = std::ranges::any_of(shown, [&](int row) {
      const Cell cell = column.cell(row);
      return std::holds_alternative<double>(cell) || std::holds_alternative<uint64_t>(cell);
    });
    table.AddColumn(absl::StrReplaceAll(column.name, {{"_", " "}}),
                    numeric ? Table::Align::kRight : Table::Align::kLeft);
  }
  for (const int row : shown) {
    for (const Column& column : columns) {
      table.Add(Shown(column, row));
    }
  }
  return table.Draw(width);
}

std::string Sheet::Draw(int limit, size_t width) const {
  std::vector<int> shown(std::min(limit, rows));
  std::iota(shown.begin(), shown.end(), 0);
  return Draw(shown, width);
}

void Sheet::WriteRow(int row, JsonWriter& json) const {
  json.BeginObject();
  for (const Column& column : columns) {
    const Cell cell = column.cell(row);
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      json.Field(column.name, *text);
    } else if (const auto* number = std::get_if<double>(&cell)) {
      json.Field(column.name, *number);
    } else if (const auto* count = std::get_if<uint64_t>(&cell)) {
      json.Field(column.name, *count);
    } else if (const auto* names = std::get_if<Names>(&cell)) {
      json.Key(column.name).BeginArray();
      for (const std::string_view name : *names) {
        json.Value(name);
      }
      json.EndArray();
    }
  }
  json.EndObject();
}

}  // namespace bellman::render

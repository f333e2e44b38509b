#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/formats/text_reader.h"

namespace bellman::formats {

// A column that a table may have.
struct Column {
  // Its names, between spaces; the first is the one that messages use.
  std::string names;
  bool required = false;
};

// Splits a record into fields.
class FieldSplitter {
 public:
  struct Field {
    std::string_view text;  // Trimmed, without its quotes or its guard against formulas.
    bool quoted = false;
  };

  explicit FieldSplitter(char delimiter) : delimiter_(delimiter) {}

  // False if the record ends inside quotes. The fields last until the next call.
  bool Split(std::string_view record);

  std::span<const Field> fields() const { return fields_; }
  char delimiter() const { return delimiter_; }

 private:
  bool TakeQuoted(std::string_view& rest);

  char delimiter_;
  std::vector<Field> fields_;
  std::deque<std::string> unescaped_;
};

// Reads a table by column, as spreadsheets, pandas and R save it. The header is the first line
// that has the required columns under some delimiter; what stands above it is a title.
class CsvReader {
 public:
  // Reads nothing from `text` if it fails. `text` must outlive the reader.
  static absl::StatusOr<CsvReader> Open(TextReader& text, std::span<const Column> columns);

  // Moves to the next row, past blank rows, comments and repeats of the header. False at the end,
  // or if status() has failed.
  bool Next();

  // A cell of this row, by its place in `columns`; empty if the table or the row has no such cell.
  std::string_view operator[](size_t column) const {
    const size_t position = positions_[column];
    return position < row_.size() ? row_[position].text : std::string_view();
  }

  bool quoted(size_t column) const {
    return positions_[column] < row_.size() && row_[positions_[column]].quoted;
  }

  // What is wrong with the row's shape, if its cells may not be under their headings.
  std::optional<std::string> Misfit() const;

  bool has(size_t column) const { return positions_[column] != kAbsent; }
  const std::string& heading(size_t column) const { return headings_[positions_[column]]; }
  // The headings that name none of the columns.
  const std::vector<std::string>& other_headings() const { return other_headings_; }
  char delimiter() const { return splitter_.delimiter(); }
  // The line where this row begins.
  uint32_t line() const { return line_; }
  const absl::Status& status() const { return status_.ok() ? text_->status() : status_; }

 private:
  static constexpr size_t kAbsent = SIZE_MAX;

  CsvReader(TextReader& text, char delimiter) : text_(&text), splitter_(delimiter) {}
  absl::Status ReadHeader(uint32_t header_line, std::span<const Column> columns);
  bool ReadRecord();
  bool IsFiller() const;

  TextReader* text_;
  FieldSplitter splitter_;
  std::vector<std::string> headings_;
  std::vector<std::string> other_headings_;
  std::vector<size_t> positions_;
  size_t width_ = 0;  // Up to the last heading that is not empty.
  // Whether each row starts with a name that has no heading, as R's write.table saves it.
  std::optional<bool> has_row_names_;
  std::span<const FieldSplitter::Field> row_;
  std::string joined_;  // A record of several lines.
  uint32_t line_ = 0;
  absl::Status status_;
};

}  // namespace bellman::formats
